"""The JetStream stream of table events, and publishing to it with proof.

JetStream acknowledges before it syncs, so an acknowledgement can turn out false. But a stream loses
either its end or everything. So an outlet keeps a witness, the newest message that it knows to be
stored: while the witness is there, so is all that came before.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from nats.aio.msg import Msg
from nats.js.api import RawStreamMsg, StreamConfig
from nats.js.errors import NotFoundError

from croupier.bus.connection import BatchClient, bus_errors, connect
from croupier.bus.outlet import BusError, Message, Outlet
from croupier.bus.subjects import ID_HEADER, MARKER_PREFIX, STREAM, TABLE_PREFIX

# Long enough to cover a failover. The server keeps every id of the window in memory.
ID_WINDOW_SECONDS = 30

# About a millisecond of work, after which other tasks get their turn.
_MESSAGES_A_TURN = 1_000


class NatsBus:
    def __init__(self, url: str, replicas: int = 1, retention_days: int = 7) -> None:
        self.retention_ms = retention_days * 86_400_000
        self._url = url
        self._config = StreamConfig(
            name=STREAM,
            subjects=[f"{TABLE_PREFIX}.>", f"{MARKER_PREFIX}.>"],
            max_age=self.retention_ms / 1000,
            duplicate_window=ID_WINDOW_SECONDS,
            num_replicas=replicas,
            # A hole in the middle is the one loss that no witness shows.
            deny_delete=True,
            deny_purge=True,
        )

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Outlet]:
        async with connect(self._url) as client:
            outlet = _NatsOutlet(client)
            async with bus_errors():
                await self._set_up_stream(client)
                await outlet.listen_for_acks()
            yield outlet

    async def reset(self) -> None:
        """Deletes the stream. The relays make it again and refill it from the journal."""
        async with connect(self._url) as client, bus_errors():
            with suppress(NotFoundError):
                await client.jsm().delete_stream(STREAM)

    async def _set_up_stream(self, client: BatchClient) -> None:
        streams, wanted = client.jsm(), self._config
        try:
            found = (await streams.stream_info(STREAM)).config
        except NotFoundError:
            await streams.add_stream(wanted)
            return
        if (found.max_age, found.num_replicas) != (wanted.max_age, wanted.num_replicas):
            await streams.update_stream(
                found.evolve(max_age=wanted.max_age, num_replicas=wanted.num_replicas)
            )


class _Stored(NamedTuple):
    sequence: int
    id: str


class _NatsOutlet:
    def __init__(self, client: BatchClient) -> None:
        self._client = client
        self._streams = client.jsm()
        self._inbox = client.new_inbox()
        self._witness = _Stored(0, "")
        self._acks: list[bytes] = []
        self._acks_due = 0
        self._all_acked = asyncio.Event()

    async def listen_for_acks(self) -> None:
        await self._client.subscribe(self._inbox, cb=self._on_ack)

    async def last(self, subject: str) -> bytes | None:
        async with bus_errors():
            try:
                found = await self._streams.get_last_msg(STREAM, subject)
            except NotFoundError:
                await self._question_witness()
                return None
            await self._replace_witness(_stored(found))
            return found.data

    async def publish(self, messages: Sequence[Message], alone: bool) -> None:
        async with bus_errors():
            # After a loss these must wait for the refill, or they would be out of order.
            await self._question_witness()
            newest = await self._publish_counting(messages) if alone else None
            await self._replace_witness(newest or await self._publish_acking_each(messages))

    async def check(self) -> None:
        async with bus_errors():
            await self._question_witness()

    async def _publish_counting(self, messages: Sequence[Message]) -> _Stored | None:
        """With one publisher, a stream that grew by as many as were sent has stored them all."""
        await self._send(messages[:-1], reply="")
        newest = await self._publish_acking_each(messages[-1:])
        return newest if newest.sequence == self._witness.sequence + len(messages) else None

    async def _publish_acking_each(self, messages: Sequence[Message]) -> _Stored:
        self._acks, self._acks_due = [], len(messages)
        self._all_acked.clear()
        await self._send(messages, reply=self._inbox)
        async with bus_errors():
            await self._all_acked.wait()
        if not all(self._acks):
            raise BusError("No stream took the messages")
        acks = json.loads(b"[%b]" % b",".join(self._acks))
        if refusal := next((ack["error"] for ack in acks if "error" in ack), None):
            raise BusError(f"The stream refused a message: {refusal['description']}")
        sequences = [ack["seq"] for ack in acks]
        newest = max(sequences)
        return _Stored(newest, messages[sequences.index(newest)][1])

    async def _send(self, messages: Sequence[Message], reply: str) -> None:
        for start in range(0, len(messages), _MESSAGES_A_TURN):
            await self._client.publish_all(messages[start : start + _MESSAGES_A_TURN], reply)
            await asyncio.sleep(0)

    async def _on_ack(self, ack: Msg) -> None:
        self._acks.append(ack.data)
        if len(self._acks) == self._acks_due:
            self._all_acked.set()

    async def _replace_witness(self, stored: _Stored) -> None:
        await self._question_witness()
        self._witness = max(self._witness, stored)

    async def _question_witness(self) -> None:
        if not self._witness.sequence:
            return
        with suppress(NotFoundError):
            if (
                _stored(await self._streams.get_msg(STREAM, self._witness.sequence))
                == self._witness
            ):
                return
        raise BusError("The stream has lost messages")


def _stored(message: RawStreamMsg) -> _Stored:
    return _Stored(message.seq or 0, (message.headers or {}).get(ID_HEADER, ""))
