"""Where a file ends: at a signed checkpoint that is old enough, and has been published."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from croupier.bus.markers import read_markers
from croupier.durations import DAY_MS
from croupier.journal import TABLE_LOGS, BlockingJournal, Head
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier_auditor.checkpoints.format import heads_of

# About 20,000 hands. It bounds the archiver's memory, and the length of its transaction.
FILE_ENTRIES = 500_000

# A dealer's default, for when the stream is not there to ask.
_RETENTION_MS = 7 * DAY_MS


@dataclass(frozen=True)
class Published:
    """How far each table log has been published."""

    positions: Mapping[str, int]
    # NATS keeps nothing older, and no relay would publish it.
    expired_ms: int

    @classmethod
    def read(cls, nats_url: str, journal: BlockingJournal) -> Self:
        markers = asyncio.run(read_markers(nats_url, TABLE_LOGS))
        marked = journal.at([(log, position) for log, (position, _) in markers.heads.items()])
        # A marker from before a restore may name an entry that the journal no longer has.
        positions = {e.log: e.position for e in marked if e.head == markers.heads[e.log]}
        return cls(positions, now_ms() - (markers.retention_ms or _RETENTION_MS))

    def covers(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.time_ms < self.expired_ms or all(
            head.position <= self.positions.get(head.log, 0)
            for head in checkpoint.heads
            if head.log in TABLE_LOGS
        )


def due(checkpoints: Iterable[Checkpoint], until_ms: int) -> Iterator[Checkpoint]:
    """The checkpoints up to a time. One that a wrong clock dated in the future is passed over."""
    present_ms = now_ms()
    for checkpoint in checkpoints:
        if checkpoint.time_ms <= until_ms:
            yield checkpoint
        elif checkpoint.time_ms <= present_ms:
            return


def next_cut(
    journal: BlockingJournal, starts: Mapping[str, Head], ready: Iterable[Checkpoint]
) -> Checkpoint | None:
    """The first of the checkpoints that fills a file, or else the last.

    It passes over those whose history the journal does not hold, since a restore lost it.
    """
    archived = sum(head.position for head in starts.values())
    smaller = []
    for checkpoint in ready:
        entries = sum(head.position for head in checkpoint.heads) - archived
        if 0 < entries < FILE_ENTRIES:
            smaller.append(checkpoint.SerializeToString())
        elif entries > 0 and is_history(journal, checkpoint):
            return checkpoint
    latest_first = map(Checkpoint.FromString, reversed(smaller))
    return next((each for each in latest_first if is_history(journal, each)), None)


def is_history(journal: BlockingJournal, checkpoint: Checkpoint) -> bool:
    heads = heads_of(checkpoint)
    found = journal.at([(log, head.position) for log, head in heads.items()])
    return {entry.log: entry.head for entry in found} == heads
