"""Hearing events as they are published. What is published during an outage is missed."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple, NoReturn

from nats.aio.msg import Msg

from croupier import tracing
from croupier.bus.connection import RETRY_SECONDS, BusOutage, bus_errors, connect
from croupier.bus.publisher import BusError
from croupier.bus.subjects import (
    ANY,
    ID_HEADER,
    jackpot_subject,
    stream_and_kind,
    table_filter,
    tournament_filter,
)
from croupier.v1.jackpot_pb2 import JackpotMeter

_MAX_UNREAD = 10_000


class Published(NamedTuple):
    # Or "<tournament id>_event", and the body is then a `TournamentEvent`, not a `TableEvent`.
    table_id: str
    kind: str
    log: str
    position: int
    body: bytes
    # Set if the event belongs to a sampled trace, which a listener may continue.
    traceparent: str = ""


async def wake_on(url: str, kinds: Collection[str], woken: asyncio.Event) -> NoReturn:
    """Sets `woken` at each event of these kinds, and on connecting, for those that were missed."""

    async def wake(_: Msg) -> None:
        woken.set()

    subjects = [each(ANY, kind) for each in (table_filter, tournament_filter) for kind in kinds]
    await _listen(url, subjects, wake, woken.set)


async def watch(
    url: str,
    on_event: Callable[[Published], None],
    table_id: str = ANY,
    kinds: Collection[str] = (ANY,),
    on_connect: Callable[[], None] = lambda: None,
) -> NoReturn:
    """Calls `on_event` with each event of one table, or else of all cash tables, for ever.

    Events may repeat: skip a position that is not past the last one seen of its log.
    """
    await _deliver(url, [table_filter(table_id, kind) for kind in kinds], on_event, on_connect)


async def watch_tournaments(
    url: str,
    on_event: Callable[[Published], None],
    tournament_id: str = ANY,
    kinds: Collection[str] = (ANY,),
    on_connect: Callable[[], None] = lambda: None,
) -> NoReturn:
    """As `watch`, for tournaments' own events and those of their tables, where chips are played."""
    subjects = [tournament_filter(tournament_id, kind) for kind in kinds]
    await _deliver(url, subjects, on_event, on_connect)


async def watch_meters(
    url: str,
    on_meter: Callable[[JackpotMeter], None],
    jackpot_id: str = ANY,
    on_connect: Callable[[], None] = lambda: None,
) -> NoReturn:
    """Calls `on_meter` whenever a jackpot changes, and every five seconds when it does not."""

    async def deliver(message: Msg) -> None:
        on_meter(JackpotMeter.FromString(message.data))

    await _listen(url, [jackpot_subject(jackpot_id, "meter")], deliver, on_connect)


async def _deliver(
    url: str,
    subjects: list[str],
    on_event: Callable[[Published], None],
    on_connect: Callable[[], None],
) -> NoReturn:
    async def deliver(message: Msg) -> None:
        table, kind = stream_and_kind(message.subject)
        headers = message.headers or {}
        log, _colon, position = headers[ID_HEADER].partition(":")
        traceparent = headers.get(tracing.HEADER, "")
        on_event(Published(table, kind, log, int(position), message.data, traceparent))

    await _listen(url, subjects, deliver, on_connect)


async def _listen(
    url: str,
    subjects: list[str],
    on_message: Callable[[Msg], Awaitable[None]],
    on_connect: Callable[[], None],
) -> NoReturn:
    outage = BusOutage("listener")
    while True:
        try:
            async with connect(url) as client:
                async with bus_errors():
                    for subject in subjects:
                        await client.subscribe(
                            subject, cb=on_message, pending_msgs_limit=_MAX_UNREAD
                        )
                    # Flush twice, since the first ping overtakes a subscription that nats-py has
                    # yet to send.
                    await client.flush()
                    await client.flush()
                outage.end()
                on_connect()
                # Poll, since nats-py skips its own callback when closing fails.
                while client.is_connected:
                    await asyncio.sleep(RETRY_SECONDS)
                raise BusError("The connection to NATS closed")
        except BusError as error:
            await outage.wait_to_retry(error)
