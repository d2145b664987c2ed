"""Who may be the second person to an act, and the names that are no member of staff's."""

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR

APPROVER_ROLES = (ROLE_SUPERVISOR, ROLE_ADMINISTRATOR)
# Whoever holds the floor's keys. No member of staff has this id.
OWNER = "owner"
# On a demo floor, the croupier who deals for bots has this id, followed by the table's.
STAND_IN = "stand-in-"
