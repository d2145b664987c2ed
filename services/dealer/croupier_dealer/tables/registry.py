"""The tables that this dealer serves: loading and finding them, quarantine and control orders."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import structlog

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.table import pit
from croupier.games.table.state import Table
from croupier.journal import TABLE_LOGS, Chain, Entry, Peer, table_log
from croupier.refusals import CallReason, Refused
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.table_pb2 import TableSettings
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.recovery import DamagedTable, Recovered, recover
from croupier_dealer.tables import control_orders
from croupier_dealer.tables.live_table import LiveTable, TableContext

log = structlog.get_logger()

MAX_TABLES = 25_000
# Control events that name no player or table. The subject of a revocation may be a terminal.
_ABOUT_ANY_TABLE = ("subject_revoked", "floor_shut", "list_left")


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
        self._deps, self._commits, _ = context

    def table(self, table_id: str) -> LiveTable:
        """The table of that id, ready for a command. Otherwise the refusal says where it is."""
        live = self.tables.get(table_id)
        if live is None:
            self._chain_of(table_id)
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
        if len(self.tables) >= MAX_TABLES:
            raise Refused(DealerReason.TOO_MANY, f"{MAX_TABLES} tables a dealer, open or closed")
        chain, table = self._chain_of(table_id), Table.new(table_id, settings)
        self.tables[table_id] = LiveTable(self._context, chain, table, Deck(b""))
        return self.tables[table_id]

    def other_dealers(self) -> list[str]:
        """The addresses of the other dealers that hold logs.

        Refuses while some log has no dealer, because a list of all tables would then be partial.
        """
        others = [peer for peer in self.peers if peer.writer != self._writer_name and peer.logs]
        if set(TABLE_LOGS).difference(self.chains, self.held_up, *(peer.logs for peer in others)):
            raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
        return [peer.address for peer in others]

    async def load_log(self, chain: Chain) -> None:
        """Loads a log's tables, and opens the seed tables that belong in it and are missing."""
        table_ids = await self._deps.journal.streams(chain.log)
        snapshots = await self._deps.snapshots.load(table_ids)
        for table_id in table_ids:
            try:
                recovered = await self._recover(table_id, snapshots.get(table_id))
            except DamagedTable:
                log.exception("table quarantined", table=table_id)
                self.damaged.add(table_id)
            else:
                live = LiveTable(self._context, chain, recovered.table, recovered.deck)
                live.play_unrequested(self._resume(live, recovered))
        self.chains[chain.log] = chain
        for table_id, settings in self._deps.seeds.items():
            if table_log(table_id) == chain.log and table_id not in table_ids:
                live = self.table_to_open(table_id, settings)
                live.play(pit.open_table(live.table))

    def unload_log(self, log_name: str) -> None:
        chain = self.chains.pop(log_name)
        for table_id in [name for name, live in self.tables.items() if live.chain is chain]:
            self.tables.pop(table_id).end(Refused(CallReason.NOT_READY, "the table is moving"))
        self.damaged = {table_id for table_id in self.damaged if table_log(table_id) != log_name}

    async def reload(self, table_id: str) -> Reloaded | None:
        """A new copy of a quarantined table, from the journal. None for any other table."""
        old = self.tables.get(table_id)
        if not (table_id in self.damaged or (old is not None and old.quarantined)):
            return None
        chain = self._chain_of(table_id)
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
        return self._chain_of(table_id) is copy.live.chain and self.tables.get(table_id) is copy.old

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
        return tables.values() if order.WhichOneof("fact") in _ABOUT_ANY_TABLE else []

    async def _recover(self, table_id: str, snapshot: Table | None) -> Recovered:
        deps = self._deps
        return await recover(deps.journal, deps.dealer_seal, table_id, snapshot)

    def _resume(self, live: LiveTable, recovered: Recovered) -> list[Fact]:
        """Puts a table back on the floor, and gives the events that it must begin with."""
        table = live.table
        self.tables[table.id] = live
        for request in recovered.buy_in_requests:
            self._ask_buy_in(live, request)
        # Restart the clocks if anyone is seated or a hand is open. A hand can be open with nobody
        # seated, if an error came between the last player's leaving and the void.
        facts = [pit.restart_clocks()] if table.sittings or table.hand is not None else []
        return facts + control_orders.due_facts(table, self._deps.control)

    def _chain_of(self, table_id: str) -> Chain:
        log_name = table_log(table_id)
        if chain := self.chains.get(log_name):
            return chain
        if log_name in self.held_up:
            raise Refused(CallReason.NOT_READY, "a forged entry must be set aside first")
        for peer in self.peers:
            if log_name in peer.logs and peer.writer != self._writer_name:
                raise Refused(DealerReason.WRONG_DEALER, peer.address, address=peer.address)
        raise Refused(CallReason.NOT_READY, "no dealer has the table yet")
