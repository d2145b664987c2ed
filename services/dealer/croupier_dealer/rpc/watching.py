"""Starts a stream's watch of a table, from a snapshot or from where it left off."""

from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.subscribers import Subscriber

MAX_RESUMED_EVENTS = 1_000


async def watch(
    writer: DealerWriter, subscriber: Subscriber, request: pb.WatchRequest
) -> LiveTable:
    """Subscribes to a table. The first update goes out after the next commit."""
    live = await writer.registry.find(request.table_id)
    missed: list[bytes] = []
    if request.HasField("after_version"):
        if not 0 <= live.table.version - request.after_version <= MAX_RESUMED_EVENTS:
            raise Refused(DealerReason.TOO_FAR_BEHIND)
        entries = await live.history(request.after_version, 2 * MAX_RESUMED_EVENTS)
        if request.after_version + len(entries) != live.table.version:
            raise Refused(DealerReason.TOO_FAR_BEHIND)
        missed = [entry.body for entry in entries]
    live.subscribers.join(
        subscriber, missed, live.deck, live.now_ms(), snapshots=request.always_snapshot
    )
    return live
