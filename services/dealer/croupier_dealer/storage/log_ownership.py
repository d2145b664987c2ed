"""One shift after another, each holding its fair share of the table logs."""

import asyncio
from collections.abc import Callable, Sequence

import psycopg

from croupier.journal import TABLE_LOGS, Peer
from croupier.refusals import CallReason, Refused
from croupier.runtime.lease import Lease, hold_logs
from croupier.v1.control_pb2 import ControlEvent
from croupier_dealer import metrics
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.storage.writer_session import DealerWriter


class LogOwner:
    def __init__(self, wiring: Dependencies, set_ready: Callable[[bool], None]) -> None:
        self._wiring, self._set_ready = wiring, set_ready
        self._shift: DealerWriter | None = None
        wiring.control.on_change(self._on_control)

    @property
    def shift(self) -> DealerWriter:
        if self._shift is None:
            raise Refused(CallReason.NOT_READY, "the dealer has no database session")
        return self._shift

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._wiring.relay.run())
                tasks.create_task(self._wiring.snapshots.run())
                await hold_logs(
                    self._wiring.connect_writer,
                    self._work,
                    set_ready=self._set_ready,
                    readers=[self._wiring.journal],
                    warning="lost the table logs",
                )
        finally:
            await self._wiring.relay.flush()

    async def _work(self, lease: Lease) -> None:
        shift = self._shift = DealerWriter(self._wiring, lease.writer)
        metrics.SHIFTS.inc()
        renewed = asyncio.Event()

        def on_renewal(peers: list[Peer]) -> None:
            shift.peers = peers
            renewed.set()
            self._update_metrics(shift)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(shift.run())
                # Renewing has its own task, so that the lease holds while a large log loads.
                tasks.create_task(lease.keep_renewing(on_renewal))
                tasks.create_task(self._keep_fair_share(lease, shift, renewed))
        except* psycopg.Error:
            # After a clean stop the relay keeps its logs instead, so that it can flush them.
            for table_log in TABLE_LOGS:
                self._wiring.relay.drop(table_log)
            raise
        finally:
            self._shift = None
            self._set_ready(False)
            shift.end()

    def _update_metrics(self, shift: DealerWriter) -> None:
        tables = [live.table for live in shift.tables.values() if live.ended is None]
        metrics.survey(tables, self._wiring.now_ms())
        metrics.QUARANTINED.set(len(shift.tables) - len(tables) + len(shift.damaged))
        metrics.LOGS.set(len(shift.chains))

    async def _keep_fair_share(
        self, lease: Lease, shift: DealerWriter, renewed: asyncio.Event
    ) -> None:
        while True:
            await renewed.wait()
            renewed.clear()
            share = fair_share(shift.writer.name, shift.peers)
            for table_log in sorted(shift.chains)[share:]:
                await shift.hand_over(table_log)
            others = [p.logs for p in shift.peers if p.writer != shift.writer.name]
            free = sorted(set(TABLE_LOGS).difference(shift.chains, *others))
            if wanted := free[: share - len(shift.chains)]:
                # Another dealer may have heard of a bar that this one has yet to.
                await self._wiring.control.catch_up()
                for chain in await shift.writer.take(wanted, self._wiring.now_ms()):
                    await shift.take_over(chain)
            if not set(TABLE_LOGS).difference(shift.chains, *others):
                lease.mark_ready()

    def _on_control(self, event: ControlEvent) -> None:
        if self._shift is not None:
            self._shift.obey(event)


def fair_share(writer: str, peers: Sequence[Peer]) -> int:
    """How many logs a dealer should hold. All work it out alike, so the shares add up."""
    writers = sorted({writer, *(peer.writer for peer in peers)})
    each, left_over = divmod(len(TABLE_LOGS), len(writers))
    return each + (writers.index(writer) < left_over)
