"""All that the dealer holds in memory while one database connection lasts.

After a failed or doubtful commit nothing in memory can be trusted, so the whole `DealerWriter` is
dropped and the next one loads the tables again.
"""

import asyncio
from collections.abc import Callable
from itertools import filterfalse

from croupier import tracing
from croupier.journal import Chain, Writer
from croupier.refusals import CallReason, Refused
from croupier.tournament_ids import is_own_stream
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.engine.idempotency import IdempotentCommands
from croupier_dealer.outbound.buy_ins import BuyIns
from croupier_dealer.outbound.meters import keep_meters
from croupier_dealer.outbound.showdowns import Showdowns
from croupier_dealer.storage.closed_index import ClosedIndex
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.storage.traced_commit import TracedGroupCommit
from croupier_dealer.tables.attendance import Attendance
from croupier_dealer.tables.closed_tables import ClosedTables
from croupier_dealer.tables.live_table import TableContext
from croupier_dealer.tables.registry import TableRegistry
from croupier_dealer.tables.seat_calls import SeatCalls
from croupier_dealer.tournaments.recovery import last_played_ms
from croupier_dealer.tournaments.registry import TournamentRegistry


class DealerWriter:
    def __init__(self, deps: Dependencies, journal_writer: Writer) -> None:
        self.deps, self.journal_writer = deps, journal_writer
        self.commits = (
            TracedGroupCommit(journal_writer, deps.relay.offer, deps.relay.traces.keep)
            if tracing.tracer
            else GroupCommit(journal_writer, deps.relay.offer)
        )
        self.requests = IdempotentCommands(deps, self.commits)
        self.buy_ins = BuyIns(deps, self.commits)
        self._showdowns = Showdowns(deps, self.commits)
        closed = ClosedTables(ClosedIndex(deps.journal, self.commits))
        self._meters: dict[str, bytes] = {}
        context = TableContext(
            deps,
            self.commits,
            self._showdowns.ask,
            closed,
            lambda live, end: self.tournaments.hand_ended(live, end),
            lambda table, error: self.tournaments.table_failed(table, error),
            self._meters,
        )
        self.registry = TableRegistry(context, journal_writer.name, self.buy_ins.ask)
        self.tournaments: TournamentRegistry = TournamentRegistry(
            deps, self.commits, self.registry, self.buy_ins.ask_for_tournament
        )
        self.attendance = Attendance(self.registry.tables)
        self.seat_calls = SeatCalls(self.registry.tables, deps.control, self.buy_ins.ask)
        # Callbacks that `end` calls with its cause. A dict keeps their order, and a set would not.
        self.on_end: dict[Callable[[Refused], None], None] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            workers = self.buy_ins.worker, self._showdowns.worker
            for work in (self.commits, self.requests, self.attendance, self.seat_calls, *workers):
                tasks.create_task(work.run())
            tasks.create_task(self.registry.keep_unloading())
            tasks.create_task(keep_meters(self.deps, self._meters, self.registry.tables))

    def end(self) -> None:
        """Ends every table, waiting request and stream with NOT_READY, so that callers retry."""
        cause = Refused(CallReason.NOT_READY, "the dealer is reloading its tables")
        for live in self.registry.tables.values():
            live.end(cause)
        self.tournaments.end_all(cause)
        for queue in (self.commits, self.requests, self.buy_ins):
            queue.close()
        for callback in list(self.on_end):
            callback(cause)

    async def take_over(self, chain: Chain) -> None:
        """Starts to serve a log that this dealer has just taken."""
        self.requests.note_takeover()
        self.deps.relay.follow(chain.log, chain.position)
        streams = await self.registry.closed.index.not_closed(chain.log)
        tournaments = list(filter(is_own_stream, streams))
        stopped_ms = await last_played_ms(self.deps.journal, chain) if tournaments else 0
        await self.registry.load_log(chain, list(filterfalse(is_own_stream, streams)))
        await self.tournaments.load_log(chain, tournaments, stopped_ms)
        await self.commits.committed()

    async def hand_over(self, log_name: str) -> None:
        """Gives a log up for another dealer, once its entries are committed and published."""
        self.tournaments.unload_log(log_name)
        self.registry.unload_log(log_name)
        await self.commits.committed()
        await self.deps.relay.flush()
        self.deps.relay.drop(log_name)
        await self.journal_writer.release(log_name)
