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
        channel: DealerChannel,
        on_silence: Callable[["PlayStream", bool], None],
    ) -> None:
        """`on_silence` is called when the dealer goes silent, and when it is heard again."""
        self.channel = channel
        self._dealers, self._on_silence = dealers, on_silence
        self._outbox: list[Command] = []
        self._has_commands = asyncio.Event()
        self._silent_s = 0
        self._gave_up = False

    def send(self, command: Command) -> None:
        """Queues a command for the next frame, which takes all that are ready by then."""
        if not self._outbox:
            self._has_commands.set()
        self._outbox.append(command)

    async def run(self, on_frame: Callable[["PlayStream", PlayResponse], None]) -> Exception:
        """Opens the stream, and passes each frame on until it is lost. Returns why it was lost.

        Raises `Refused` if opening another stream cannot help.
        """
        await asyncio.sleep(self.channel.avoided_s)
        token = self._dealers.bearer.token
        stream = self.channel.dealer.Play(metadata=bearer(token))
        tasks = [asyncio.create_task(job(stream)) for job in (self._write, self._watch_for_silence)]
        loss: Exception = Unanswered(f"{self.channel.address} ended the stream")
        try:
            async for frame in stream:
                if self._silent_s >= SILENT_AFTER_S:
                    self._on_silence(self, False)
                self._silent_s = self.channel.failures = 0
                on_frame(self, frame)
        except grpc.aio.AioRpcError as error:
            loss = self.channel.connection.failure(error)
        except asyncio.CancelledError:
            if not self._gave_up:
                raise
            loss = Unanswered(f"{self.channel.address} has gone silent")
        finally:
            stream.cancel()
            for task in tasks:
                task.cancel()
        renewed = token != self._dealers.bearer.token
        if isinstance(loss, Refused) and loss.code in _FINAL and not renewed:
            raise loss
        self._dealers.note_failure(self.channel, frozen=self._gave_up)
        return loss

    async def _write(self, stream: "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]") -> None:
        try:
            await stream.write(PlayRequest(heartbeats=True))
            while await self._has_commands.wait():
                self._has_commands.clear()
                ready, self._outbox = self._outbox, []
                for at in range(0, len(ready), _COMMANDS_PER_FRAME):
                    await stream.write(PlayRequest(commands=ready[at : at + _COMMANDS_PER_FRAME]))
        except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
            return  # The stream is over, and its reader learns why.

    async def _watch_for_silence(
        self, stream: "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]"
    ) -> None:
        """Cancels the stream if the dealer goes silent and there is another dealer to try.

        An only dealer is waited for, since reconnecting would add to its load. Silence is counted
        in ticks and not by the clock, so that a stall of this process is not blamed on the dealer.
        """
        while self._silent_s < SILENT_AFTER_S or not self._dealers.are_several:
            await asyncio.sleep(_TICK_S)
            self._silent_s += 1
            if self._silent_s == SILENT_AFTER_S:
                self._on_silence(self, True)
        self._gave_up = True
        stream.cancel()
