"""Finds what a stream has lost from its start or its middle.

Messages leave the stream only from its start, by expiry. So a gap in its sequences is a loss, and
so is a start that went too early. To tell that, each dealer stores a probe before it publishes
after a pause. Then every message either closely follows the one before it, or is a probe that says
when that one was stored. All these times are the server's, so a dealer's wrong clock plays no part.
"""

import asyncio
import secrets

from nats.js.api import RawStreamMsg, StreamState
from nats.js.errors import NotFoundError
from nats.js.manager import JetStreamManager

from croupier.bus.publisher import Message
from croupier.bus.subjects import PROBE, STREAM
from croupier.plurals import counted

# The most time between a message that is no probe and the one before it, with room to spare.
MAX_PAUSE_MS = 120_000

# Each inspection reads this many messages, a stride apart, since the server finds a damaged file
# only when it reads from it. A file holds many strides.
_READS = 50
_MAX_STRIDE = 1_000


class Inspector:
    def __init__(self, streams: JetStreamManager) -> None:
        self._streams = streams
        # Reading goes from the newest message to the oldest, and each pass takes other messages.
        self._next_sequence = 0
        self._passes = 0

    async def probe(self, size: int) -> Message:
        """The probe to store next, padded to at least that size."""
        state = (await self._streams.stream_info(STREAM)).state
        newest = await self._read(state.last_seq) if state.messages else None
        body = (stored_ms(newest) if newest else 0).to_bytes(8, "big")
        return PROBE, f"probe:{secrets.token_hex(12)}", body.ljust(size, b"\0")

    async def find_loss(self, now_ms: int) -> str:
        """Says what is missing, if anything is. `now_ms` is the server's time."""
        before = await self._streams.stream_info(STREAM)
        if not before.state.messages:
            return ""
        # Count before reading any message: NATS 2.9 can crash if one dealer reads while another
        # deletes the stream.
        if missing := before.state.last_seq - before.state.first_seq + 1 - before.state.messages:
            return f"{counted(missing, 'message is', 'messages are')} missing from its middle"
        unreadable = await self._read_some(before.state)
        first = await self._read(before.state.first_seq)
        info = await self._streams.stream_info(STREAM)
        if info.created != before.created:
            # Another dealer has replaced the stream meanwhile.
            return ""
        if unreadable >= max(info.state.first_seq, 1):
            return f"message {unreadable} cannot be read"
        retention_ms = round((info.config.max_age or 0) * 1000)
        return loss_at_start(first, now_ms, retention_ms) if first else ""

    async def _read_some(self, state: StreamState) -> int:
        """The newest of the next few sequences whose message cannot be read, or 0."""
        stride = min(_MAX_STRIDE, state.messages // _READS + 1)
        if self._next_sequence < state.first_seq:
            self._next_sequence = state.last_seq - self._passes % stride
            self._passes += 1
        sequences = range(self._next_sequence, state.first_seq - 1, -stride)[:_READS]
        self._next_sequence -= stride * _READS
        found = await asyncio.gather(*map(self._read, sequences))
        return next((n for n, message in zip(sequences, found, strict=True) if not message), 0)

    async def _read(self, sequence: int) -> RawStreamMsg | None:
        try:
            return await self._streams.get_msg(STREAM, sequence)
        except NotFoundError:
            return None


def loss_at_start(first: RawStreamMsg, now_ms: int, retention_ms: int) -> str:
    """Says what is missing before the stream's oldest message, if anything is."""
    if stored_ms(first) > now_ms + MAX_PAUSE_MS:
        # The fast clock made earlier events look expired, and keeps these from expiring.
        return "it was filled while the server's clock was ahead"
    is_probe = first.subject == PROBE
    previous_ms = int.from_bytes((first.data or b"")[:8], "big") if is_probe else stored_ms(first)
    if first.seq != 1 and previous_ms - MAX_PAUSE_MS > now_ms - retention_ms:
        return f"the messages before {first.seq} are gone, though they had not expired"
    return ""


def stored_ms(message: RawStreamMsg) -> int:
    return round(message.time.timestamp() * 1000) if message.time else 0
