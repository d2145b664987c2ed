"""A supervisor's order to the whole floor, carried out once at each of this dealer's tables."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from itertools import compress, filterfalse
from typing import Any

from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.journal import table_log
from croupier.refusals import CallReason, Refused
from croupier.tournament_ids import own_stream, tournament_of
from croupier.tournaments import pit
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.pit_pb2 import SetFloorStatusRequest
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_DRAINING, TABLE_STATUS_OPEN
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tournaments.live_tournament import LiveTournament

_LEFT_AS_IT_IS = (
    TableReason.STATUS_UNCHANGED,
    TableReason.TABLE_NOT_OPEN,
    DealerReason.TABLE_QUARANTINED,
    DealerReason.WRONG_DEALER,
    TournamentReason.TOURNAMENT_OVER,
    TournamentReason.TOURNAMENT_QUARANTINED,
)
_CLOSED_PAGE = 500


async def order_floor(
    writer: DealerWriter, key: str, request: SetFloorStatusRequest, private: TablePrivate
) -> list[str]:
    """Gives the ids of the tables that the order changed, now or when it first came."""
    registry = writer.registry
    chains = list(registry.chains.values())
    in_play = sorted(
        filterfalse(
            tournament_of, (each for each in registry.tables if each not in registry.closed)
        )
    )
    done = await writer.requests.logs_ordered(key, request)

    def decide(live: LiveTable) -> list[Fact]:
        if live.chain.log in done:
            raise Refused(TableReason.STATUS_UNCHANGED)
        if live.table.status == TABLE_STATUS_CLOSED and not request.include_closed:
            raise Refused(TableReason.TABLE_NOT_OPEN)
        return [registry.status_change(live, request.status, for_floor=True)]

    async def changes(table_id: str) -> bool:
        find = partial(registry.table, table_id)
        return await _changes(writer, Request(f"{key}\t{table_id}", request, find, decide, private))

    async def changed_among(table_ids: list[str]) -> set[str]:
        return set(compress(table_ids, await asyncio.gather(*map(changes, table_ids))))

    # The tables in play come first, so that a pause never waits for the closed ones.
    changed, logs = await changed_among(in_play), [chain.log for chain in chains]
    await _order_tournaments(writer, key, request, private, done)
    # A resume of the floor opens only what a floor order closed. A retry must name every table
    # that the order changed, however it has closed since.
    async for closed in _closed_tables(writer, logs, by_floor=not done):
        answers = await writer.deps.journal.requests([f"{key}\t{each}" for each in closed], logs)
        changed.update(entry.stream for entry in answers.values())
        if request.include_closed and request.status == TABLE_STATUS_OPEN:
            closed = [each for each in closed if table_log(each) not in done]
            for table_id in closed:
                await registry.fetch(table_id)
            changed |= await changed_among(closed)
    # A table that moved meanwhile may have missed the order, so the caller must send it again.
    if list(registry.chains.values()) != chains:
        raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
    if new := [chain for chain in chains if chain.log not in done]:
        await writer.requests.close_floor_order(key, request, new)
    return sorted(changed)


async def _order_tournaments(
    writer: DealerWriter,
    key: str,
    request: SetFloorStatusRequest,
    private: TablePrivate,
    done: set[str],
) -> None:
    """A tournament plays on through a drain. It cannot cash out, so a close pauses it."""
    if request.status == TABLE_STATUS_DRAINING:
        return
    tournaments, paused = writer.tournaments, request.status != TABLE_STATUS_OPEN

    def decide(live: LiveTournament) -> list[TournamentFact]:
        if live.chain.log in done or (writer.deps.control.shut and not paused):
            raise Refused(TableReason.STATUS_UNCHANGED)
        return [pit.set_paused(live.tournament, paused=paused, for_floor=True)]

    async def order(own_id: str) -> None:
        own_key, find = f"{key}\t{own_stream(own_id)}", partial(tournaments.tournament, own_id)
        await _changes(writer, Request(own_key, request, find, decide, private))

    tournaments.logs()
    # One may start while the order waits for its turn, and so open the next of its series.
    ordered: set[str] = set()
    while own_ids := sorted(tournaments.running.keys() - ordered):
        ordered.update(own_ids)
        await asyncio.gather(*map(order, own_ids))


async def _changes(writer: DealerWriter, order: Request[Any]) -> bool:
    try:
        await writer.requests.once(order)
    except Refused as refused:
        if refused.reason in _LEFT_AS_IT_IS:
            return False
        raise
    return True


async def _closed_tables(
    writer: DealerWriter, logs: list[str], *, by_floor: bool
) -> AsyncIterator[list[str]]:
    """The ids of the closed tables, a page at a time."""
    index, after = writer.registry.closed.index, ""
    while page := list(await index.page(logs, after, _CLOSED_PAGE, by_floor=by_floor)):
        yield page
        after = page[-1]
