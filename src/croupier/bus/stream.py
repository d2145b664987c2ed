"""The JetStream stream of table events, and a publisher that notices when it loses any.

JetStream acknowledges before it syncs, so an acknowledgement can turn out false. A publisher keeps
a high-water mark, the newest message that it knows to be stored. If that is gone, the stream has
lost its end. For the start and the middle it inspects the stream now and then. A hole cannot be
filled in order, so it deletes a stream that has one.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import structlog
from nats.aio.msg import Msg
from nats.js.api import StreamConfig
from nats.js.errors import NotFoundError
from prometheus_client import Counter

from croupier.bus.connection import BatchClient, bus_errors, connect
from croupier.bus.losses import Inspector, stored_ms
from croupier.bus.publisher import BusError, BusFull, Message, Publisher
from croupier.bus.replicas import ReplicaCheck, Stored
from croupier.bus.subjects import EVENT_SUBJECTS, MARKER_PREFIX, STREAM
from croupier.durations import DAY_MS

# Long enough to cover a failover. The server keeps every id of the window in memory.
ID_WINDOW_SECONDS = 30
# Well under `losses.MAX_PAUSE_MS`.
INSPECT_SECONDS = 30.0

# The free space that an account must have, which is more than any event takes.
_ACCOUNT_ROOM_BYTES = 64 << 10
# About a millisecond of work, after which other tasks get their turn.
_MESSAGES_A_TURN = 1_000

REPAIRS = Counter("croupier_relay_repairs", "Damaged streams that were deleted to be refilled")

logger = structlog.get_logger()


class NatsBus:
    def __init__(self, url: str, replicas: int = 1, retention_days: int = 7) -> None:
        self.retention_ms = retention_days * DAY_MS
        self._url = url
        self._replicas = ReplicaCheck()
        self._config = StreamConfig(
            name=STREAM,
            subjects=[*EVENT_SUBJECTS, f"{MARKER_PREFIX}.>"],
            max_age=self.retention_ms / 1000,
            duplicate_window=ID_WINDOW_SECONDS,
            num_replicas=replicas,
            # Forbid deleting messages, since any hole costs a refill of the whole stream.
            deny_delete=True,
            deny_purge=True,
        )

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Publisher]:
        async with connect(self._url) as client:
            publisher = _NatsPublisher(client, self._replicas)
            async with bus_errors():
                await self._set_up_stream(client)
                await publisher.listen_for_acks()
            # A full stream can still say how far each log has come.
            with suppress(BusFull):
                await publisher.check()
            try:
                yield publisher
            finally:
                publisher.note_sample()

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
        updated = found.evolve(
            subjects=wanted.subjects, max_age=wanted.max_age, num_replicas=wanted.num_replicas
        )
        if updated != found:
            await streams.update_stream(updated)


class _NatsPublisher:
    def __init__(self, client: BatchClient, replicas: ReplicaCheck) -> None:
        self._client, self._replicas = client, replicas
        self._streams = client.jsm()
        self._inbox = client.new_inbox()
        self._high_water_mark = Stored(0, "")
        self._inspector = Inspector(self._streams)
        self._inspected_at: float | None = None
        self._server_ms = 0
        self._probe_bytes = 0
        self._acks: list[bytes] = []
        self._acks_due = 0
        self._all_acked = asyncio.Event()

    async def listen_for_acks(self) -> None:
        await self._client.subscribe(self._inbox, cb=self._on_ack)

    async def now_ms(self) -> int:
        await self.check()
        return self._server_ms

    async def last(self, subject: str) -> bytes | None:
        async with bus_errors():
            try:
                found = await self._streams.get_last_msg(STREAM, subject)
            except NotFoundError:
                await self._check_high_water_mark()
                return None
            await self._raise_high_water_mark(Stored.of(found))
            return found.data

    async def publish(
        self, messages: Sequence[Message], alone: bool, traces: Mapping[str, str] = {}
    ) -> None:
        # Check first: after a loss these must wait for the refill, or they would be out of order.
        await self.check()
        try:
            async with bus_errors():
                newest = await self._publish_counting(messages, traces) if alone else None
                await self._raise_high_water_mark(
                    newest or await self._publish_acking_each(messages, traces)
                )
        except BusFull:
            # Subscribers hear even what the stream refuses, so only a probe may try it again.
            self._inspected_at = None
            self._probe_bytes = max(len(subject) + len(body) for subject, _, body in messages)
            raise

    async def check(self) -> None:
        async with bus_errors():
            await self._check_high_water_mark()
        # The wall clock, so that a probe also follows a suspended machine or a jump of its clock.
        now = time.time()
        if self._inspected_at is None or abs(now - self._inspected_at) >= INSPECT_SECONDS:
            await self._store_probe()
            async with bus_errors():
                loss = await self._inspector.find_loss(self._server_ms)
                if loss := loss or await self._replicas.find_drift(self._streams):
                    await self._delete_damaged(loss)
            self.note_sample()
            self._inspected_at, self._probe_bytes = now, 0

    def note_sample(self) -> None:
        """Keeps the newest message, to look for once the stream has another leader."""
        self._replicas.note(self._high_water_mark)

    async def _store_probe(self) -> None:
        """Stores a probe, which shows that the stream has room and what time the server has."""
        async with bus_errors():
            # At an account's limit, NATS 2.9 leaves a hole for each message that it refuses.
            account = await self._streams.account_info()
            if 0 < account.limits.max_storage < account.storage + _ACCOUNT_ROOM_BYTES:
                raise BusFull("The NATS account has used up its storage")
            probe = await self._inspector.probe(self._probe_bytes)
            stored = await self._publish_acking_each([probe], {})
            await self._raise_high_water_mark(stored)
            self._server_ms = stored_ms(await self._streams.get_msg(STREAM, stored.sequence))

    async def _delete_damaged(self, loss: str) -> NoReturn:
        """Deletes the stream. Each dealer then misses its high-water mark, and refills its logs."""
        await self._streams.delete_stream(STREAM)
        REPAIRS.inc()
        logger.warning("damaged stream deleted, to be refilled", damage=loss)
        raise BusError(f"The stream was damaged: {loss}")

    async def _publish_counting(
        self, messages: Sequence[Message], traces: Mapping[str, str]
    ) -> Stored | None:
        """Publishes with an acknowledgement of only the last message. None if that proves nothing.

        With one publisher, a stream that grew by as many as were sent has stored them all.
        """
        await self._send(messages[:-1], traces, reply="")
        newest = await self._publish_acking_each(messages[-1:], traces)
        return newest if newest.sequence == self._high_water_mark.sequence + len(messages) else None

    async def _publish_acking_each(
        self, messages: Sequence[Message], traces: Mapping[str, str]
    ) -> Stored:
        self._acks, self._acks_due = [], len(messages)
        self._all_acked.clear()
        await self._send(messages, traces, reply=self._inbox)
        async with bus_errors():
            await self._all_acked.wait()
        if not all(self._acks):
            raise BusError("No stream took the messages")
        acks = json.loads(b"[%b]" % b",".join(self._acks))
        if refusal := next((ack["error"] for ack in acks if "error" in ack), None):
            # NATS 2.9 does this to a stream that is made while the last one is being deleted.
            if "no such file" in refusal["description"]:
                await self._delete_damaged("its files are gone")
            raise BusFull(f"The stream refused a message: {refusal['description']}")
        sequences = [ack["seq"] for ack in acks]
        newest = max(sequences)
        return Stored(newest, messages[sequences.index(newest)][1])

    async def _send(
        self, messages: Sequence[Message], traces: Mapping[str, str], reply: str
    ) -> None:
        for start in range(0, len(messages), _MESSAGES_A_TURN):
            await self._client.publish_all(
                messages[start : start + _MESSAGES_A_TURN], traces, reply
            )
            await asyncio.sleep(0)

    async def _on_ack(self, ack: Msg) -> None:
        self._acks.append(ack.data)
        if len(self._acks) == self._acks_due:
            self._all_acked.set()

    async def _raise_high_water_mark(self, stored: Stored) -> None:
        await self._check_high_water_mark()
        self._high_water_mark = max(self._high_water_mark, stored)

    async def _check_high_water_mark(self) -> None:
        mark = self._high_water_mark
        if mark.sequence and not await mark.is_held(self._streams):
            raise BusError("The stream has lost messages")
