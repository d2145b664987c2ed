"""Where the refill of a log begins, so that it leaves out only what is past the retention.

An entry's time is that of a clock which may have been wrong, so times do not always grow along a
log. In doubt an entry is published: one too many does no harm.
"""

from collections.abc import Iterable
from typing import Protocol

from croupier.journal import ArchiveError, Entry

# The journal has no index by time, so a long log is narrowed down by samples.
_SAMPLES = 32
_PAGE = 1_000


class Reader(Protocol):
    async def read(self, log: str, after: int, limit: int) -> list[Entry]: ...


async def last_expired(journal: Reader, log: str, head: int, kept_ms: range) -> int:
    """The position up to which nothing needs publishing. `kept_ms` is the times that do."""
    first, last = 1, head
    while last - first >= _PAGE:
        stride = (last - first) // _SAMPLES
        positions = range(first, last + 1, stride)
        samples = [entry for at in positions for entry in await _sample(journal, log, at)]
        expired = _last_expired_of(samples, kept_ms)
        if not expired:
            return first - 1
        first, last = max(first, expired - stride), min(last, expired + stride)
    page = await journal.read(log, first - 1, last - first + 1)
    return _last_expired_of(page, kept_ms) or first - 1


async def _sample(journal: Reader, log: str, position: int) -> list[Entry]:
    """Gives none from a lost archive file, so that old history cannot hold up the refill."""
    try:
        return await journal.read(log, position - 1, 1)
    except ArchiveError:
        return []


def _last_expired_of(entries: Iterable[Entry], kept_ms: range) -> int:
    """The position of the last expired entry, or 0.

    A time in the future, or before that of an earlier entry, is ignored as a wrong clock's.
    """
    position = latest_ms = 0
    for entry in entries:
        if entry.time_ms in kept_ms:
            break
        if latest_ms <= entry.time_ms < kept_ms.start:
            position, latest_ms = entry.position, entry.time_ms
    return position
