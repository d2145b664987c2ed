"""Converts a journal for other programs a span at a time, on every core if it is long."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from croupier.journal import LOGS, BlockingJournal, Entry, Head
from croupier_auditor.offline.processes import process_pool
from croupier_auditor.offline.source import DatabaseSource, JournalSource, connect, read_pages

# Fewer are converted sooner than a worker starts.
ENTRIES_PER_PROCESS = 20_000

_Result = TypeVar("_Result")
_Convert = Callable[[list[Entry]], _Result]


def converted(
    source: JournalSource, after: Mapping[str, int], convert: _Convert[_Result], size: int
) -> Iterator[tuple[int, _Result]]:
    """Each span's length and result, log by log and in order. `convert` must be picklable."""
    spans = [
        (log, start, min(start + size, source.heads[log].position))
        for log in LOGS
        for start in range(after.get(log, 0), source.heads[log].position, size)
    ]
    due = sum(last - start for _, start, last in spans)
    processes = min(os.cpu_count() or 1, due // ENTRIES_PER_PROCESS)
    # An exported file can be read only from its start.
    if processes < 2 or not isinstance(source, DatabaseSource):
        with source.open() as pages:
            for log in LOGS:
                entries = chain.from_iterable(pages(log, after.get(log, 0)))
                while span := list(islice(entries, size)):
                    yield len(span), convert(span)
        return
    with process_pool(processes) as pool:
        # Only a few spans are begun ahead, so a slow reader does not fill the memory.
        begun: deque[Future[tuple[int, _Result]]] = deque()
        for place in spans:
            begun.append(pool.submit(_convert_span, source.dsn, source.archive, place, convert))
            if len(begun) > 2 * processes:
                yield begun.popleft().result()
        yield from (job.result() for job in begun)


def _convert_span(
    dsn: str, archive: Path | None, place: tuple[str, int, int], convert: _Convert[_Result]
) -> tuple[int, _Result]:
    log, after, last = place
    pages = read_pages(_workers_journal(dsn, archive), {log: Head(last, b"")}, log, after)
    span = list(chain.from_iterable(pages))
    return len(span), convert(span)


@cache
def _workers_journal(dsn: str, archive: Path | None) -> BlockingJournal:
    """A worker keeps one connection until it exits."""
    return BlockingJournal(connect(dsn), archive)
