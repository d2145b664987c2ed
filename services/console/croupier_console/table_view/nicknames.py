"""The nicknames at a table. No event or snapshot holds them, so they are asked for apart."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.tables import Tables
from croupier.refusals import Refused
from croupier.runtime.cancellation import within
from croupier_console.table_view.state import TableViewState

# A table must be drawn in time for the player's turn, even if its nicknames cannot be had.
_PATIENCE_S = 1.0
_ASK_AGAIN_S = 2.0
# A player can change their nickname at any time.
_REFRESH_S = 30.0


async def fetch_nicknames(dealers: Dealers, table_id: str, state: TableViewState) -> bool:
    """Puts the nicknames into the state, and gives whether that worked."""
    with suppress(Refused, Unanswered, TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            sitters = await Tables(dealers).sitters(table_id)
        left = {each.sitting: state.nicknames.get(each.sitting, "") for each in state.just_left}
        state.nicknames = left | {sitting: each.nickname for sitting, each in sitters.items()}
        return True
    return False


async def follow_nicknames(
    dealers: Dealers, table_id: str, state: TableViewState, on_change: Callable[[], None]
) -> None:
    """Keeps the state's nicknames up to date, for as long as it runs."""
    while True:
        state.newcomer.clear()
        before = state.nicknames
        is_fetched = await fetch_nicknames(dealers, table_id, state)
        if state.nicknames != before:
            on_change()
        with suppress(TimeoutError):
            await within(state.newcomer.wait(), _REFRESH_S if is_fetched else _ASK_AGAIN_S)
