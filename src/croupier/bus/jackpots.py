"""Publishing outside the stream. A meter is only worth its latest value, so none is stored."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn

from croupier.bus.connection import BusOutage, bus_errors, connect
from croupier.bus.publisher import BusError


async def keep_publishing(
    url: str,
    next_messages: Callable[[], Awaitable[Sequence[tuple[str, bytes]]]],
    on_connect: Callable[[], None],
) -> NoReturn:
    """Publishes subjects and bodies as they come. Those just before `on_connect` may be lost."""
    outage = BusOutage("meters")
    while True:
        try:
            async with connect(url) as client:
                outage.end()
                on_connect()
                while True:
                    messages = await next_messages()
                    async with bus_errors():
                        for subject, body in messages:
                            await client.publish(subject, body)
                        await client.flush()
        except BusError as error:
            await outage.wait_to_retry(error)
