"""The names of the players in someone's past hands.

Only today's nicknames are stored. One that was chosen after a hand is not used in it, since that
would tell who the player used to be.
"""

from collections.abc import Mapping
from typing import Self

from croupier.journal import Journal
from croupier.runtime.nicknames import nicknames_of
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.index.batch import HandRow

_CHOSEN_SINCE = """
    SELECT time_ms, body FROM croupier.journal WHERE kind = 'nickname_set' AND time_ms > %s
"""
_HERO = "Hero"


class NamesSeen:
    def __init__(self, journal: Journal, own_id: str, chosen_ms: Mapping[str, int]) -> None:
        self._journal, self._own_id, self._chosen_ms = journal, own_id, chosen_ms
        self._nicknames: dict[str, str] = {}

    @classmethod
    async def since(cls, journal: Journal, own_id: str, from_ms: int) -> Self:
        """For hands that ended at that time or later."""
        rows = sorted(await journal.rows(_CHOSEN_SINCE, (from_ms,)))
        chosen_ms = {LedgerEvent.FromString(body).player_id: time_ms for time_ms, body in rows}
        return cls(journal, own_id, chosen_ms)

    async def in_hand(self, hand: HandRow, player_ids: Mapping[int, str]) -> dict[int, str]:
        """By sitting. One with no nickname is named after their stay, so no two are confused."""
        new = [each for each in player_ids.values() if each not in self._nicknames]
        self._nicknames |= dict.fromkeys(new, "") | await nicknames_of(self._journal, new)
        own_name, names = self._nicknames[self._own_id] or _HERO, {}
        for sitting, player_id in player_ids.items():
            nickname = self._nicknames[player_id]
            was_seen = self._chosen_ms.get(player_id, 0) <= hand.ended_ms
            if player_id == self._own_id:
                names[sitting] = own_name
            elif nickname and was_seen and nickname != own_name:
                names[sitting] = nickname
            else:
                names[sitting] = f"Player {sitting} at {hand.table_id}"
        return names
