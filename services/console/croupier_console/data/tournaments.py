"""Tournaments as the console follows them: each is read once a second, however many look at it.

Those reads are the console's own, so they name no player. A player's own part is asked for under
their token, and only when it may have changed.
"""

import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

from croupier.client.tournaments import Tournaments
from croupier.enum_words import enum_word
from croupier.tournament_ids import table_number
from croupier.tournaments.settings import entry_cents
from croupier.v1 import tournament_service_pb2 as pb
from croupier_console.data.clients import ServiceClients
from croupier_console.data.idle_cache import IdleCache
from croupier_console.data.shared_read import SharedRead

STANDINGS_A_PAGE = 50
_ENDED_LISTED = 12
# A long list is read less often: every 5 s with 1,000 tournaments.
_FRESH_S_PER_TOURNAMENT = 0.005
# A player's rank moves with every hand at any table, and may be this much out of date.
_RANK_FRESH_S = 10.0
_UNUSED_S = 60.0


@dataclass(frozen=True)
class Seen:
    """A tournament as a page shows it."""

    view: pb.TournamentView
    own: pb.OwnEntry
    standings: Sequence[pb.TournamentStanding] = ()
    prizes_cents: Sequence[int] = ()
    # How old the view and `own` are, which their clocks must allow for.
    age_ms: int = 0
    own_age_ms: int = 0

    @property
    def id(self) -> str:
        return self.view.tournament_id

    @property
    def name(self) -> str:
        return self.view.settings.name or self.id

    @property
    def status(self) -> str:
        return enum_word(pb.TournamentStatus, self.view.status)

    @property
    def is_under_way(self) -> bool:
        return bool(self.view.level) and self.status in ("playing", "break", "paused")

    @property
    def is_over(self) -> bool:
        return self.status in ("finished", "cancelled")

    @property
    def is_in(self) -> bool:
        """Whether the player has entered, and is not out."""
        return bool(self.own.standing.rank) and not self.is_over

    @property
    def price_cents(self) -> int:
        return entry_cents(self.view.settings)

    @property
    def table_number(self) -> int:
        return table_number(table) if (table := self.own.standing.table_id) else 0

    @property
    def left_ms(self) -> int:
        return self._less(self.view.time_left_ms, self.age_ms)

    @property
    def deal_left_ms(self) -> int:
        return self._less(self.view.deal.time_left_ms, self.age_ms)

    @property
    def rebuy_left_ms(self) -> int:
        return self._less(self.own.rebuy_left_ms, self.own_age_ms)

    @property
    def survivors(self) -> list[pb.TournamentStanding]:
        return [each for each in self.standings if each.rank]

    @property
    def unpaid_cents(self) -> int:
        """What a deal shares out."""
        return sum(self.prizes_cents[: self.view.players_left])

    @property
    def offered_cents(self) -> dict[int, int]:
        """The figures of the deal on offer, by entry."""
        return {each.entry: each.amount_cents for each in self.view.deal.shares}

    def _less(self, left_ms: int, age_ms: int) -> int:
        return left_ms if self.status == "paused" else max(0, left_ms - age_ms)


def equal_prizes(prizes_cents: Iterable[int]) -> Iterator[tuple[int, int, int]]:
    """Each run of places that pay the same: its first place, its last, and the prize."""
    last = 0
    for cents, run in groupby(prizes_cents):
        first, last = last + 1, last + len(list(run))
        yield first, last, cents


def seen_in(answer: pb.GetTournamentResponse, age_ms: int = 0) -> Seen:
    summary = answer.tournament
    return Seen(summary.view, summary.own, answer.standings, answer.prizes_cents, age_ms)


def listed(summaries: Sequence[pb.TournamentSummary], age_ms: int = 0) -> list[Seen]:
    """A player's own come first, then those that can be entered, the soonest first."""

    def order(each: Seen) -> tuple[bool, bool, bool, int]:
        view = each.view
        time_ms = -view.time_ms if each.is_over else view.settings.starts_ms
        return each.is_over, not each.is_in, not view.takes_entries, time_ms

    return sorted((Seen(each.view, each.own, age_ms=age_ms) for each in summaries), key=order)


class _OwnPart(NamedTuple):
    summary: pb.TournamentSummary
    asked_at: float

    def holds_for(self, view: pb.TournamentView) -> bool:
        known = self.summary.view
        if known.version >= view.version:
            return True
        return _stage(known) == _stage(view) and time.monotonic() - self.asked_at < _RANK_FRESH_S


def _stage(view: pb.TournamentView) -> Hashable:
    """What decides every player's choices, whatever happens at their own table."""
    clock = view.status, view.level, view.break_due
    return clock, view.takes_entries, view.prizes_final, len(view.tables), view.HasField("deal")


class FollowedTournaments:
    def __init__(self, clients: ServiceClients, service_token: str) -> None:
        self._dealers = clients.dealers
        own = Tournaments(clients.dealers.as_bearer(service_token))
        self._list = SharedRead(
            partial(own.list_all, ended=_ENDED_LISTED),
            lambda found: _FRESH_S_PER_TOURNAMENT * len(found),
        )
        self._reads = IdleCache(
            lambda own_id: SharedRead(partial(own.get, own_id, standings=STANDINGS_A_PAGE)),
            _UNUSED_S,
        )
        # By player, and then by tournament.
        self._own_parts = IdleCache[dict[str, _OwnPart]](lambda _: {}, _UNUSED_S)

    async def all(self) -> list[Seen]:
        """Those that have not ended, and the latest that have."""
        return listed(*await self._list.with_age())

    async def public(self, tournament_id: str) -> Seen:
        return seen_in(*await self._reads[tournament_id].with_age())

    async def for_player(
        self, tournament_id: str, player_id: str, token: str, *, fresh: bool = False
    ) -> Seen:
        """`fresh` is for a player who has just played a hand, moved or gone out."""
        ask = partial(self._ask, tournament_id, player_id, token)
        known = None if fresh else self._own_parts[player_id].get(tournament_id)
        # A player's first look goes under their own token, so that it counts against their rate.
        part = known or await ask()
        shared = await self.public(tournament_id)
        if known and not known.holds_for(shared.view):
            part = await ask()
        view, own_age_ms = part.summary.view, round(1000 * (time.monotonic() - part.asked_at))
        if view.version <= shared.view.version:
            view, age_ms = shared.view, shared.age_ms
        else:
            age_ms = own_age_ms
        own = part.summary.own
        return Seen(view, own, shared.standings, shared.prizes_cents, age_ms, own_age_ms)

    def invalidate(self, tournament_id: str, player_id: str = "") -> None:
        """After an act, so that the next page already shows it."""
        self._list.invalidate()
        self._reads[tournament_id].invalidate()
        self._own_parts[player_id].pop(tournament_id, None)

    async def _ask(self, tournament_id: str, player_id: str, token: str) -> _OwnPart:
        answer = await Tournaments(self._dealers.as_bearer(token)).get(tournament_id)
        part = _OwnPart(answer.tournament, time.monotonic())
        self._own_parts[player_id][tournament_id] = part
        return part
