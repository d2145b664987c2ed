"""Converts a journal for other programs a span at a time, on every core if it is long."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

from croupier.journal import LOGS, Entry, Head
from croupier_auditor.offline.processes import process_pool
from croupier_auditor.offline.source import DatabaseSource, JournalSource

SPAN_ENTRIES = 20_000
# Fewer are converted sooner than workers start.
_SPANS_PER_PROCESS = 4

_Result = TypeVar("_Result")


def converted(
    source: JournalSource, after: Mapping[str, int], convert: Callable[[list[Entry]], _Result]
) -> Iterator[tuple[int, _Result]]:
    """Each span's length and result, log by log and in order. `convert` must be picklable."""
    spans = [
        (log, start, min(start + SPAN_ENTRIES, source.heads[log].position))
        for log in LOGS
        for start in range(after.get(log, 0), source.heads[log].position, SPAN_ENTRIES)
    ]
    due = sum(last - start for _, start, last in spans)
    processes = min(os.cpu_count() or 1, due // (SPAN_ENTRIES * _SPANS_PER_PROCESS))
    # An exported file can be read only from its start.
    if processes < 2 or not isinstance(source, DatabaseSource):
        with source.open() as pages:
            for log in LOGS:
                entries = chain.from_iterable(pages(log, after.get(log, 0)))
                while span := list(islice(entries, SPAN_ENTRIES)):
                    yield len(span), convert(span)
        return
    with process_pool(processes) as pool:
        # Only a few spans are begun ahead, so a slow reader does not fill the memory.
        begun: deque[Future[tuple[int, _Result]]] = deque()
        for log, start, last in spans:
            up_to_last = replace(source, heads={log: Head(last, b"")}, wallet_books=None)
            begun.append(pool.submit(_convert_span, up_to_last, log, start, convert))
            if len(begun) > processes + 1:
                yield begun.popleft().result()
        yield from (job.result() for job in begun)


def _convert_span(
    source: DatabaseSource, log: str, after: int, convert: Callable[[list[Entry]], _Result]
) -> tuple[int, _Result]:
    with source.open() as pages:
        span = list(chain.from_iterable(pages(log, after)))
    return len(span), convert(span)
