"""A table in play: the pure rules joined to a log, a deck, a clock and subscribers."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import structlog

from croupier.cards.ranking import rank
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.table import house, pit, play
from croupier.games.table.snapshot import dump_table
from croupier.games.table.state import Table
from croupier.journal import Chain, Entry, JournalError
from croupier.refusals import Refused
from croupier.v1.events_pb2 import TableEvent
from croupier_dealer import metrics
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables import control_orders
from croupier_dealer.tables.clock import Clock
from croupier_dealer.tables.closed_tables import ClosedTables
from croupier_dealer.tables.entries import EntryBuilder
from croupier_dealer.tables.subscribers import Subscribers

log = structlog.get_logger()

SNAPSHOT_EVERY = 250


class TableContext(NamedTuple):
    """What all of a dealer's tables share."""

    deps: Dependencies
    commits: GroupCommit
    ask_ranks: Callable[["LiveTable", house.NeedsRanks], None]
    closed: ClosedTables
    # These two are called only by a tournament's tables.
    hand_ended: Callable[["LiveTable", TableEvent], None]
    failed: Callable[[Table, Exception], None]
    # By jackpot: its meter, as an encoded part of an update.
    meters: Mapping[str, bytes]


class LiveTable:
    def __init__(self, context: TableContext, chain: Chain, table: Table, deck: Deck) -> None:
        self.table, self.deck, self.chain = table, deck, chain
        self.subscribers = Subscribers(table, context.commits, context.meters)
        self._clock = Clock(context.deps.now_ms, asyncio.get_running_loop().time, table.time_ms)
        self.now_ms = self._clock.now_ms
        # Why this copy of the table takes no more commands, once it does not.
        self.ended: Refused | None = None
        self._deps, self._commits, self._ask_ranks, self._closed = context[:4]
        self._context = context
        self._entries = EntryBuilder(chain, self._deps.dealer_seal, self._deps.auditor_seal)
        # For each call of `history` in progress, the entries recorded since it began.
        self._readers: dict[object, list[Entry]] = {}
        self._snapshot_version = 0
        self._dirty = False
        self._stepped_ms = 0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_ms = 0
        self._hands = metrics.HANDS.labels(table.settings.WhichOneof("game"))

    @property
    def quarantined(self) -> bool:
        return self.ended is not None and self.ended.reason == DealerReason.TABLE_QUARANTINED

    def check_live(self) -> None:
        if self.ended is not None:
            raise self.ended.with_traceback(None)

    def follow_clock(self) -> None:
        """Records any step of the wall clock. Call it before deciding an event."""
        if step_ms := self._clock.take_step():
            self._stepped_ms += step_ms
            self._timer_ms += step_ms
            self.record([pit.step_clock(step_ms)])

    def play(self, *facts: Fact, request: str = "") -> Entry:
        """Records decided events, and then whatever the house does next.

        Gives the entry of the last of `facts`, which is the one that carries the request.
        """
        entry = self.record(facts, request)
        self._run_house(self.table.time_ms)
        return entry

    def play_action(self, fact: Fact, request: str) -> Entry:
        """A quicker `play`, for an event that was decided with no wait since `follow_clock`."""
        try:
            entry = self._record(fact, self._clock.adopted_ms, request)
        except Exception as error:
            raise self.quarantine(error) from error
        self._run_house(self.table.time_ms)
        return entry

    def play_unrequested(self, facts: Sequence[Fact]) -> None:
        """Plays events that nobody waits for. An error only quarantines the table."""
        if facts:
            with suppress(Refused):
                self.follow_clock()
                self.play(*facts)

    def record(self, facts: Sequence[Fact], request: str = "") -> Entry:
        self.check_live()
        now_ms = self.now_ms()
        try:
            for fact in facts[:-1]:
                self._record(fact, now_ms)
            return self._record(facts[-1], now_ms, request)
        except Exception as error:
            raise self.quarantine(error) from error

    def show_down(self, asked: house.NeedsRanks, ranks: Sequence[int]) -> None:
        """Lets the house go on, with these ranks for the showdown if that is still its next step.

        A pause or a void may have come first, and so may another deadline.
        """
        if self.ended is None and self.table.hand is asked.hand:
            self.wake_house(ranks)

    def show_meter(self) -> None:
        if self.ended is None:
            self.subscribers.show_meter(self.deck, self.now_ms())

    async def history(self, after: int, limit: int) -> list[Entry]:
        """Up to `limit` entries after a version. If there are fewer, they end at the present."""
        stored = min(limit, self.table.version - after)
        if stored <= 0:
            return []
        reader, meanwhile = object(), list[Entry]()
        self._readers[reader] = meanwhile
        try:
            await self._commits.committed()
            found = await self._deps.journal.stream(self.table.id, after, stored)
        finally:
            del self._readers[reader]
        self.check_live()
        if len(found) < stored:
            raise JournalError(f"{self.table.id} has lost its events after version {after}")
        return (found + meanwhile)[:limit]

    def end(self, cause: Refused) -> None:
        self.ended = cause
        self.subscribers.close_all(cause)
        if self._timer is not None:
            self._timer.cancel()

    def quarantine(self, error: Exception) -> Refused:
        """Stops the table after an error, and gives the refusal for its commands.

        Its state in memory can no longer be trusted, but a supervisor can reload it from the
        journal.
        """
        cause = Refused(DealerReason.TABLE_QUARANTINED, self.table.id)
        if self.ended is None:
            log.error("table quarantined", table=self.table.id, exc_info=error)
            self.end(cause)
            if self.table.settings.tournament_id:
                self._context.failed(self.table, error)
        return cause

    def wake_house(self, ranks: Sequence[int] = ()) -> None:
        with suppress(Refused):  # the table is then quarantined
            self.follow_clock()
            self._run_house(max(self.now_ms(), self.table.time_ms), ranks)

    def _run_house(self, now_ms: int, ranks: Sequence[int] = ()) -> None:
        """Records the house's automatic steps until the table waits for a player, time or ranks."""
        self._stepped_ms = now_ms
        table = self.table
        try:
            while step := house.next_step(table, self.deck, now_ms):
                if isinstance(step, house.NeedsRanks):
                    if table.settings.cards:
                        # Ranked here, since a card could be corrected during a call.
                        ranks = [rank(cards) for cards in step.cards]
                    elif not ranks:
                        return self._ask_ranks(self, step)
                    step, ranks = play.show_down(table, step.hand, self.deck, ranks), ()
                elif isinstance(step, house.NeedsDeck):
                    # Carry out the control log's orders first, so that no hand starts with a barred
                    # player or at a frozen table.
                    control = self._deps.control
                    if due := control_orders.due_facts(table, control):
                        step = due[0]
                    else:
                        self.deck = Deck(self._deps.new_secret())
                        step = play.start_hand(table, step.plan, self.deck, control.position)
                self._record(step, now_ms)
        except Exception as error:
            self.quarantine(error)
        return None

    def _record(self, fact: Fact, now_ms: int, request: str = "") -> Entry:
        table = self.table
        name, entry = self._entries.apply(table, self.deck, fact, now_ms, request)
        self._commits.add(entry)
        if self._readers:
            for meanwhile in self._readers.values():
                meanwhile.append(entry)
        self.subscribers.buffer(entry.body)
        if not self._dirty:
            self._mark_dirty()
        if table.hand is None:
            self._between_hands(name, fact, entry)
        elif name == "cards_dealt" and (sittings := fact.event.cards_dealt.sittings):
            self.subscribers.buffer_deal(table.hand, sittings, self.deck.cards(table.hand))
        return entry

    def _between_hands(self, name: str, fact: Fact, entry: Entry) -> None:
        self._closed.follow(self.table)
        if name == "showdown":
            self._hands.inc()
        elif name == "hand_voided":
            metrics.VOIDS[fact.event.hand_voided.cause].inc()
        if name in ("showdown", "hand_voided") and self.table.settings.tournament_id:
            self._context.hand_ended(self, fact.event)
        if entry.version >= self._snapshot_version + SNAPSHOT_EVERY:
            self._snapshot_version = entry.version
            self._commits.after_commit(self._deps.snapshots.keep, (entry, dump_table(self.table)))

    def _mark_dirty(self) -> None:
        """Asks for a commit, before which the table queues its update and sets its timer."""
        if not self._dirty:
            self._dirty = True
            self._commits.before_commit(self._prepare_commit)

    def _prepare_commit(self) -> None:
        self._dirty = False
        if self.ended is None:
            now_ms = self.now_ms()
            try:
                self.subscribers.flush(self.deck, now_ms)
                self._set_timer(now_ms)
            except Exception as error:
                self.quarantine(error)

    def _set_timer(self, now_ms: int) -> None:
        # Keep a timer that is set too early, since it does no harm. Most actions then need not move
        # it.
        table = self.table
        only_a_turn_is_timed = table.hand is not None and not table.away_since_ms
        in_time = only_a_turn_is_timed and self._timer and self._timer_ms <= table.clock_ends_ms
        # The alert for a card that does not come may be due sooner than a turn would end.
        if in_time and not table.settings.cards:
            return
        wake_ms = house.wake_ms(table, self._stepped_ms)
        if wake_ms is None or (self._timer is not None and self._timer_ms <= wake_ms):
            return
        if self._timer is not None:
            self._timer.cancel()
        self._timer_ms = wake_ms
        self._timer = asyncio.get_running_loop().call_later(
            (wake_ms - now_ms) / 1000, self._on_timer
        )

    def _on_timer(self) -> None:
        self._timer = None
        self.wake_house()
        self._mark_dirty()
