"""One Play stream to one dealer, from its opening to its loss."""

import asyncio
from collections.abc import Callable

import grpc

from croupier.client.connection import Unanswered
from croupier.client.dealers import DealerChannel, Dealers
from croupier.refusals import Refused, Status
from croupier.v1.dealer_pb2 import Command, PlayRequest, PlayResponse
from croupier.wire import bearer

# The dealer sends something every 3 seconds, so this allows for a late heartbeat.
SILENT_AFTER_S = 6
_TICK_S = 1.0
# A frame stays under the size limit even if each command carries the longest token.
_COMMANDS_PER_FRAME = 400
_FINAL = (Status.UNAUTHENTICATED, Status.PERMISSION_DENIED, Status.INVALID_ARGUMENT)


class PlayStream:
    def __init__(
        self,
        dealers: Dealers,
        line: DealerChannel,
        on_silence: Callable[["PlayStream", bool], None],
    ) -> None:
        """`on_silence` is told when the dealer goes silent, and when it is heard again."""
        self.line = line
        self._dealers, self._on_silence = dealers, on_silence
        self._outbox: list[Command] = []
        self._has_mail = asyncio.Event()
        self._silent_s = 0
        self._gave_up = False

    def send(self, command: Command) -> None:
        """It goes in the next frame, with whatever else is ready by then."""
        if not self._outbox:
            self._has_mail.set()
        self._outbox.append(command)

    async def carry(self, on_frame: Callable[["PlayStream", PlayResponse], None]) -> Exception:
        """Returns why the stream was lost. Raises `Refused` if opening another cannot help."""
        await asyncio.sleep(self.line.shunned_s)
        token = self._dealers.bearer.token
        stream = self.line.dealer.Play(metadata=bearer(token))
        chores = [asyncio.create_task(job(stream)) for job in (self._write, self._listen_for_life)]
        loss: Exception = Unanswered(f"{self.line.address} ended the stream")
        try:
            async for frame in stream:
                if self._silent_s >= SILENT_AFTER_S:
                    self._on_silence(self, False)
                self._silent_s = self.line.failures = 0
                on_frame(self, frame)
        except grpc.aio.AioRpcError as error:
            loss = self.line.connection.failure(error)
        except asyncio.CancelledError:
            if not self._gave_up:
                raise
            loss = Unanswered(f"{self.line.address} has gone silent")
        finally:
            stream.cancel()
            for chore in chores:
                chore.cancel()
        renewed = token != self._dealers.bearer.token
        if isinstance(loss, Refused) and loss.code in _FINAL and not renewed:
            raise loss
        self._dealers.note_failure(self.line, frozen=self._gave_up)
        return loss

    async def _write(self, stream: "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]") -> None:
        try:
            await stream.write(PlayRequest(heartbeats=True))
            while await self._has_mail.wait():
                self._has_mail.clear()
                ready, self._outbox = self._outbox, []
                for at in range(0, len(ready), _COMMANDS_PER_FRAME):
                    await stream.write(PlayRequest(commands=ready[at : at + _COMMANDS_PER_FRAME]))
        except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
            return  # The stream is over, and its reader learns why.

    async def _listen_for_life(
        self, stream: "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]"
    ) -> None:
        """Gives a silent dealer up if there is another. Asking the only one again would load it.

        Counting wake-ups, not time, keeps a stall of this process from being blamed on the dealer.
        """
        while self._silent_s < SILENT_AFTER_S or not self._dealers.are_several:
            await asyncio.sleep(_TICK_S)
            self._silent_s += 1
            if self._silent_s == SILENT_AFTER_S:
                self._on_silence(self, True)
        self._gave_up = True
        stream.cancel()
