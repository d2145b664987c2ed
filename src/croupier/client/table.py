"""A table as a terminal follows it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable

from croupier.client.seat_state import SeatState
from croupier.v1.action_pb2 import Turn
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED, TableSettings, TableStatus, TableView

MAX_UNREAD_UPDATES = 1_000


class Table:
    """Each update keeps the attributes current, except `view`, which only a snapshot replaces."""

    def __init__(self, table_id: str) -> None:
        self.id = table_id
        self.version = 0
        self.view = TableView()
        self.settings = TableSettings()
        self.status: TableStatus.ValueType = self.view.status
        self.hand = 0  # the one in play, or else the last
        self.board = b""  # of that hand
        self.is_playing = False  # false between hands
        self.commitment = b""  # empty between hands, and with physical cards
        self.showdowns_seen = 0
        self.jackpot = JackpotMeter()  # empty unless the table feeds one
        self.seats: dict[int, SeatState] = {}  # this terminal's own, by sitting
        self.connected = False  # false while the stream is lost or the dealer is silent
        self.listeners: list[Callable[[TableUpdate], None]] = []
        self._update = TableUpdate()
        self._waiters: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._failure: Exception | None = None

    @property
    def turns(self) -> list[Turn]:
        """The decisions that the table is waiting for."""
        return list(self._update.turns)

    async def until(self, condition: Callable[[], object]) -> None:
        """Waits for the condition, which is tried after each update."""
        if condition():
            return
        if self._failure:
            raise self._failure
        waiter: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = condition
        try:
            await waiter
        finally:
            del self._waiters[waiter]

    async def updates(self) -> AsyncIterator[TableUpdate]:
        """Every update from now on. A reader that falls far behind misses the oldest."""
        unread = deque[TableUpdate](maxlen=MAX_UNREAD_UPDATES)
        self.listeners.append(unread.append)
        try:
            while True:
                await self.until(lambda: unread)
                yield unread.popleft()
        finally:
            self.listeners.remove(unread.append)

    def apply(self, update: TableUpdate) -> None:
        """Takes the update that comes next, or a snapshot."""
        self._update, self.version = update, update.version
        for event in update.events[:]:
            if follow := _FOLLOW.get(event.WhichOneof("fact")):
                follow(self, event)
        seats = self.seats
        if update.HasField("view"):
            self._take_snapshot(update)
        if update.HasField("jackpot"):
            self.jackpot = JackpotMeter()
            self.jackpot.CopyFrom(update.jackpot)
        for own in update.own[:]:
            if seat := seats.get(own.sitting):
                seat.take_own(own)
        for listener in self.listeners[:]:
            listener(update)
        if self.status != TABLE_STATUS_PAUSED:
            for turn in update.turns[:]:
                if seat := seats.get(turn.sitting):
                    seat.offer(turn)
        if self._waiters:
            self.wake_waiters()

    def wake_waiters(self) -> None:
        for waiter, condition in self._waiters.items():
            if not waiter.done() and condition():
                waiter.set_result(None)

    def fail(self, failure: Exception) -> None:
        """Raises `failure` in all who wait on the table, since no more updates will come."""
        self.wake_waiters()
        self._failure, self.connected = failure, False
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_exception(failure)
        for seat in list(self.seats.values()):
            seat.lose(failure)

    def _take_snapshot(self, update: TableUpdate) -> None:
        # The view is copied, because a reference to it would keep its whole frame in memory.
        self.view = view = TableView()
        view.CopyFrom(update.view)
        self.is_playing = view.WhichOneof("game") is not None
        if self.is_playing or view.hand != self.hand:
            self.board = view.board
        self.settings, self.hand, self.commitment = view.settings, view.hand, view.commitment
        if not view.settings.jackpot_id:
            self.jackpot = JackpotMeter()
        self._set_status(view.status)
        present = {sitting.sitting: sitting for sitting in view.sittings}
        owned = {own.sitting: own for own in update.own}
        for sitting, seat in list(self.seats.items()):
            if sitting in present and sitting in owned:
                seat.take_view(present[sitting], owned[sitting])
            elif sitting not in present and sitting <= self.version:
                seat.vacate(None)

    def _set_status(self, status: TableStatus.ValueType) -> None:
        if self.status == TABLE_STATUS_PAUSED:
            for seat in self.seats.values():
                seat.offer_again()
        if status != self.status:
            self.status = status
            for seat in list(self.seats.values()):
                seat.on_change()

    def _hand_started(self, event: TableEvent) -> None:
        self.hand, self.commitment, self.board = event.hand, event.hand_started.commitment, b""
        self.is_playing = True

    def _cards_dealt(self, event: TableEvent) -> None:
        self.board += event.cards_dealt.board_cards

    def _showdown(self, event: TableEvent) -> None:
        self.is_playing, self.commitment = False, b""
        if event.showdown.card_source:
            # A card may have been corrected since it was dealt.
            self.board = event.showdown.board
        self.showdowns_seen += 1
        seats = self.seats
        for result in event.showdown.results[:]:
            if (net_cents := result.net_cents) and (seat := seats.get(result.sitting)):
                seat.add_chips(net_cents)

    def _hand_voided(self, _: TableEvent) -> None:
        self.is_playing, self.commitment = False, b""

    def _settings_changed(self, event: TableEvent) -> None:
        self.settings = TableSettings()
        self.settings.CopyFrom(event.settings_changed.settings)
        if not self.settings.jackpot_id:
            self.jackpot = JackpotMeter()

    def _status_changed(self, event: TableEvent) -> None:
        self._set_status(event.status_changed.status)

    def _sitting_changed(self, event: TableEvent) -> None:
        if seat := self.seats.get(event.sitting):
            seat.follow(event)


_FOLLOW: dict[str | None, Callable[[Table, TableEvent], None]] = {
    "hand_started": Table._hand_started,
    "cards_dealt": Table._cards_dealt,
    "showdown": Table._showdown,
    "hand_voided": Table._hand_voided,
    "settings_changed": Table._settings_changed,
    "status_changed": Table._status_changed,
    **dict.fromkeys(
        ("player_sat", "chips_bought", "sat_out", "sat_in", "leave_requested", "player_left"),
        Table._sitting_changed,
    ),
}
