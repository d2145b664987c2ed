"""A shift: the tables in memory for as long as one database session lasts.

After a failed or doubtful commit nothing in memory can be trusted, so the whole shift is dropped
and the next one loads the tables again.
"""

import asyncio
from collections.abc import Callable, Iterable
from typing import NamedTuple

import structlog

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.table import pit
from croupier.games.table.state import Table
from croupier.journal import TABLE_LOGS, Chain, Peer, Writer, table_log
from croupier.refusals import CallReason, Refused
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.table_pb2 import TableSettings
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.outbound.buy_ins import BuyIns
from croupier_dealer.outbound.showdowns import Showdowns
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.storage.idempotency import IdempotentCommands
from croupier_dealer.storage.recent_requests import RecentRequests
from croupier_dealer.storage.recovery import DamagedTable, Recovered, recover
from croupier_dealer.tables import control_orders
from croupier_dealer.tables.attendance import Attendance
from croupier_dealer.tables.live_table import LiveTable, TableContext

log = structlog.get_logger()

MAX_TABLES = 25_000


class Reloaded(NamedTuple):
    """A copy of a quarantined table. It is not in play until it is reinstated."""

    live: LiveTable
    old: LiveTable | None
    recovered: Recovered


class DealerWriter:
    def __init__(self, wiring: Dependencies, writer: Writer) -> None:
        self.wiring, self.writer = wiring, writer
        self.commits = GroupCommit(writer, wiring.relay.offer)
        self.recent = RecentRequests()
        self.requests = IdempotentCommands(wiring, self.commits, self.recent)
        self.buy_ins = BuyIns(wiring, self.commits)
        self.chains: dict[str, Chain] = {}
        self.tables: dict[str, LiveTable] = {}
        self.attendance = Attendance(self.tables)
        # Tables whose events could not be applied, so that there is no copy in memory.
        self.damaged: set[str] = set()
        self.peers: list[Peer] = []
        # Called with the cause when the shift ends. A set's order would differ from run to run.
        self.on_end: dict[Callable[[Refused], None], None] = {}
        self._showdowns = Showdowns(wiring, self.commits)
        self._room = TableContext(wiring, self.commits, self.recent, self._showdowns.ask)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            errands = self.buy_ins.errand, self._showdowns.errand
            for work in (self.commits, self.requests, self.attendance, *errands):
                tasks.create_task(work.run())

    def end(self) -> None:
        cause = Refused(CallReason.NOT_READY, "the dealer is reloading its tables")
        for live in self.tables.values():
            live.end(cause)
        for part in (self.commits, self.requests, self.buy_ins):
            part.close()
        for tell in list(self.on_end):
            tell(cause)

    def table(self, table_id: str) -> LiveTable:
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
        self.tables[table_id] = LiveTable(self._room, chain, table, Deck(b""))
        return self.tables[table_id]

    @property
    def quarantined(self) -> set[str]:
        return self.damaged | {name for name, live in self.tables.items() if live.quarantined}

    def other_dealers(self) -> list[str]:
        """Refuses while some log has no dealer to serve it, since a list would then be partial."""
        others = [peer for peer in self.peers if peer.writer != self.writer.name and peer.logs]
        if set(TABLE_LOGS).difference(self.chains, *(peer.logs for peer in others)):
            raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
        return [peer.address for peer in others]

    async def take_over(self, chain: Chain) -> None:
        """Loads a log's tables, and opens those of the seeds that it has never had."""
        self.requests.note_takeover()
        self.wiring.relay.follow(chain.log, chain.position)
        table_ids = await self.wiring.journal.streams(chain.log)
        snapshots = await self.wiring.snapshots.load(table_ids)
        for table_id in table_ids:
            try:
                recovered = await self._recover(table_id, snapshots.get(table_id))
            except DamagedTable:
                log.exception("table quarantined", table=table_id)
                self.damaged.add(table_id)
            else:
                live = LiveTable(self._room, chain, recovered.table, recovered.deck)
                live.play_own(self._resume(live, recovered))
        self.chains[chain.log] = chain
        for table_id, settings in self.wiring.seeds.items():
            if table_log(table_id) == chain.log and table_id not in table_ids:
                live = self.table_to_open(table_id, settings)
                live.play(pit.open_table(live.table))
        await self.commits.stored()

    async def hand_over(self, log_name: str) -> None:
        chain = self.chains.pop(log_name)
        for table_id in [name for name, live in self.tables.items() if live.chain is chain]:
            self.tables.pop(table_id).end(Refused(CallReason.NOT_READY, "the table is moving"))
        self.damaged = {table_id for table_id in self.damaged if table_log(table_id) != log_name}
        await self.commits.stored()
        await self.wiring.relay.flush()
        self.wiring.relay.drop(log_name)
        await self.writer.release(log_name)

    async def reload(self, table_id: str) -> Reloaded | None:
        """A new copy of a quarantined table, from the journal. None for any other table."""
        old = self.tables.get(table_id)
        if not (table_id in self.damaged or (old is not None and old.quarantined)):
            return None
        chain = self._chain_of(table_id)
        await self.commits.stored()
        snapshot = (await self.wiring.snapshots.load([table_id])).get(table_id)
        try:
            recovered = await self._recover(table_id, snapshot)
        except DamagedTable as error:
            raise Refused(DealerReason.TABLE_QUARANTINED, str(error)) from None
        return Reloaded(
            LiveTable(self._room, chain, recovered.table, recovered.deck), old, recovered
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

    def obey(self, order: ControlEvent) -> None:
        for live in self._concerned_by(order):
            if live.ended is None:
                live.play_own(control_orders.due_facts(live.table, self.wiring.control))

    def _concerned_by(self, order: ControlEvent) -> Iterable[LiveTable]:
        tables = self.tables
        if player_id := order.player_barred.player_id or order.session_ended.player_id:
            return [live for live in tables.values() if live.table.sitting_of(player_id)]
        if table_id := order.table_frozen.table_id or order.table_released.table_id:
            return [tables[table_id]] if table_id in tables else []
        # The subject of a revocation may be a terminal, whose players are not known here.
        return (
            tables.values() if order.WhichOneof("fact") in ("subject_revoked", "floor_shut") else []
        )

    async def _recover(self, table_id: str, snapshot: Table | None) -> Recovered:
        wiring = self.wiring
        return await recover(
            wiring.journal, wiring.dealer_seal, table_id, snapshot, self.recent.add
        )

    def _resume(self, live: LiveTable, recovered: Recovered) -> list[Fact]:
        """Puts a table back on the floor, and gives the events that it must begin with."""
        table = live.table
        self.tables[table.id] = live
        for request in recovered.buy_in_requests:
            self.buy_ins.ask(live, request)
        # An error may have stopped the house between the last player's leaving and the void.
        facts = [pit.restart_clocks()] if table.sittings or table.hand is not None else []
        return facts + control_orders.due_facts(table, self.wiring.control)

    def _chain_of(self, table_id: str) -> Chain:
        log_name = table_log(table_id)
        if chain := self.chains.get(log_name):
            return chain
        for peer in self.peers:
            if log_name in peer.logs and peer.writer != self.writer.name:
                raise Refused(DealerReason.WRONG_DEALER, peer.address, address=peer.address)
        raise Refused(CallReason.NOT_READY, "no dealer has the table yet")
