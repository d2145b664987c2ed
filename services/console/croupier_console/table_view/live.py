"""A table followed live for one member of staff, and drawn again whenever it changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from croupier.client.dealers import Dealers
from croupier.client.tables import Tables
from croupier.client.transport.play_stream import SILENT_AFTER_S
from croupier.runtime.cancellation import within
from croupier.v1.dealer_pb2 import WatchRequest
from croupier_console.table_view.nicknames import fetch_nicknames, follow_nicknames
from croupier_console.table_view.state import EVENTS_BACK, REDRAW_S, TableViewState
from croupier_console.tasks import first_of
from croupier_console.web.sse import LivePage


async def fetch_table_state(dealers: Dealers, table_id: str) -> TableViewState:
    state = TableViewState()
    state.apply(await Tables(dealers).get(table_id))
    await fetch_nicknames(dealers, table_id, state)
    return state


async def follow_table(
    dealers: Dealers,
    table_id: str,
    draw: Callable[[TableViewState], Awaitable[str]],
    page: LivePage,
    *,
    at_least_s: float | None = None,
) -> None:
    """Redraws the page on each change, until the dealer ends the watch or goes silent.

    With `at_least_s`, it is also redrawn after that long without a change.
    """
    # This call also finds the table's dealer, which `channel_for` then knows.
    version = (await Tables(dealers).get(table_id)).version
    request = WatchRequest(
        table_id=table_id,
        after_version=max(0, version - EVENTS_BACK),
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
            while response := await within(anext(responses, None), SILENT_AFTER_S):
                if response.update.HasField("ended"):
                    return
                if response.HasField("update"):
                    state.apply(response.update)
                    changed.set()
                else:
                    await page.heartbeat()

    async def redraw() -> None:
        await changed.wait()
        while True:
            changed.clear()
            await page.show(await draw(state))
            await asyncio.sleep(REDRAW_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(at_least_s):
                    await changed.wait()

    def on_renaming() -> None:
        if state.update.version:
            changed.set()

    with suppress(TimeoutError):
        await first_of(listen(), redraw(), follow_nicknames(dealers, table_id, state, on_renaming))
