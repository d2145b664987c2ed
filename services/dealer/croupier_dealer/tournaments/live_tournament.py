"""A tournament in play: the pure rules joined to a log, a clock and its live tables.

An event and the table orders that follow from it are recorded with no wait between them. They are
in one log, so they reach the journal in one commit. After an error among them, none does.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import structlog

from croupier.games.deck import Deck
from croupier.games.table import seating
from croupier.games.table.tournament import carry_out, sitting_of_entry
from croupier.journal import Chain, Entry
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.tournament_ids import own_stream, table_id
from croupier.tournaments import director, hand_reports, pit, purchases
from croupier.tournaments.draws import DrawSecrets
from croupier.tournaments.events import KINDS, TournamentFact
from croupier.tournaments.evolve import apply
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.state import Tournament
from croupier.tournaments.table_orders import orders_for
from croupier.tournaments.view import Views
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.table_order_pb2 import TableOrder
from croupier.v1.tournament_pb2 import TournamentEvent
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables import control_orders
from croupier_dealer.tables.clock import Clock
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.registry import TableRegistry
from croupier_dealer.tournaments.recovery import draws_context

log = structlog.get_logger()

_QUARANTINED = TournamentReason.TOURNAMENT_QUARANTINED
# A start goes by the wall clock, which may be set while a timer runs. So it is read this often.
_LONGEST_WAIT_MS = 5_000


class TournamentContext(NamedTuple):
    """What all of a dealer's tournaments share."""

    deps: Dependencies
    commits: GroupCommit
    tables: TableRegistry
    # Called with each event, once it and its orders are recorded.
    on_event: Callable[["LiveTournament", TournamentEvent], None]
    # The tournaments whose cancellation has met an error at a table, and so was not recorded.
    failed_cancels: set[str]


