"""Which tournaments each signed-in player is in, so that a page asks only about those."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from croupier.durations import MINUTE_MS
from croupier_console.data.idle_cache import IdleCache
from croupier_console.data.tournaments import Seen

# The longest that a tournament keeps a player signed in after they last did anything.
_LONGEST_WAIT_S = 60 * 60
# A scheduled event keeps its players signed in from this long before its start.
_BEFORE_START_MS = 15 * MINUTE_MS
_UNUSED_S = 20 * 60


@dataclass
class Entries:
    # None until the dealer has been asked.
    tournament_ids: set[str] | None = None
    active_at: float = field(default_factory=time.monotonic)

    @property
    def may_have_any(self) -> bool:
        return self.tournament_ids is None or bool(self.tournament_ids)

    def note(self, tournaments: Iterable[Seen]) -> None:
        """Takes a list of all the floor's tournaments, with this player's part in each."""
        self.tournament_ids = {each.id for each in tournaments if each.is_in}

    def update(self, seen: Seen) -> None:
        if self.tournament_ids is not None:
            (self.tournament_ids.add if seen.is_in else self.tournament_ids.discard)(seen.id)

    def note_activity(self) -> None:
        self.active_at = time.monotonic()

    def excuse_idleness(self, tournaments: Iterable[Seen]) -> bool:
        """Whether one of the player's tournaments gives them nothing to do but wait."""
        if time.monotonic() - self.active_at > _LONGEST_WAIT_S:
            return False
        own = (each for each in tournaments if each.id in (self.tournament_ids or ()))
        return any(_makes_players_wait(each) for each in own)


def _makes_players_wait(seen: Seen) -> bool:
    if seen.view.level:
        return seen.status in ("break", "paused")
    return not seen.is_over and seen.left_ms <= _BEFORE_START_MS


def entries_by_player() -> IdleCache[Entries]:
    return IdleCache(lambda _: Entries(), _UNUSED_S)
