"""Who may approve an act, and the name of the floor's owner. Pure, so that rules can import it."""

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR

APPROVER_ROLES = (ROLE_SUPERVISOR, ROLE_ADMINISTRATOR)
# The subject of a token that was signed straight from the key folder.
OWNER = "owner"