class LiveTournament:
    def __init__(
        self, context: TournamentContext, chain: Chain, tournament: Tournament, draws: DrawSecrets
    ) -> None:
        self.tournament, self.chain = tournament, chain
        # Why this copy of the tournament takes no more commands, once it does not.
        self.ended: Refused | None = None
        self.watchers = 0
        self._deps, self._commits, self._tables, self._on_event, self._failed_cancels = context
        self._draws = draws
        self._loop = asyncio.get_running_loop()
        self._clock = Clock(self._deps.now_ms, self._loop.time, tournament.time_ms)
        self._views = Views(tournament)
        self._timer: asyncio.Handle | None = None
        # The hands that have ended and are not yet reported, with their tables.
        self._hand_ends: list[tuple[LiveTable, TableEvent]] = []
        self._is_recording = False
        self._changed = asyncio.Event()

    def now_ms(self) -> int:
        return max(self._clock.now_ms(), self.tournament.time_ms)

    @property
    def views(self) -> Views:
        if self._views.version != self.tournament.version:
            self._views = Views(self.tournament)
        return self._views

    @property
    def quarantined(self) -> bool:
        return self.ended is not None and self.ended.reason == _QUARANTINED

    def check_live(self) -> None:
        if self.ended is not None:
            raise self.ended.with_traceback(None)

    async def change_after(self, version: int) -> None:
        """Returns once there is a later event, or this copy has ended."""
        while self.tournament.version == version and self.ended is None:
            self._changed.clear()
            await self._changed.wait()

    def announcement(self) -> TournamentFact:
        """The first event. It keeps the seed of the draws under the dealer's seal."""
        sealed = self._deps.dealer_seal.seal(self._draws.seed, draws_context(self.tournament.id))
        event = pit.announce(self.tournament, self._draws.commitment).event
        return TournamentFact(event, TablePrivate(sealed_secret=sealed))

    def resume(
        self, stopped_ms: int, reports: list[TournamentFact], pause: TablePrivate | None
    ) -> None:
        """Goes on after a load. The time since play stopped is given back to every deadline."""
        tournament = self.tournament
        # Pause after a restore even if the floor was reopened before any dealer ran.
        if _goes_by_clock(tournament) and tournament.time_ms < self._deps.control.restored_ms:
            pause = pause or TablePrivate()
        with suppress(Refused):  # it is then quarantined, or cannot be paused
            self.follow_clock()
            if tournament.has_started:
                now_ms = self.now_ms()
                self.record(pit.restart_clock(tournament, now_ms - stopped_ms, now_ms))
            for report in reports:
                self.record(report)
            if pause is not None:
                paused = pit.set_paused(tournament, paused=True, for_floor=True)
                self.record(TournamentFact(paused.event, pause))
        self.direct()

    def follow_clock(self) -> None:
        """Records any step of the wall clock. Call it before deciding an event."""
        self.check_live()
        if (step_ms := self._clock.take_step()) and not self.tournament.ended:
            self.record(pit.step_clock(step_ms))

    def play(self, *facts: TournamentFact, request: str = "") -> Entry:
        """Records a command's event, and then whatever the director does next."""
        [fact] = facts
        entry = self.record(fact, request)
        self.direct()
        return entry

    def record(self, fact: TournamentFact, request: str = "") -> Entry:
        self.check_live()
        try:
            return self._record(fact, self._clock.now_ms(), request)
        except Exception as error:
            raise self.quarantine(error) from error

    def close_purchase(self, request: Entry, answer: TablePrivate, key: str) -> Entry:
        """Records the wallet's answer. A sale that has closed meanwhile is refused and refunded."""
        self.follow_clock()
        granted = not answer.HasField("refusal")
        event = purchases.answer(self.tournament, request.version, granted=granted).event
        if event.purchase_answered.too_late:
            answer.refusal.CopyFrom(refusal_of(Refused(TournamentReason.PURCHASE_TOO_LATE)))
        return self.play(TournamentFact(event, answer), request=key)

    def hand_ended(self, table: LiveTable, end: TableEvent) -> None:
        """Reports a hand. The director runs later, since the table is in the middle of a step."""
        self._hand_ends.append((table, end))
        if self.ended is None and not self._is_recording:
            try:
                self._report_hands()
            except Exception as error:
                self.quarantine(error)
            else:
                self._set_timer(0)

    def direct(self) -> None:
        """Records the director's steps until it waits for a table, a player or time."""
        if self.ended is not None:
            return
        tournament = self.tournament
        try:
            self.follow_clock()
            now_ms = self.now_ms()
            while fact := self._shut_floor_pause() or director.next_step(
                tournament, self._draws.secret, now_ms
            ):
                self._record(fact, now_ms)
                now_ms = tournament.time_ms
            wake_ms = director.wake_ms(tournament, now_ms)
        except Exception as error:
            self.quarantine(error)
        else:
            wait_ms = wake_ms and min(wake_ms - self._clock.now_ms(), _LONGEST_WAIT_MS)
            self._set_timer(wait_ms)

    def sit_out(self, entry: int) -> None:
        """Has the table play for someone who may not."""
        if number := self.tournament.entrants[entry].table:
            live = self._tables.table(table_id(self.tournament.id, number))
            if not (sitting := sitting_of_entry(live.table, entry)).sitting_out:
                live.play(seating.sit_out(live.table, sitting.id))

    def end(self, cause: Refused) -> None:
        self.ended = cause
        self._set_timer(None)
        self._changed.set()

    def quarantine(self, error: Exception) -> Refused:
        """Stops the tournament after an error. Its tables finish their hands, and deal no more."""
        cause = Refused(_QUARANTINED, self.tournament.id)
        if self.ended is None:
            log.error("tournament quarantined", tournament=self.tournament.id, exc_info=error)
            self.end(cause)
        return cause

    def _shut_floor_pause(self) -> TournamentFact | None:
        """After a restore everyone is signed out, so nothing may start and nobody pay blinds."""
        if self._deps.control.shut and _goes_by_clock(self.tournament):
            with suppress(Refused):
                return pit.set_paused(self.tournament, paused=True, for_floor=True)
        return None

    def _record(self, fact: TournamentFact, now_ms: int, request: str = "") -> Entry:
        tournament, (event, private) = self.tournament, fact
        self.check_live()
        orders = orders_for(tournament, event)
        name = apply(tournament, fact, now_ms)
        self._is_recording = True
        try:
            with self._commits.all_or_none(self.chain):
                entry = self.chain.add(
                    KINDS[name],
                    tournament.time_ms,
                    event.SerializeToString(),
                    private.SerializeToString() if private is not None else b"",
                    request,
                    own_stream(tournament.id),
                    tournament.version,
                )
                self._commits.add(entry)
                ordered = self._give_orders(orders)
            # The tables move on only after the last order, so that no hand ends among the orders.
            for live in ordered:
                live.wake_house()
        finally:
            self._is_recording = False
        self._commits.after_commit(asyncio.Event.set, self._changed)
        if ordered:
            self._report_hands()
        self._on_event(self, event)
        return entry

    def _give_orders(self, orders: list[TableOrder]) -> Iterable[LiveTable]:
        ordered: dict[LiveTable, None] = {}
        away: set[int] = set()
        for count, order in enumerate(orders, 1):
            try:
                ordered[self._give(order, away)] = None
            except Exception:
                # A table that fails a cancellation a second time must not stop the refunds.
                if self.tournament.cancel_mode and self.tournament.id in self._failed_cancels:
                    continue
                if self.tournament.cancel_mode:
                    self._failed_cancels.add(self.tournament.id)
                self._discard_tables(orders[:count])
                raise
        return ordered

    def _discard_tables(self, dropped: list[TableOrder]) -> None:
        """These tables are ahead of the journal. Those that it has are loaded again on a resume."""
        for order in dropped:
            if (live := self._tables.tables.get(order.table_id)) is None:
                continue
            if live.ended is None:
                live.end(Refused(DealerReason.TABLE_QUARANTINED, order.table_id))
            self._tables.closed.forget(order.table_id)
            self._tables.closed.index.remove(order.table_id)
            if order.HasField("open"):
                del self._tables.tables[order.table_id]

    def _give(self, order: TableOrder, away: set[int]) -> LiveTable:
        """`away` has the entries that were sitting out at the table that they have just left."""
        if order.HasField("open"):
            live = self._tables.add_table(self.chain, order.table_id, order.open)
        else:
            live = self._tables.table(order.table_id)
        table, control = live.table, self._deps.control
        if order.deal:
            if due := control_orders.due_facts(table, control):
                live.record(due)
            live.deck = Deck(self._deps.new_secret())
        elif order.unseat and sitting_of_entry(table, order.entry).sitting_out:
            away.add(order.entry)
        seated = live.record([carry_out(table, order, live.deck, control.position)])
        if order.HasField("seat") and order.entry in away:
            live.record([seating.sit_out(table, seated.version)])
        return live

    def _report_hands(self) -> None:
        while self._hand_ends:
            live, end = self._hand_ends.pop(0)
            entries = {each.id: each.entry for each in live.table.sittings.values()}
            self._record(
                hand_reports.report(self.tournament, end, entries.__getitem__), self.now_ms()
            )

    def _set_timer(self, wait_ms: int | None) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = (
            None if wait_ms is None else self._loop.call_later(wait_ms / 1000, self.direct)
        )


def _goes_by_clock(tournament: Tournament) -> bool:
    """All but a sit-and-go that has yet to fill, which only its players can start."""
    return tournament.has_started or bool(tournament.settings.starts_ms)
