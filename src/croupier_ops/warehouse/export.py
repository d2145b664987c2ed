"""Brings a Parquet folder up to date, from the feed or from the journal itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from croupier.client.feed import Feed
from croupier.refusals import Refused
from croupier_auditor.feed.cursors import FeedReason, check_cursor, places_in
from croupier_auditor.feed.entries import entry_of
from croupier_auditor.offline.source import JournalSource
from croupier_auditor.offline.spans import converted
from croupier_ops.errors import UsageError
from croupier_ops.warehouse.folder import LOST, PART_ENTRIES, ParquetFolder, part_of


async def add_from_feed(folder: ParquetFolder, feed: Feed, *, rewind: bool) -> None:
    while True:
        with _going_back(folder, rewind):
            async for page in feed.read(folder.cursor):
                folder.add([entry_of(given) for given in page.entries])
            return


def add_from_journal(
    folder: ParquetFolder, source: JournalSource, progress: Callable[[int], None], *, rewind: bool
) -> None:
    with source.open() as pages:
        while True:
            with _going_back(folder, rewind):
                places = dict(places_in(folder.cursor))
                found = (next(filter(None, pages(log, at - 1)), []) for log, at in places.items())
                check_cursor(folder.cursor, (entry for page in found for entry in page[:1]))
                break
    for entries, part in converted(source, places, part_of, PART_ENTRIES):
        folder.add_part(entries, part)
        progress(sum(mark.position for mark in folder.cursor.values()))


@contextmanager
def _going_back(folder: ParquetFolder, rewind: bool) -> Iterator[None]:
    """If the journal lacks the folder's last entries, goes back a batch or says how to."""
    try:
        yield
    except Refused as refused:
        if refused.reason != FeedReason.HISTORY_CHANGED:
            raise
        if not rewind:
            advice = f"After a restore, --rewind moves such batches to {folder.path / LOST}"
            raise UsageError(f"{refused.message}. {advice}") from None
        folder.rewind()
