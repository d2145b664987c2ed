"""Who may be the second person to an act, and the name that a floor's owner acts under."""

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR

APPROVER_ROLES = (ROLE_SUPERVISOR, ROLE_ADMINISTRATOR)
# Whoever holds the floor's keys. No member of staff has this id.
OWNER = "owner"
