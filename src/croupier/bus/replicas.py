"""Finds that the replicas of a clustered stream have drifted apart.

After a partition, the nodes of NATS 2.9 can hold different messages under the same sequences. One
that then catches up by sequence skips some, and has no gap to show for it. Only the leader can be
read, so samples of what earlier leaders stored are compared with what each new leader holds.
"""

import asyncio
from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from nats.js.api import RawStreamMsg
from nats.js.errors import NotFoundError
from nats.js.manager import JetStreamManager

from croupier.bus.subjects import ID_HEADER, STREAM

# About four hours of inspections.
_MOST_SAMPLES = 500


class Stored(NamedTuple):
    sequence: int
    id: str

    @classmethod
    def of(cls, message: RawStreamMsg) -> "Stored":
        return cls(message.seq or 0, (message.headers or {}).get(ID_HEADER, ""))

    async def is_held(self, streams: JetStreamManager) -> bool:
        with suppress(NotFoundError):
            return Stored.of(await streams.get_msg(STREAM, self.sequence)) == self
        return False


class ReplicaCheck:
    """It outlasts connections, since a change of leader often ends one."""

    def __init__(self) -> None:
        self._samples: deque[Stored] = deque(maxlen=_MOST_SAMPLES)
        self._created: datetime | None = None
        self._leader: str | None = None

    def note(self, stored: Stored) -> None:
        if stored.sequence:
            self._samples.append(stored)

    async def find_drift(self, streams: JetStreamManager) -> str:
        """Says what a new leader lacks, if anything."""
        before = await streams.stream_info(STREAM)
        leader = before.cluster.leader if before.cluster else None
        if before.created != self._created:
            self._samples.clear()
        elif leader != self._leader:
            samples = list(self._samples)
            held = await asyncio.gather(*(each.is_held(streams) for each in samples))
            # Meanwhile messages may have expired, or another dealer may have replaced the stream.
            after = await streams.stream_info(STREAM)
            for each, is_held in zip(samples, held, strict=True):
                is_due = after.created == before.created and each.sequence >= after.state.first_seq
                if is_due and not is_held:
                    return f"its replicas differ at message {each.sequence}"
        self._created, self._leader = before.created, leader
        return ""
