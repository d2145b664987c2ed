"""The tables that this dealer serves: loading and finding them, quarantine and control orders.

A closed table is not kept in memory. So a call first awaits `fetch` or `find`, and may then use
`table` for a few seconds.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import structlog

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.table import pit
from croupier.games.table.settings import is_table_id
from croupier.games.table.snapshot import dump_table
from croupier.games.table.state import Table
from croupier.jackpots.tables import with_jackpot
from croupier.journal import TABLE_LOGS, Chain, Entry, Peer, table_log
from croupier.refusals import CallReason, Refused
from croupier.tournament_ids import is_tournament_table
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TableSettings, TableStatus
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.recovery import DamagedTable, Recovered, read_ends, recover
from croupier_dealer.tables import control_orders
from croupier_dealer.tables.closed_tables import RecentIds
from croupier_dealer.tables.live_table import SNAPSHOT_EVERY, LiveTable, TableContext

log = structlog.get_logger()

MAX_TABLES = 25_000
_UNLOAD_EVERY_S = 1.0
# Few enough that applying their entries does not hold the other tables up for long.
_LOADED_AT_ONCE = 50
# Control events that name no player or table. The subject of a revocation may be a terminal.
_ABOUT_ANY_TABLE = ("subject_revoked", "floor_shut", "list_left")


class NotFetched(Refused):
    """The table is not in memory, and may be a closed one."""


class Reloaded(NamedTuple):
    """A copy of a quarantined table. It is not in play until it is reinstated."""

    live: LiveTable
    old: LiveTable | None
    recovered: Recovered


class TableRegistry:
    def __init__(
        self,
        context: TableContext,
        writer_name: str,
        ask_buy_in: Callable[[LiveTable, Entry], None],
    ) -> None:
        # The logs that are loaded, by name.
        self.chains: dict[str, Chain] = {}
        self.tables: dict[str, LiveTable] = {}
        # Tables whose events could not be applied, so that there is no copy in memory.
        self.damaged: set[str] = set()
        # The logs that this dealer holds and cannot serve, because they end in a forged entry.
        self.held_up: Collection[str] = ()
        # The dealers and their logs, as of the last renewal of the lease.
        self.peers: list[Peer] = []
        self._context, self._writer_name, self._ask_buy_in = context, writer_name, ask_buy_in
        self._deps, self._commits, self.closed = context.deps, context.commits, context.closed
        # Ids that the journal has just been found not to hold.
        self._unknown = RecentIds()
        self._fetching: dict[str, asyncio.Task[None]] = {}

    async def find(self, table_id: str) -> LiveTable:
        await self.fetch(table_id)
        return self.table(table_id)

    async def fetch(self, table_id: str) -> None:
        """Brings a closed table into memory, if it is this dealer's. Any other takes no wait."""
        if table_id in self.closed:
            self.closed.add(table_id)
        elif table_id in self._unknown:
            self._unknown.add(table_id)
        elif self._needs_fetching(table_id) and (chain := self.chains.get(table_log(table_id))):
            if table_id not in self._fetching:
                self._fetching[table_id] = asyncio.create_task(self._load_closed(chain, table_id))
            # Callers share one load, which outlasts their deadlines if its history is long.
            await asyncio.shield(self._fetching[table_id])

    def table(self, table_id: str) -> LiveTable:
        """The table of that id, ready for a command. Otherwise the refusal says where it is."""
        live = self.tables.get(table_id)
        if live is None:
            self.chain_of(table_id)
            self._check_fetched(table_id)
            damaged = table_id in self.damaged
            reason = DealerReason.TABLE_QUARANTINED if damaged else DealerReason.NO_SUCH_TABLE
            raise Refused(reason, repr(table_id[:50]))
        live.check_live()
        live.follow_clock()
        return live

    def table_to_open(self, table_id: str, settings: TableSettings) -> LiveTable:
        """The table of that id, or else a new one, which must be opened at once."""
        if table_id in self.tables or table_id in self.damaged:
            return self.table(table_id)
        chain = self.chain_of(table_id)
        self._check_fetched(table_id)
        self._check_room()
        return self.add_table(chain, table_id, settings)

    def add_table(self, chain: Chain, table_id: str, settings: TableSettings) -> LiveTable:
        """A new table, which must be opened at once. A tournament's is outside the limit."""
        self._unknown.forget(table_id)
        table = Table.new(table_id, settings)
        self.tables[table_id] = LiveTable(self._context, chain, table, Deck(b""))
        return self.tables[table_id]

    def status_change(
        self, live: LiveTable, order: TableStatus.ValueType, *, for_floor: bool = False
    ) -> Fact:
        """The event of a supervisor's order. A closed table needs room to open again."""
        fact = pit.set_status(live.table, order, for_floor=for_floor)
        if live.table.status == TABLE_STATUS_CLOSED:
            self._check_room()
        return fact

    def other_dealers(self) -> list[str]:
        """The addresses of the other dealers that hold logs.

        Refuses while some log has no dealer, because a list of all tables would then be partial.
        """
        others = [peer for peer in self.peers if peer.writer != self._writer_name and peer.logs]
        if set(TABLE_LOGS).difference(self.chains, self.held_up, *(peer.logs for peer in others)):
            raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
        return [peer.address for peer in others]

    async def load_log(self, chain: Chain, table_ids: list[str]) -> None:
        """Loads a log's tables that are not closed, and opens its seed tables that are missing."""
        for first in range(0, len(table_ids), _LOADED_AT_ONCE):
            await self._load_tables(chain, table_ids[first : first + _LOADED_AT_ONCE])
        seeds = [table_id for table_id in self._deps.seeds if table_log(table_id) == chain.log]
        taken = await self.closed.index.ever_opened(seeds)
        self.chains[chain.log] = chain
        for table_id in (each for each in seeds if each not in taken):
            self._unknown.add(table_id)
            settings = with_jackpot(self._deps.seeds[table_id], self._deps.control.jackpots)
            live = self.table_to_open(table_id, settings)
            live.play(pit.open_table(live.table))

    def unload_log(self, log_name: str) -> None:
        chain = self.chains.pop(log_name)
        for table_id in [name for name, live in self.tables.items() if live.chain is chain]:
            self._unload(table_id, "the table is moving")
        self._unknown = RecentIds()
        self.damaged = {table_id for table_id in self.damaged if table_log(table_id) != log_name}

    async def keep_unloading(self) -> None:
        """Drops each closed table that nobody watches or has asked for lately."""
        while True:
            await asyncio.sleep(_UNLOAD_EVERY_S)
            for table_id in self._unknown.unused():
                self._unknown.forget(table_id)
            if unused := self._idle_closed_tables():
                # The next fetch reads the journal, so that must hold their last events.
                await self._commits.committed()
                for table_id in sorted(set(unused).intersection(self._idle_closed_tables())):
                    self._unload(table_id, "the table has left memory")

    async def reload(self, table_id: str) -> Reloaded | None:
        """A new copy of a quarantined table, from the journal. None for any other table."""
        old = self.tables.get(table_id)
        if not (table_id in self.damaged or (old is not None and old.quarantined)):
            return None
        chain = self.chain_of(table_id)
        await self._commits.committed()
        snapshot = (await self._deps.snapshots.load([table_id])).get(table_id)
        try:
            recovered = await self._recover(table_id, snapshot)
        except DamagedTable as error:
            raise Refused(DealerReason.TABLE_QUARANTINED, str(error)) from None
        return Reloaded(
            LiveTable(self._context, chain, recovered.table, recovered.deck), old, recovered
        )

    def can_reinstate(self, copy: Reloaded) -> bool:
        """False once the table has moved, or another order has ended its quarantine."""
        table_id = copy.live.table.id
        return self.chain_of(table_id) is copy.live.chain and self.tables.get(table_id) is copy.old

    def reinstate(self, copy: Reloaded) -> None:
        """Ends the quarantine. The house does not move yet, since it may be what failed."""
        self.damaged.discard(copy.live.table.id)
        facts = self._resume(copy.live, copy.recovered)
        copy.live.follow_clock()
        if facts:
            copy.live.record(facts)

    def apply_control(self, order: ControlEvent) -> None:
        """Carries out a new event of the control log at each table that it concerns."""
        for live in self._concerned_by(order):
            if live.ended is None:
                live.play_unrequested(control_orders.due_facts(live.table, self._deps.control))

    def _concerned_by(self, order: ControlEvent) -> Iterable[LiveTable]:
        tables = self.tables
        if player_id := order.player_barred.player_id or order.session_ended.player_id:
            return [live for live in tables.values() if live.table.sitting_of(player_id)]
        if table_id := order.table_frozen.table_id or order.table_released.table_id:
            return [tables[table_id]] if table_id in tables else []
        if order.HasField("jackpot_terms"):
            return [live for live in tables.values() if live.table.settings.jackpot_id]
        return tables.values() if order.WhichOneof("fact") in _ABOUT_ANY_TABLE else []

    async def _load_tables(self, chain: Chain, table_ids: list[str]) -> None:
        snapshots = await self._deps.snapshots.load(table_ids)
        ends = await read_ends(self._deps.journal, table_ids, snapshots)
        for table_id in table_ids:
            try:
                recovered = await self._recover(
                    table_id, snapshots.get(table_id), ends.get(table_id)
                )
            except DamagedTable:
                log.exception("table quarantined", table=table_id)
                self.damaged.add(table_id)
                continue
            if recovered.table.status == TABLE_STATUS_CLOSED:
                # It closed under release 0.1.0, or the list has been emptied.
                self.closed.index.add(recovered.table)
            else:
                self._serve(chain, recovered)

    async def _recover(
        self, table_id: str, snapshot: Table | None, end: list[Entry] | None = None
    ) -> Recovered:
        deps, saved_version = self._deps, snapshot.version if snapshot else 0
        recovered = await recover(deps.journal, deps.dealer_seal, table_id, snapshot, end)
        table = recovered.table
        # A closed table has no next hand after which to take a snapshot.
        if table.status == TABLE_STATUS_CLOSED and table.version > saved_version + SNAPSHOT_EVERY:
            (last,) = await deps.journal.stream(table_id, table.version - 1, 1)
            deps.snapshots.keep((last, dump_table(table)))
        return recovered

    async def _load_closed(self, chain: Chain, table_id: str) -> None:
        recovered: Recovered | None = None
        is_damaged = False
        try:
            if await self.closed.index.ever_opened([table_id]):
                snapshot = (await self._deps.snapshots.load([table_id])).get(table_id)
                recovered = await self._recover(table_id, snapshot)
                if recovered.table.status != TABLE_STATUS_CLOSED:
                    # Another dealer may have opened it, if this one has lost the log unawares.
                    await self._commits.committed()
        except DamagedTable:
            log.exception("table quarantined", table=table_id)
            is_damaged = True
        finally:
            del self._fetching[table_id]
        # If the log has been away meanwhile, another dealer may have changed the table. And a
        # tournament opens its tables without waiting for a look-up.
        if self.chains.get(chain.log) is not chain or table_id in self.tables:
            return
        if is_damaged:
            self.damaged.add(table_id)
        elif recovered is None:
            self._unknown.add(table_id)
        else:
            if recovered.table.status != TABLE_STATUS_CLOSED:
                log.error("a table that is not closed was listed as closed", table=table_id)
                self.closed.index.remove(table_id)
            self._serve(chain, recovered)

    def _needs_fetching(self, table_id: str) -> bool:
        is_known = table_id in self.tables or table_id in self.damaged or table_id in self._unknown
        return not is_known and (is_table_id(table_id) or is_tournament_table(table_id))

    def _check_fetched(self, table_id: str) -> None:
        if self._needs_fetching(table_id):
            raise NotFetched(CallReason.NOT_READY, "the table is being looked up")

    def _check_room(self) -> None:
        if len(self.tables) - len(self.closed) >= MAX_TABLES:
            raise Refused(DealerReason.TOO_MANY, f"{MAX_TABLES} tables a dealer, closed ones aside")

    def _idle_closed_tables(self) -> list[str]:
        unused = [self.tables[each] for each in self.closed.unused() if each not in self._fetching]
        return [live.table.id for live in unused if not (live.ended or live.subscribers.has_any())]

    def _unload(self, table_id: str, why: str) -> None:
        self.closed.forget(table_id)
        self.tables.pop(table_id).end(Refused(CallReason.NOT_READY, why))

    def _serve(self, chain: Chain, recovered: Recovered) -> None:
        live = LiveTable(self._context, chain, recovered.table, recovered.deck)
        live.play_unrequested(self._resume(live, recovered))

    def _resume(self, live: LiveTable, recovered: Recovered) -> list[Fact]:
        """Puts a table back on the floor, and gives the events that it must begin with."""
        table = live.table
        self.tables[table.id] = live
        if table.status == TABLE_STATUS_CLOSED:
            self.closed.add(table.id)
        for request in recovered.buy_in_requests:
            self._ask_buy_in(live, request)
        # Restart the clocks if anyone is seated or a hand is open. A hand can be open with nobody
        # seated, if an error came between the last player's leaving and the void.
        facts = [pit.restart_clocks()] if table.sittings or table.hand is not None else []
        return facts + control_orders.due_facts(table, self._deps.control)

    def chain_of(self, table_id: str) -> Chain:
        log_name = table_log(table_id)
        if chain := self.chains.get(log_name):
            return chain
        if log_name in self.held_up:
            raise Refused(CallReason.NOT_READY, "a forged entry must be set aside first")
        for peer in self.peers:
            if log_name in peer.logs and peer.writer != self._writer_name:
                raise Refused(DealerReason.WRONG_DEALER, peer.address, address=peer.address)
        raise Refused(CallReason.NOT_READY, "no dealer has the table yet")
