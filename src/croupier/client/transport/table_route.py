"""How one table's commands and updates get through, whichever dealer has it.

A route is attached to a link by showing its players' tokens, watching from the table's version and
sending every unanswered command. All of that can safely be repeated, so it is the one cure for a
lost stream, a move to another dealer and a dealer that is not ready.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from croupier.client.connection import Unanswered
from croupier.client.player import Player
from croupier.client.table import Table
from croupier.client.transport.play_stream import PlayStream
from croupier.client.transport.retries import TOO_FAR_BEHIND, TRANSIENT, WRONG_DEALER, pause_s
from croupier.refusals import CallReason, Refused
from croupier.v1.dealer_pb2 import Answer, Command, ShowTokenRequest, TableUpdate, UnwatchRequest
from croupier.wire import refused_by

if TYPE_CHECKING:
    from croupier.client.terminal import Terminal

# Given the answer, or why there is none.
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


class TableRoute:
    def __init__(self, terminal: "Terminal", table_id: str) -> None:
        self.table = Table(table_id)
        self.link: PlayStream | None = None
        self.trouble: Exception | None = None
        self.new_id = terminal.new_id
        self._terminal = terminal
        self._holders = Counter[Player | None]()
        self._errands: dict[str, PendingCommand] = {}
        # The watch and the tokens are sent afresh at each attachment, never repeated.
        self._upkeep: set[str] = set()
        self._starts_afresh = True
        # The table has had a snapshot on this link, and every update since.
        self._is_in_step = False
        self._failures = 0
        self._timer: asyncio.TimerHandle | None = None
        self._closed: Exception | None = None

    def hold(self, player: Player | None) -> None:
        """Keeps the route open for a player, or for a spectator."""
        self._holders[player] += 1
        if player:
            player.on_renewed.add(self._show_tokens)
            self._show_token(player)

    def release(self, player: Player | None) -> None:
        """Takes effect once the commands now unanswered have their answers.

        A leave's answer may come after the update in which the player left, and if it is lost the
        leave is sent again, which needs their token.
        """
        unanswered = self._errands.keys() - self._upkeep
        asyncio.get_running_loop().call_soon(self._release_after, unanswered, player)

    def send(self, request_id: str, command: Command, on_answer: OnAnswer) -> None:
        if self._closed:
            raise self._closed
        if len(self._errands) >= MAX_UNANSWERED:
            raise Refused(CallReason.OVERLOADED, f"{self.table.id} has many unanswered commands")
        errand = PendingCommand(self, request_id, command, on_answer)
        self._errands[request_id] = self._terminal.errands[request_id] = errand
        if self.link:
            self.link.send(command)

    async def ask(self, command: Command) -> Answer:
        """Names and sends a command, and waits until the table shows what it did."""
        request_id = self.new_id()
        getattr(command, command.WhichOneof("command") or "").request_id = request_id
        outcome: asyncio.Future[Answer | Exception] = asyncio.get_running_loop().create_future()
        self.send(request_id, command, lambda result: _settle(outcome, result))
        try:
            async with self.patiently():
                answer = await outcome
                if isinstance(answer, Exception):
                    raise answer
                await self.table.until(lambda: self.table.version >= answer.version)
                return answer
        finally:
            self._forget(request_id)

    @asynccontextmanager
    async def patiently(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._terminal.patience_s):
                yield
        except TimeoutError:
            cause = f" ({self.trouble})" if self.trouble else ""
            raise Unanswered(f"No answer about table {self.table.id}{cause}") from None

    def attach(self) -> None:
        self.link = link = self._terminal.link_for(self.table.id)
        unanswered = list(self._errands.values())
        self._show_tokens()
        self.ask_for_snapshot()
        for errand in unanswered:
            link.send(errand.command)

    def detach(self, trouble: Exception) -> None:
        self.link, self.trouble = None, trouble
        self._is_in_step = self.table.connected = False
        while self._upkeep:
            self._forget(self._upkeep.pop())
        if self._timer:
            self._timer.cancel()
        self.table.wake_waiters()

    def note_silence(self, link: PlayStream, is_silent: bool) -> None:
        self.trouble = Unanswered(f"{link.line.address} has gone silent") if is_silent else None
        self.table.connected = self._is_in_step and not is_silent
        self.table.wake_waiters()

    def doubt_tokens(self, player_ids: Container[str]) -> None:
        """Shows these players' tokens again. One that is refused loses its seats."""
        for seat in self.table.seats.values():
            if seat.player_id in player_ids:
                self._show_token(seat.player)

    def ask_for_snapshot(self) -> None:
        command = Command()
        watch = command.watch
        watch.request_id, watch.table_id = self.new_id(), self.table.id
        watch.always_snapshot = self._terminal.snapshots
        if not self._starts_afresh:
            watch.after_version = self.table.version
        self._keep_up(watch.request_id, command, self._watch_answered)

    def take_update(self, link: PlayStream, update: TableUpdate) -> None:
        table = self.table
        version, events = update.version, update.events
        repeats = table.version - (version - len(events))
        if not version:
            if link is self.link:
                self._watch_answered(refused_by(update.ended))
        elif self._is_in_step and not repeats:
            table.apply(update)
        elif update.HasField("view") and (self._starts_afresh or 0 <= repeats <= len(events)):
            del events[: len(events) if self._starts_afresh else repeats]
            self._starts_afresh, self._failures, self.trouble = False, 0, None
            self._is_in_step = table.connected = self.link is not None
            table.apply(update)
        elif self._is_in_step and not update.HasField("view"):
            self._is_in_step = table.connected = False
            self.ask_for_snapshot()

    def take_answer(self, link: PlayStream, errand: PendingCommand, answer: Answer) -> None:
        outcome: Answer | Refused = answer
        if answer.HasField("refusal"):
            outcome = refused_by(answer.refusal)
            if outcome.reason == WRONG_DEALER or outcome.reason in TRANSIENT:
                if link is self.link:
                    self._try_again(link, errand, outcome)
                return
        del self._errands[errand.request_id], self._terminal.errands[errand.request_id]
        errand.on_answer(outcome)

    def close(self, cause: Exception) -> None:
        if self._closed:
            return
        self._closed = cause
        self._terminal.drop(self)
        if self.link:
            self.link.send(
                Command(unwatch=UnwatchRequest(request_id="unwatch", table_id=self.table.id))
            )
        self.detach(cause)
        for player in filter(None, self._holders):
            player.on_renewed.discard(self._show_tokens)
        for errand in list(self._errands.values()):
            self._forget(errand.request_id)
            errand.on_answer(cause)
        self.table.fail(cause)

    def _release_after(self, request_ids: set[str], player: Player | None) -> None:
        if not request_ids.isdisjoint(self._errands):
            loop = asyncio.get_running_loop()
            loop.call_later(_LAST_ANSWERS_S, self._release_after, request_ids, player)
            return
        self._holders -= Counter([player])
        if player and player not in self._holders:
            player.on_renewed.discard(self._show_tokens)
        if not self._holders:
            self.close(Unanswered(f"The terminal no longer follows table {self.table.id}"))

    def _try_again(self, link: PlayStream, errand: PendingCommand, refused: Refused) -> None:
        if refused.reason == WRONG_DEALER or errand.request_id in self._upkeep:
            self._reattach(link, refused)
            return
        self.trouble = refused
        asyncio.get_running_loop().call_later(pause_s(errand.failures), self._resend, link, errand)
        errand.failures += 1

    def _resend(self, link: PlayStream, errand: PendingCommand) -> None:
        if link is self.link and errand.request_id in self._errands:
            link.send(errand.command)

    def _reattach(self, link: PlayStream, refused: Refused) -> None:
        self._terminal.dealers.note_refusal(self.table.id, link.line, refused)
        self.detach(refused)
        wait_s = pause_s(self._failures - 1) if self._failures else 0
        self._failures += 1
        self._timer = asyncio.get_running_loop().call_later(wait_s, self.attach)

    def _watch_answered(self, outcome: Answer | Exception) -> None:
        if not isinstance(outcome, Refused) or not self.link:
            return
        self._starts_afresh |= outcome.reason == TOO_FAR_BEHIND
        if outcome.reason in (TOO_FAR_BEHIND, WRONG_DEALER, *TRANSIENT):
            self._reattach(self.link, outcome)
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
        self._keep_up(request_id, command, lose_seats)

    def _keep_up(self, request_id: str, command: Command, on_answer: OnAnswer) -> None:
        def answered(outcome: Answer | Exception) -> None:
            self._upkeep.discard(request_id)
            on_answer(outcome)

        if self.link:
            self._upkeep.add(request_id)
            self.send(request_id, command, answered)

    def _forget(self, request_id: str) -> None:
        if self._errands.pop(request_id, None):
            del self._terminal.errands[request_id]


def _settle(future: asyncio.Future[Answer | Exception], outcome: Answer | Exception) -> None:
    if not future.done():
        future.set_result(outcome)
