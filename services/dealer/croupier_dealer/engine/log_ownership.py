"""Keeps this dealer's fair share of the table logs, and reloads them after a database error."""

import asyncio
from collections.abc import Callable, Sequence

import psycopg

from croupier.journal import TABLE_LOGS, Peer
from croupier.refusals import CallReason, Refused
from croupier.runtime.lease import Lease, hold_logs
from croupier.v1.control_pb2 import ControlEvent
from croupier_dealer import metrics
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.engine.writer_session import DealerWriter


class LogOwner:
    def __init__(self, deps: Dependencies, set_ready: Callable[[bool], None]) -> None:
        self.deps, self._set_ready = deps, set_ready
        self._writer: DealerWriter | None = None
        deps.control.on_change(self._on_control)

    @property
    def writer(self) -> DealerWriter:
        if self._writer is None:
            raise Refused(CallReason.NOT_READY, "the dealer has no database session")
        return self._writer

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.deps.relay.run())
                tasks.create_task(self.deps.snapshots.run())
                await hold_logs(
                    self.deps.connect_writer,
                    self._work,
                    set_ready=self._set_ready,
                    readers=[self.deps.journal],
                    warning="lost the table logs",
                )
        finally:
            await self.deps.relay.flush()

    async def _work(self, lease: Lease) -> None:
        writer = self._writer = DealerWriter(self.deps, lease.writer)
        metrics.RELOADS.inc()
        renewed = asyncio.Event()

        def on_renewal(peers: list[Peer]) -> None:
            writer.registry.peers = peers
            renewed.set()
            self._update_metrics(writer)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(writer.run())
                # Renewing has its own task, so that the lease holds while a large log loads.
                tasks.create_task(lease.keep_renewing(on_renewal))
                tasks.create_task(self._keep_fair_share(lease, writer, renewed))
        except* psycopg.Error:
            # Stop publishing the lost logs. A clean stop keeps them, so that `run` can flush them.
            for table_log in TABLE_LOGS:
                self.deps.relay.drop(table_log)
            raise
        finally:
            self._writer = None
            self._set_ready(False)
            writer.end()

    def _update_metrics(self, writer: DealerWriter) -> None:
        tables = [live.table for live in writer.registry.tables.values() if live.ended is None]
        metrics.set_table_gauges(tables, self.deps.now_ms())
        metrics.QUARANTINED.set(
            len(writer.registry.tables) - len(tables) + len(writer.registry.damaged)
        )
        running, damaged = writer.tournaments.running, writer.tournaments.damaged
        sound = {own_id: live for own_id, live in running.items() if not live.quarantined}
        quarantined = len((running.keys() - sound.keys()) | damaged)
        metrics.set_tournament_gauges((live.tournament for live in sound.values()), quarantined)
        metrics.LOGS.set(len(writer.registry.chains))

    async def _keep_fair_share(
        self, lease: Lease, writer: DealerWriter, renewed: asyncio.Event
    ) -> None:
        """After each renewal, gives up the logs beyond this dealer's share or takes free ones."""
        while True:
            await renewed.wait()
            renewed.clear()
            share = fair_share(writer.journal_writer.name, writer.registry.peers)
            # A log that a forged entry holds up stays with this dealer, and counts in its share.
            held_up = writer.registry.held_up = lease.writer.forgeries
            for table_log in sorted(writer.registry.chains)[max(share - len(held_up), 0) :]:
                await writer.hand_over(table_log)
            others = [
                p.logs for p in writer.registry.peers if p.writer != writer.journal_writer.name
            ]
            free = sorted(set(TABLE_LOGS).difference(writer.registry.chains, held_up, *others))
            room = max(share - len(writer.registry.chains) - len(held_up), 0)
            if wanted := [*held_up, *free[:room]]:
                # Read the control log first: the log's last dealer may know of a bar that this one
                # has not read yet.
                await self.deps.control.catch_up()
                for chain in await lease.take_free(wanted, self.deps.now_ms()):
                    with self.deps.journal.remembering_proofs():
                        await writer.take_over(chain)
            if not set(TABLE_LOGS).difference(writer.registry.chains, held_up, *others):
                lease.mark_ready()

    def _on_control(self, event: ControlEvent) -> None:
        if self._writer is not None:
            self._writer.registry.apply_control(event)
            if event.HasField("floor_shut"):
                self._writer.tournaments.direct_all()


def fair_share(writer: str, peers: Sequence[Peer]) -> int:
    """How many logs a dealer should hold. All work it out alike, so the shares add up."""
    writers = sorted({writer, *(peer.writer for peer in peers)})
    each, left_over = divmod(len(TABLE_LOGS), len(writers))
    return each + (writers.index(writer) < left_over)
