"""What may be said of who a player is: the nickname to anyone, and the id only to staff."""

from croupier.journal import Journal
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER, ROLE_SUPERVISOR

_STAFF = (ROLE_CASHIER, ROLE_SUPERVISOR, ROLE_AUDITOR, ROLE_ADMINISTRATOR)
_NICKNAMES = "SELECT id, nickname FROM croupier.nicknames WHERE id = ANY(%s)"


async def nicknames_of(journal: Journal, player_ids: list[str]) -> dict[str, str]:
    """By player. They are read each time, so that a change or an erasure shows at once."""
    return dict(await journal.rows(_NICKNAMES, (player_ids,))) if player_ids else {}


def may_identify(caller: Caller, player_id: str) -> bool:
    return caller.role in _STAFF or caller.subject == player_id
