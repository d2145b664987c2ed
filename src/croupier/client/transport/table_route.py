"""How one table's commands and updates get through, whichever dealer has it.

To attach to a stream, a route sends its players' tokens, a watch from the table's version, and
every unanswered command. All of these are safe to repeat, so attaching again is how it recovers
from a lost stream, a move to another dealer, or a dealer that is not ready.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from croupier.client.connection import Unanswered, span_for
from croupier.client.dealers import Dealers
from croupier.client.player import Player
from croupier.client.retries import TOO_FAR_BEHIND, WRONG_DEALER, is_retryable, pause_s
from croupier.client.table import Table
from croupier.client.transport.play_stream import PlayStream
from croupier.refusal_message import refused_by
from croupier.refusals import CallReason, Refused
from croupier.v1.dealer_pb2 import Answer, Command, ShowTokenRequest, TableUpdate, UnwatchRequest

# A callback that is given a command's answer, or the error that says why there is none.
OnAnswer = Callable[[Answer | Exception], None]

MAX_UNANSWERED = 1_000
_LAST_ANSWERS_S = 0.1


@dataclass(slots=True)
class PendingCommand:
    """A command that has had no answer yet."""

    route: "TableRoute"
    request_id: str
    command: Command
    on_answer: OnAnswer
    failures: int = 0


class RouteOwner(Protocol):
    """What a route needs from the terminal that it belongs to."""

    dealers: Dealers
    snapshots: bool
    patience_s: float | None
    new_id: Callable[[], str]
    # Those of all its routes, by request id, so that each answer finds its route.
    pending_commands: dict[str, PendingCommand]

    def stream_for(self, table_id: str) -> PlayStream: ...

    def drop(self, table_id: str) -> None: ...


class TableRoute:
    def __init__(self, terminal: RouteOwner, table_id: str) -> None:
        self.table = Table(table_id)
        self.stream: PlayStream | None = None
        self.last_error: Exception | None = None
        self.new_id = terminal.new_id
        self._terminal = terminal
        self._holders = Counter[Player | None]()
        self._pending: dict[str, PendingCommand] = {}
        # The request ids of the unanswered watch and token commands. Each attachment makes new
        # ones, so unlike other commands they are never sent again.
        self._subscription_ids: set[str] = set()
        self._needs_fresh_start = True
        # The table has had a snapshot on this stream, and every update since.
        self._is_in_sync = False
        self._failures = 0
        self._is_snapshot_due = False
        self._timer: asyncio.TimerHandle | None = None
        self._closed: Exception | None = None

    def hold(self, player: Player | None, *, show_token: bool = True) -> None:
        """Keeps the route open for a player, or for a spectator."""
        self._holders[player] += 1
        if player and show_token:
            player.on_renewed.add(self._show_tokens)
            self._show_token(player)

    def release(self, player: Player | None) -> None:
        """Undoes one `hold`, once the commands that are now unanswered have their answers.

        A leave's answer may come after the update in which the player left, and if it is lost the
        leave is sent again, which needs their token.
        """
        unanswered = self._pending.keys() - self._subscription_ids
        asyncio.get_running_loop().call_soon(self._release_after, unanswered, player)

    def send(self, request_id: str, command: Command, on_answer: OnAnswer) -> None:
        if self._closed:
            raise self._closed
        if len(self._pending) >= MAX_UNANSWERED:
            raise Refused(CallReason.OVERLOADED, f"{self.table.id} has many unanswered commands")
        pending = PendingCommand(self, request_id, command, on_answer)
        self._pending[request_id] = self._terminal.pending_commands[request_id] = pending
        if self.stream:
            self.stream.send(command)

    async def ask(self, command: Command) -> Answer:
        """Sends a command under a new request id, and waits until the table shows what it did."""
        request = getattr(command, command.WhichOneof("command") or "")
        request_id = request.request_id = self.new_id()
        with span_for(request) as span:
            command.traceparent = span.traceparent
            return await self._answer_to(request_id, command)

    async def _answer_to(self, request_id: str, command: Command) -> Answer:
        outcome: asyncio.Future[Answer | Exception] = asyncio.get_running_loop().create_future()
        self.send(request_id, command, lambda result: _settle(outcome, result))
        try:
            async with self.time_limit():
                answer = await outcome
                if isinstance(answer, Exception):
                    raise answer
                await self.table.until(lambda: self.table.version >= answer.version)
                return answer
        finally:
            self._forget(request_id)

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[None]:
        """Raises `Unanswered` if the block takes longer than the terminal's `patience_s`."""
        try:
            async with asyncio.timeout(self._terminal.patience_s):
                yield
        except TimeoutError:
            cause = f" ({self.last_error})" if self.last_error else ""
            raise Unanswered(f"No answer about table {self.table.id}{cause}") from None

    def attach(self) -> None:
        self.stream = stream = self._terminal.stream_for(self.table.id)
        unanswered = list(self._pending.values())
        self._show_tokens()
        self.ask_for_snapshot()
        for pending in unanswered:
            stream.send(pending.command)

    def detach(self, last_error: Exception) -> None:
        self.stream, self.last_error = None, last_error
        self._is_in_sync = self.table.connected = False
        while self._subscription_ids:
            self._forget(self._subscription_ids.pop())
        if self._timer:
            self._timer.cancel()
        self.table.wake_waiters()

    def note_silence(self, stream: PlayStream, is_silent: bool) -> None:
        self.last_error = (
            Unanswered(f"{stream.channel.address} has gone silent") if is_silent else None
        )
        self.table.connected = self._is_in_sync and not is_silent
        self.table.wake_waiters()

    def recheck_tokens(self, player_ids: Container[str]) -> None:
        """Sends these players' tokens again. A player whose token is refused loses their seats."""
        for seat in self.table.seats.values():
            if seat.player_id in player_ids:
                self._show_token(seat.player)

    def ask_for_snapshot(self) -> None:
        command = Command()
        watch = command.watch
        watch.request_id, watch.table_id = self.new_id(), self.table.id
        watch.always_snapshot = self._terminal.snapshots
        # A stream that is in step brings every event anyway, so the dealer need not read any back.
        if not (self._needs_fresh_start or self._is_in_sync):
            watch.after_version = self.table.version
        self._send_subscription(watch.request_id, command, self._watch_answered)

    def ask_for_snapshot_soon(self) -> None:
        """Asks once for all who want one in this turn of the event loop."""

        def ask() -> None:
            self._is_snapshot_due = False
            self.ask_for_snapshot()

        if not self._is_snapshot_due:
            self._is_snapshot_due = True
            asyncio.get_running_loop().call_soon(ask)

    def take_update(self, stream: PlayStream, update: TableUpdate) -> None:
        """Applies an update without the events already seen. After a gap, asks for a snapshot."""
        table = self.table
        version, events = update.version, update.events
        repeats = table.version - (version - len(events))
        if not version:
            if stream is self.stream:
                self._watch_answered(refused_by(update.ended))
        elif self._is_in_sync and not repeats:
            table.apply(update)
        elif update.HasField("view") and (self._needs_fresh_start or 0 <= repeats <= len(events)):
            del events[: len(events) if self._needs_fresh_start else repeats]
            self._needs_fresh_start, self._failures, self.last_error = False, 0, None
            self._is_in_sync = table.connected = self.stream is not None
            table.apply(update)
        elif self._is_in_sync and not update.HasField("view"):
            self._is_in_sync = table.connected = False
            self.ask_for_snapshot()

    def take_answer(self, stream: PlayStream, pending: PendingCommand, answer: Answer) -> None:
        outcome: Answer | Refused = answer
        if answer.HasField("refusal"):
            outcome = refused_by(answer.refusal)
            if is_retryable(outcome):
                if stream is self.stream:
                    self._try_again(stream, pending, outcome)
                return
        del self._pending[pending.request_id], self._terminal.pending_commands[pending.request_id]
        pending.on_answer(outcome)

    def close(self, cause: Exception) -> None:
        if self._closed:
            return
        self._closed = cause
        self._terminal.drop(self.table.id)
        if self.stream:
            self.stream.send(
                Command(unwatch=UnwatchRequest(request_id="unwatch", table_id=self.table.id))
            )
        self.detach(cause)
        for player in filter(None, self._holders):
            player.on_renewed.discard(self._show_tokens)
        for pending in list(self._pending.values()):
            self._forget(pending.request_id)
            pending.on_answer(cause)
        self.table.fail(cause)

    def _release_after(self, request_ids: set[str], player: Player | None) -> None:
        if not request_ids.isdisjoint(self._pending):
            loop = asyncio.get_running_loop()
            loop.call_later(_LAST_ANSWERS_S, self._release_after, request_ids, player)
            return
        self._holders -= Counter([player])
        if player and player not in self._holders:
            player.on_renewed.discard(self._show_tokens)
        if not self._holders:
            self.close(Unanswered(f"The terminal no longer follows table {self.table.id}"))

    def _try_again(self, stream: PlayStream, pending: PendingCommand, refused: Refused) -> None:
        if refused.reason == WRONG_DEALER or pending.request_id in self._subscription_ids:
            self._reattach(stream, refused)
            return
        self.last_error = refused
        asyncio.get_running_loop().call_later(
            pause_s(pending.failures), self._resend, stream, pending
        )
        pending.failures += 1

    def _resend(self, stream: PlayStream, pending: PendingCommand) -> None:
        if stream is self.stream and pending.request_id in self._pending:
            stream.send(pending.command)

    def _reattach(self, stream: PlayStream, refused: Refused) -> None:
        self._terminal.dealers.note_refusal(self.table.id, stream.channel, refused)
        self.detach(refused)
        wait_s = pause_s(self._failures, first_at_once=True)
        self._failures += 1
        self._timer = asyncio.get_running_loop().call_later(wait_s, self.attach)

    def _watch_answered(self, outcome: Answer | Exception) -> None:
        if not isinstance(outcome, Refused) or not self.stream:
            return
        self._needs_fresh_start |= outcome.reason == TOO_FAR_BEHIND
        if outcome.reason == TOO_FAR_BEHIND or is_retryable(outcome):
            self._reattach(self.stream, outcome)
        else:
            self.close(outcome)

    def _show_tokens(self) -> None:
        for player in filter(None, self._holders):
            self._show_token(player)

    def _show_token(self, player: Player) -> None:
        token, request_id = player.token, self.new_id()

        def lose_seats(outcome: Answer | Exception) -> None:
            if isinstance(outcome, Refused) and player.token == token:
                for seat in list(self.table.seats.values()):
                    if seat.player is player:
                        seat.lose(outcome)

        command = Command(token=token, show_token=ShowTokenRequest(request_id=request_id))
        self._send_subscription(request_id, command, lose_seats)

    def _send_subscription(self, request_id: str, command: Command, on_answer: OnAnswer) -> None:
        def answered(outcome: Answer | Exception) -> None:
            self._subscription_ids.discard(request_id)
            on_answer(outcome)

        if self.stream:
            self._subscription_ids.add(request_id)
            self.send(request_id, command, answered)

    def _forget(self, request_id: str) -> None:
        if self._pending.pop(request_id, None):
            del self._terminal.pending_commands[request_id]


def _settle(future: asyncio.Future[Answer | Exception], outcome: Answer | Exception) -> None:
    if not future.done():
        future.set_result(outcome)
