"""One player's sitting at a table, as their terminal knows it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Self

from croupier import tracing
from croupier.client.connection import Unanswered, span_for
from croupier.client.player import Player
from croupier.client.receipts import KEPT_RECEIPTS, CheckedReceipt
from croupier.client.seat_state import SeatState
from croupier.client.transport.table_route import OnAnswer, TableRoute
from croupier.games.reasons import TableReason
from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import Action, Turn
from croupier.v1.dealer_pb2 import Command
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED

# How long to look for an entry's seat before asking its tournament. It is long because at a large
# event's start the dealer is busy, and would only be slowed by every player asking.
_FINDING_S = 30


class Seat(SeatState):
    def __init__(self, route: TableRoute, player: Player, sitting: int) -> None:
        super().__init__(player, sitting)
        self.table = route.table
        # The last Grand Prix rounds that the player bet in, each checked.
        self.receipts = deque[CheckedReceipt](maxlen=KEPT_RECEIPTS)
        self.entropy = b""  # what the last bets that were sent added to the shuffle
        self._route = route

    @classmethod
    async def take(cls, route: TableRoute, player: Player, sit: Command) -> Self:
        route.hold(player)
        player.note_activity()
        try:
            seat = cls(route, player, await _sitting_from(route, sit))
        except BaseException:
            route.release(player)
            raise
        seat._start_following()
        await seat.refresh()
        return seat

    @classmethod
    async def find(cls, route: TableRoute, player: Player, entry: int) -> Self | None:
        """The seat that a tournament has given an entry, or None if the table does not show it."""
        table, found = route.table, list[Self | None]()

        def look(update: pb.TableUpdate) -> None:
            if found or not update.HasField("view"):
                return
            view = next((each for each in update.view.sittings if each.entry == entry), None)
            if view is None:
                found.append(None)
            # A snapshot that was sent before the player's token came lacks their own part.
            elif own := next((each for each in update.own if each.sitting == view.sitting), None):
                found.append(seat := cls(route, player, view.sitting))
                route.hold(player, show_token=False)
                seat._start_following()
                seat.take_view(view, own)
                seat.take_own(own)

        route.hold(player)
        route.ask_for_snapshot_soon()
        table.listeners.append(look)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_FINDING_S):
                    await table.until(lambda: found)
        finally:
            table.listeners.remove(look)
            route.release(player)
        return found[0] if found else None

    @property
    def cards(self) -> bytes:
        """The player's own cards in the hand in play, or else in the last hand."""
        return self._cards if self._cards_hand == self.table.hand else b""

    @property
    def turn(self) -> Turn | None:
        """The decision that the player can answer now."""
        if self.table.status == TABLE_STATUS_PAUSED:
            return None
        return next((turn for turn in self.table.turns if turn.sitting == self.sitting), None)

    async def turns(self) -> AsyncIterator[Turn]:
        """Yields the player's turns until they have left. After a pause, a turn comes again."""
        while True:
            await self.until(lambda: self.has_left or self._new_turn())
            if self.has_left:
                return
            if turn := self._new_turn():
                self._offered = turn.decision
                yield turn

    def on_turn(self, callback: Callable[[Turn], None]) -> None:
        """Calls back on each turn. Unlike `turns` it needs no task, so it suits many seats."""
        self._on_turn = callback
        if turn := self.turn:
            self.offer(turn)

    async def until(self, condition: Callable[[], object]) -> None:
        """Waits for the condition like `Table.until`, but raises if the seat is lost first."""
        await self.table.until(lambda: self.failure or condition())
        if self.failure and not condition():
            raise self.failure

    async def act(self, turn: Turn, action: Action) -> None:
        await self._ask(self._command_for(turn, action))

    def send(self, turn: Turn, action: Action, on_answer: OnAnswer) -> None:
        """Acts without waiting."""
        request_id = self._route.new_id()
        self.player.note_activity()
        command = self._command_for(turn, action, request_id)
        if tracing.tracer:
            on_answer = _traced(command, on_answer)
        self._route.send(request_id, command, on_answer)

    async def buy_chips(self, amount_cents: int) -> None:
        """Buys chips from the player's balance. They play from the next hand."""
        request = pb.BuyChipsRequest(
            table_id=self.table.id, sitting=self.sitting, amount_cents=amount_cents
        )
        await self._ask(Command(buy_chips=request))

    async def sit_out(self) -> None:
        request = pb.SitOutRequest(table_id=self.table.id, sitting=self.sitting)
        await self._ask(Command(sit_out=request))

    async def sit_in(self, *, post_blind: bool = False) -> None:
        request = pb.SitInRequest(
            table_id=self.table.id, sitting=self.sitting, post_blind=post_blind
        )
        await self._ask(Command(sit_in=request))

    async def show_hand(self, hand: int) -> None:
        """Shows the player's cards of that hand, which must be the last to have finished."""
        request = pb.ShowHandRequest(table_id=self.table.id, sitting=self.sitting, hand=hand)
        await self._ask(Command(show_hand=request))

    async def ask_to_leave(self, *, finish_hand: bool = False) -> None:
        """Asks to leave when the hand in play ends, and does not wait for that.

        With `finish_hand` the player gets their turns until then. Otherwise the table chooses.
        """
        if self.has_left:
            return
        request = pb.LeaveRequest(
            table_id=self.table.id, sitting=self.sitting, finish_hand=finish_hand
        )
        try:
            await self._ask(Command(leave=request))
        except Refused as refused:
            if refused.reason not in (TableReason.ALREADY_LEAVING, TableReason.NO_SUCH_SITTING):
                raise
        except Unanswered:
            if not self.has_left:
                raise

    async def leave(self) -> int | None:
        """Waits until the hand in play lets the player go, and gives what they cashed out."""
        await self.ask_to_leave()
        await self.until(lambda: self.has_left)
        return self.cash_out_cents

    async def refresh(self) -> None:
        """Waits for a new snapshot."""
        self._has_snapshot = False
        self._route.ask_for_snapshot()
        async with self._route.time_limit():
            await self.until(lambda: self._has_snapshot or self.has_left)

    async def _ask(self, command: Command) -> None:
        if self.failure:
            raise self.failure
        if self.has_left:
            raise Refused(TableReason.NO_SUCH_SITTING, "the player has left")
        self.player.note_activity()
        await self._route.ask(command)

    def _command_for(self, turn: Turn, action: Action, request_id: str = "") -> Command:
        self.entropy = action.entropy or self.entropy
        command = Command()
        request = command.act
        request.request_id, request.table_id = request_id, self.table.id
        request.sitting, request.decision = self.sitting, turn.decision
        request.action.CopyFrom(action)
        return command

    def _new_turn(self) -> Turn | None:
        turn = self.turn
        return turn if turn and turn.decision != self._offered else None

    def _start_following(self) -> None:
        if earlier := self.table.seats.get(self.sitting):
            earlier.lose(Refused(TableReason.ALREADY_SEATED, "the player sat down here again"))
        self.table.seats[self.sitting] = self

    def _stop_following(self) -> None:
        del self.table.seats[self.sitting]
        self._route.release(self.player)
        self.on_change()
        if self.failure:
            self.table.wake_waiters()


def _traced(command: Command, on_answer: OnAnswer) -> OnAnswer:
    """Starts an action's span, and gives the callback that ends it."""
    span = span_for(command.act)
    command.traceparent = span.traceparent

    def answered(outcome: pb.Answer | Exception) -> None:
        span.end(outcome if isinstance(outcome, Exception) else None)
        on_answer(outcome)

    return answered


async def _sitting_from(route: TableRoute, sit: Command) -> int:
    try:
        return (await route.ask(sit)).sitting
    except Refused as refused:
        if refused.reason != TableReason.ALREADY_SEATED:
            raise
        return int(refused.metadata["sitting"])
