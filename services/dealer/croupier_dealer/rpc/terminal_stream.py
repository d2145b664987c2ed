"""One terminal's stream: its commands come in, and frames with all that is ready go out."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Coroutine, Sequence
from typing import Any

import psycopg

from croupier import tracing
from croupier.refusal_message import refusal_of
from croupier.refusals import CallReason, Refused
from croupier.runtime.calls import Call
from croupier.runtime.limits import MAX_ID_CHARS
from croupier.runtime.metrics import REFUSALS
from croupier.runtime.rpc.rate_limiter import RateLimiter
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_dealer import metrics
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.rpc import hand_commands, seat_commands, watching
from croupier_dealer.rpc.command_calls import CommandCalls, PlayedAction
from croupier_dealer.rpc.heartbeat import Heartbeat
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.updates import embed

MAX_COMMANDS_PER_FRAME = 2_000
MAX_UNANSWERED = 10_000
MAX_WATCHES = 2_000
# A terminal with more than this waiting for it has stopped reading.
MAX_UNSENT_BYTES = 1 << 20
MAX_UNSENT_BYTES_PER_WATCH = 128 << 10
_FRAME_BYTES = 1 << 20
_ANSWER_BYTES = 100
_COMMANDS_A_TURN = 16


class TerminalStream:
    def __init__(self, writer: DealerWriter, principals: Principals, rates: RateLimiter) -> None:
        self.principals = principals
        self._writer, self._rates = writer, rates
        self._calls = CommandCalls(writer.registry)
        self._watching: dict[str, LiveTable] = {}
        self._unanswered: set[asyncio.Task[None]] = set()
        self._updates = deque[bytes]()
        # None while there are none, as in most frames of a stream with one seat.
        self._answers: pb.PlayResponse | None = None
        self._unsent_bytes = 0
        self._output_ready = asyncio.Event()
        self._failure: Exception | None = None
        self._input_ended = False
        self._heartbeat: Heartbeat | None = None
        self._owes_heartbeat = False

    async def play(self, requests: AsyncIterator[pb.PlayRequest]) -> AsyncIterator[bytes]:
        """Serves a Play stream, and yields encoded PlayResponses."""
        read_task = asyncio.create_task(self._read(requests))
        self._writer.on_end[self._fail] = None
        try:
            while await self._wait_for_output():
                yield self._frame()
        finally:
            read_task.cancel()
            self._close()

    async def watch(self, request: pb.WatchRequest) -> AsyncIterator[bytes]:
        """Serves a Watch stream, and yields encoded WatchResponses."""
        self._writer.on_end[self._fail] = None
        try:
            async with self._writer.commits.holding_refusals():
                await self._watch(request)
            self._input_ended = True
            if request.heartbeats:
                self._start_heartbeat()
            while await self._wait_for_output():
                updates = [self._updates.popleft()] if self._updates else []
                self._unsent_bytes -= sum(map(len, updates))
                yield embed(updates)
        finally:
            self._close()

    def send(self, update: bytes) -> None:
        if self._failure is None:
            self._updates.append(update)
            self._count_unsent(len(update))

    def end_watch(self, ending: tuple[str, bytes]) -> None:
        table_id, last_update = ending
        self.send(last_update)
        if (live := self._watching.get(table_id)) and live.ended is not None:
            del self._watching[table_id]

    async def _wait_for_output(self) -> bool:
        while not (self._failure or self._updates or self._answers or self._owes_heartbeat):
            if self._input_ended and not self._watching:
                return False
            self._output_ready.clear()
            await self._output_ready.wait()
        if self._failure is not None:
            raise self._failure.with_traceback(None)
        if self._heartbeat:
            self._heartbeat.quiet_ticks, self._owes_heartbeat = 0, False
        return True

    def _start_heartbeat(self) -> None:
        if not (self._heartbeat or self._failure):
            self._heartbeat = Heartbeat(
                self._writer.commits, self._send_heartbeat, self._report_ended_sessions
            )

    def _send_heartbeat(self, _: None) -> None:
        self._owes_heartbeat = True
        self._output_ready.set()

    def _report_ended_sessions(self) -> None:
        # Only a terminal's stream needs this. A stream under a player's own token ends with that
        # token.
        if self.principals.caller.role != ROLE_PLAYER:
            for player_id, refused in self.principals.newly_revoked().items():
                self._unsent_answers().ended_sessions[player_id].CopyFrom(refusal_of(refused))
                self._send_heartbeat(None)

    def _frame(self) -> bytes:
        updates, size = [], 0
        while self._updates and size < _FRAME_BYTES:
            updates.append(self._updates.popleft())
            size += len(updates[-1])
        if self._updates:
            self._unsent_bytes -= size
            return embed(updates)
        answers, self._answers, self._unsent_bytes = self._answers, None, 0
        return embed(updates) + answers.SerializeToString() if answers else embed(updates)

    def _unsent_answers(self) -> pb.PlayResponse:
        if self._answers is None:
            self._answers = pb.PlayResponse()
        return self._answers

    async def _read(self, requests: AsyncIterator[pb.PlayRequest]) -> None:
        try:
            async for request in requests:
                await self._take(request)
            await asyncio.gather(*self._unanswered)
            await self._writer.commits.committed()
            self._input_ended = True
            self._output_ready.set()
        except Exception as error:
            self._fail(error)

    async def _take(self, request: pb.PlayRequest) -> None:
        if request.heartbeats:
            self._start_heartbeat()
        count, received = len(request.commands), time.perf_counter()
        if count > MAX_COMMANDS_PER_FRAME:
            raise Refused(CallReason.MESSAGE_TOO_LARGE, f"{MAX_COMMANDS_PER_FRAME} commands")
        metrics.STREAM_COMMANDS.inc(count)
        try:
            self._rates.charge(self.principals.caller, count)
            self._writer.commits.check_room()
        except Refused as refused:
            # Log and trace only the first, so that refusing a frame stays cheap.
            for command in request.commands[:1]:
                self._calls.end(self._calls.begin(command, received), refused)
            for command in request.commands:
                self._refuse(_request_id(command), refused)
            return
        for start in range(0, count, _COMMANDS_A_TURN):
            if start:
                # Yield, so that earlier commands are committed and answered meanwhile.
                await asyncio.sleep(0)
            if self._failure is not None:
                raise self._failure.with_traceback(None)
            self._take_turn(request.commands[start : start + _COMMANDS_A_TURN], received)

    def _take_turn(self, commands: Sequence[pb.Command], received: float) -> None:
        """Plays ordinary actions with no `Call`, which would cost a noticeable part of each."""
        writer, principals, played = self._writer, self.principals, []
        live: LiveTable | None = None
        for command in commands:
            if not (tracing.tracer or command.token) and command.HasField("act"):
                request = command.act
                try:
                    # Players who decide together often come in a row, and share one look-up.
                    if live is None or live.table.id != request.table_id or live.ended:
                        live = writer.registry.table(request.table_id)
                    entry = hand_commands.act_at(live, principals, request)
                    played.append(
                        (request.request_id, entry.version, request.sitting, entry.stream)
                    )
                    continue
                except Refused:
                    pass  # That changed nothing, so it is refused again below.
            call = self._calls.begin(command, received)
            try:
                with call.running():
                    self._dispatch(command, call)
            except Refused as refused:
                self._conclude_later(call, _request_id(command), refused)
        if played:
            writer.commits.after_commit(self._answer_actions, (played, received))

    def _dispatch(self, command: pb.Command, call: Call) -> None:
        writer, principals = self._writer, self.principals
        player = principals.admit(command.token) if command.token else principals.caller
        name = command.WhichOneof("command")
        if name == "act":
            # Actions are by far the commonest command, so they run here and not in a task.
            try:
                entry = hand_commands.act(writer, principals, command.act)
            except Refused as refused:
                self._check_room()
                work = hand_commands.first_answer(writer, principals, command.act, refused)
                return self._start(call, command.act.request_id, work)
            receipt = pb.Receipt(version=entry.version, sitting=command.act.sitting)
            return self._conclude_later(call, command.act.request_id, receipt)
        self._check_room()
        match name:
            case "sit":
                work = seat_commands.sit(writer, player, command.sit)
            case "buy_chips":
                work = seat_commands.buy_chips(writer, principals, command.buy_chips)
            case "sit_out":
                work = seat_commands.sit_out(writer, principals, command.sit_out)
            case "sit_in":
                work = seat_commands.sit_in(writer, principals, command.sit_in)
            case "leave":
                work = seat_commands.leave(writer, principals, command.leave)
            case "show_hand":
                work = hand_commands.show_hand(writer, principals, command.show_hand)
            case "watch":
                work = self._watch(command.watch)
            case "unwatch":
                work = self._unwatch(command.unwatch.table_id)
            case "show_token":
                return self._conclude_later(call, command.show_token.request_id, pb.Receipt())
            case _:
                raise Refused(CallReason.BAD_FIELD, "the command is empty or unknown")
        return self._start(call, _request_id(command), work)

    async def _watch(self, request: pb.WatchRequest) -> pb.Receipt:
        live = await watching.watch(self._writer, self, request)
        if request.table_id not in self._watching and len(self._watching) >= MAX_WATCHES:
            live.subscribers.leave(self)
            raise Refused(DealerReason.TOO_MANY, f"{MAX_WATCHES} tables a stream")
        self._watching[request.table_id] = live
        return pb.Receipt(version=live.table.version)

    async def _unwatch(self, table_id: str) -> pb.Receipt:
        if live := self._watching.pop(table_id, None):
            live.subscribers.leave(self)
        return pb.Receipt()

    def _check_room(self) -> None:
        if len(self._unanswered) >= MAX_UNANSWERED:
            raise Refused(CallReason.OVERLOADED, f"{MAX_UNANSWERED} commands are unanswered")

    def _start(self, call: Call, request_id: str, work: Coroutine[Any, Any, pb.Receipt]) -> None:
        task = asyncio.create_task(self._finish(call, request_id, work))
        self._unanswered.add(task)
        task.add_done_callback(self._unanswered.discard)
        # Close the coroutine, which never runs if the task is cancelled before it starts.
        task.add_done_callback(lambda _: work.close())

    async def _finish(
        self, call: Call, request_id: str, work: Coroutine[Any, Any, pb.Receipt]
    ) -> None:
        try:
            with call.running():
                self._conclude_later(call, request_id, await work)
        except Refused as refused:
            self._conclude_later(call, request_id, refused)
        except psycopg.OperationalError:
            away = Refused(CallReason.NOT_READY, "the database is out of reach")
            self._conclude_later(call, request_id, away)
        except Exception as error:
            self._fail(error)

    def _conclude_later(self, call: Call, request_id: str, outcome: pb.Receipt | Refused) -> None:
        self._writer.commits.after_commit(self._conclude, (call, request_id, outcome))

    def _conclude(self, concluded: tuple[Call, str, pb.Receipt | Refused]) -> None:
        call, request_id, outcome = concluded
        if isinstance(outcome, Refused):
            self._calls.end(call, outcome)
            self._refuse(request_id, outcome)
        else:
            self._calls.end(call)
            self._answer([(request_id[:MAX_ID_CHARS], outcome.version, outcome.sitting, "")])

    def _answer_actions(self, turn: tuple[list[PlayedAction], float]) -> None:
        played, received = turn
        self._answer(played)
        self._calls.time_actions(played, received)

    def _answer(self, answers: Sequence[PlayedAction]) -> None:
        add = self._unsent_answers().answers.add
        for answer in answers:
            added = add()
            added.request_id, added.version, added.sitting, _ = answer
        self._count_unsent(_ANSWER_BYTES * len(answers))

    def _refuse(self, request_id: str, refused: Refused) -> None:
        REFUSALS.labels("DealerService/Play", refused.reason).inc()
        self._unsent_answers().answers.add(request_id=request_id, refusal=refusal_of(refused))
        self._count_unsent(_ANSWER_BYTES + len(request_id))

    def _count_unsent(self, size: int) -> None:
        self._unsent_bytes += size
        self._output_ready.set()
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            allowed = MAX_UNSENT_BYTES + MAX_UNSENT_BYTES_PER_WATCH * len(self._watching)
            if self._unsent_bytes > allowed:
                metrics.SLOW_TERMINALS.inc()
                self._fail(Refused(DealerReason.TOO_SLOW))

    def _fail(self, failure: Exception) -> None:
        """Ends the stream. It frees everything now, since a write may be stuck for a long time."""
        self._failure = self._failure or failure
        self._close()
        self._output_ready.set()

    def _close(self) -> None:
        self._writer.on_end.pop(self._fail, None)
        if self._heartbeat:
            self._heartbeat.stop()
            # It refers back to the stream, and an old cycle waits very long to be collected.
            self._heartbeat = None
        for task in self._unanswered:
            task.cancel()
        self._calls.end_all(self._failure)
        for live in self._watching.values():
            live.subscribers.leave(self)
        self._watching.clear()
        self._updates.clear()
        self._answers, self._unsent_bytes = None, 0


def _request_id(command: pb.Command) -> str:
    name = command.WhichOneof("command")
    return str(getattr(command, name).request_id) if name else ""
