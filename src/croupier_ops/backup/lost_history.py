"""Reading what the old database's ledger holds, and the backup's does not."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from croupier.journal import LEDGER_LOG, LOG_TAKEN, START, Entry, Head, Journal
from croupier.runtime.wall_clock import now_ms
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.evolve import CLOCK_FACTS, follow_clocks
from croupier_wallet.books.timeline import Timeline
from croupier_wallet.engine import clocks

_OF_KINDS = """
    SELECT * FROM croupier.journal
    WHERE log = 'ledger' AND position > %s AND position <= %s AND kind = ANY(%s) ORDER BY position
"""


class LostEvent(NamedTuple):
    entry: Entry
    event: LedgerEvent
    # When it first happened, as today's wall clock would have it.
    time_ms: int


@dataclass
class LostHistory:
    events: list[LostEvent] = field(default_factory=list)
    # Entries that were left out because their hashes do not hold, or nobody vouched for them.
    damaged: int = 0
    # The checkpoints of the restores among them that could not read all that they replaced.
    partial_restores: list[int] = field(default_factory=list)


async def last_shared(restored: Journal, old: Journal) -> Head:
    """The last ledger entry that both hold. After earlier restores it may be far back."""
    ends = [(await journal.heads())[LEDGER_LOG].position for journal in (restored, old)]
    shared, most = START, min(ends)
    # Usually the old ledger goes on from the backup's end, and then no archive file need be read.
    if (end := await _head_at(restored, most)) and end == await _head_at(old, most):
        return end
    while shared.position < most:
        middle = (shared.position + most + 1) // 2
        ours = await _head_at(restored, middle)
        if ours and ours == await _head_at(old, middle):
            shared = ours
        else:
            most = middle - 1
    return shared


async def _head_at(journal: Journal, position: int) -> Head | None:
    found = await journal.unchecked().read(LEDGER_LOG, position - 1, 1)
    return found[0].head if found and found[0].position == position else None


async def of_kinds(journal: Journal, kinds: Collection[str], after: int, last: int) -> list[Entry]:
    return await journal.entries(_OF_KINDS, (after, last, list(kinds)))


async def read_lost(old: Journal, shared: Head, kinds: Collection[str]) -> LostHistory:
    timeline, last_ms, lost = Timeline(), 0, LostHistory()
    for entry in await of_kinds(old, CLOCK_FACTS, 0, shared.position):
        follow_clocks(timeline, entry.kind, LedgerEvent.FromString(entry.body), 0, entry.time_ms)
        last_ms = entry.time_ms
    found: list[tuple[Entry, LedgerEvent, int]] = []
    async for entry, is_sound in _entries_after(old, shared):
        lost.damaged += not is_sound
        if is_sound and entry.kind != LOG_TAKEN:
            event = LedgerEvent.FromString(entry.body)
            follow_clocks(timeline, entry.kind, event, last_ms, entry.time_ms)
            last_ms = entry.time_ms
            if entry.kind == "floor_restored" and not event.floor_restored.survived:
                lost.partial_restores.append(event.floor_restored.checkpoint)
            if entry.kind in kinds:
                found.append((entry, event, timeline.steady(event.original_ms or last_ms)))
    today_ms = now_ms()
    if reading := timeline.reading(last_ms, today_ms, clocks.boot_id(), clocks.monotonic_ms()):
        timeline.follow(reading, today_ms)
    lost.events = [LostEvent(entry, event, timeline.wall(at)) for entry, event, at in found]
    return lost


async def _entries_after(journal: Journal, head: Head) -> AsyncIterator[tuple[Entry, bool]]:
    """Each entry that the database holds, and whether it is sound and vouched for."""
    while page := await journal.unchecked().read(LEDGER_LOG, head.position):
        unproved = set(await journal.unproved(page))
        for entry in page:
            yield entry, entry.follows(head.hash) and entry not in unproved
            head = entry.head
