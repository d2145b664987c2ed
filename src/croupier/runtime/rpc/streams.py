"""A service's open streams: counted against their limits, and ended with their token."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from croupier.refusals import CallReason, Refused
from croupier.runtime import limits
from croupier.runtime.metrics import OPEN_STREAMS
from croupier.runtime.security.identity import NOBODY, Caller, Tokens
from croupier.runtime.sweeps import in_slices
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SERVICE

_SWEEP_S = 1.0


class OpenStreams:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._callers: dict[asyncio.Timeout, Caller] = {}
        self._endings: dict[asyncio.Timeout, Refused] = {}
        self._counts = Counter[str]()

    @asynccontextmanager
    async def held_by(self, caller: Caller) -> AsyncIterator[None]:
        """Counts a stream while it runs. If it is ended early, raises the refusal inside it."""
        if self._counts[caller.subject] >= _max_streams(caller):
            raise Refused(CallReason.TOO_MANY_STREAMS, f"the limit is {_max_streams(caller)}")
        if len(self._callers) >= limits.STREAMS_PER_SERVICE:
            raise Refused(CallReason.OVERLOADED, "no more streams can open")
        stream = asyncio.timeout(None)
        self._callers[stream] = caller
        self._counts[caller.subject] += 1
        try:
            async with stream:
                with OPEN_STREAMS.track_inprogress():
                    yield
        except TimeoutError:
            if stream.expired():
                raise self._endings[stream] from None
            raise
        finally:
            del self._callers[stream]
            self._endings.pop(stream, None)
            self._counts[caller.subject] -= 1
            if not self._counts[caller.subject]:
                del self._counts[caller.subject]

    async def watch_tokens(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_S)
            async for streams in in_slices(self._callers):
                self._check_tokens(streams)

    def _check_tokens(self, streams: list[asyncio.Timeout]) -> None:
        for stream in streams:
            try:
                if (caller := self._callers.get(stream, NOBODY)) is not NOBODY:
                    self._tokens.check(caller)
            except Refused as refused:
                self._end(stream, refused)

    def end_all(self) -> None:
        for stream in self._callers:
            self._end(stream, Refused(CallReason.NOT_READY, "it is stopping"))

    def _end(self, stream: asyncio.Timeout, refused: Refused) -> None:
        if stream not in self._endings:
            self._endings[stream] = refused
            stream.reschedule(0)


def _max_streams(caller: Caller) -> int:
    if caller.role == ROLE_SERVICE:
        return limits.STREAMS_PER_SERVICE
    return (
        limits.PLAYER_STREAMS if caller.role == ROLE_PLAYER else limits.STAFF_AND_TERMINAL_STREAMS
    )
