"""A table followed live, and drawn again whenever it changes."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress

from croupier.client.dealers import Dealers
from croupier.client.tables import Tables
from croupier.client.transport.play_stream import SILENT_AFTER_S
from croupier.v1.dealer_pb2 import WatchRequest
from croupier_console.table_view.state import TableViewState
from croupier_console.tasks import first_of
from croupier_console.web.sse import LivePage

# How many past events a watch starts with: enough for the hand in play and a few before it.
_EVENTS_BACK = 300
# The least time between redraws. Bots can play far faster than anyone can look.
_REDRAW_S = 0.12


async def fetch_table_state(dealers: Dealers, table_id: str) -> TableViewState:
    state = TableViewState()
    state.apply(await Tables(dealers).get(table_id))
    return state


async def follow_table(
    dealers: Dealers, table_id: str, draw: Callable[[TableViewState], str], page: LivePage
) -> None:
    """Redraws the page on each change, until the dealer ends the watch or goes silent."""
    # This call also finds the table's dealer, which `channel_for` then knows.
    version = (await Tables(dealers).get(table_id)).version
    request = WatchRequest(
        table_id=table_id,
        after_version=max(0, version - _EVENTS_BACK),
        always_snapshot=True,
        heartbeats=True,
    )
    channel = dealers.channel_for(table_id)
    state, changed = TableViewState(), asyncio.Event()

    async def listen() -> None:
        watch = channel.connection.as_bearer(dealers.bearer.token).stream(
            channel.dealer.Watch, request
        )
        async with aclosing(watch) as responses:
            while response := await asyncio.wait_for(anext(responses, None), SILENT_AFTER_S):
                if response.update.HasField("ended"):
                    return
                if response.HasField("update"):
                    state.apply(response.update)
                    changed.set()
                else:
                    await page.heartbeat()

    async def redraw() -> None:
        while await changed.wait():
            changed.clear()
            await page.show(draw(state))
            await asyncio.sleep(_REDRAW_S)

    with suppress(TimeoutError):
        await first_of(listen(), redraw())
