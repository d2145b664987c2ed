"""Reading the rows that prove others, and finding where a log's vouched history ends."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import LiteralString

from psycopg.abc import Params

from croupier.journal.entry import CONTROL_LOG, START, Entry, Head, chain_hash
from croupier.journal.vouchers import (
    WRITER_OF,
    Forgery,
    Row,
    VoucherChecker,
    linked,
    unproved,
    vouches_for,
)

Query = Callable[[LiteralString, Params], Awaitable[list[Row]]]

MAX_POSITION = 2**63 - 1
# How many entries before its end a log is checked for a break, before anything is added to it.
TAKE_DEPTH = 2_000

# Reading this many rows between two that need proof costs about as much as a signature check.
_GAP = 48
_SPANS_AT_ONCE = 200
_VOUCHERS_AT_ONCE = 500
_LOG, _POSITION = itemgetter(0), itemgetter(1)

# Each span with the row before it, and on to the end of its commit.
_RUNS = """
    SELECT entry.* FROM unnest(%(firsts)s::bigint[], %(lasts)s::bigint[]) AS span (first, last),
    LATERAL (
        SELECT coalesce(min(position), last) AS commit_end FROM (
            SELECT position FROM croupier.journal
            WHERE log = %(log)s AND position >= last AND voucher <> '' ORDER BY position LIMIT 1
        ) AS next
    ) AS commit,
    LATERAL (
        SELECT * FROM croupier.journal
        WHERE log = %(log)s AND position BETWEEN first - 1 AND commit_end ORDER BY position
    ) AS entry
"""
_VOUCHERS = """
    SELECT position, hash, voucher FROM croupier.journal
    WHERE log = %s AND position BETWEEN 1 AND %s AND voucher <> '' ORDER BY position DESC LIMIT %s
"""
_UNBROKEN_FROM = "SELECT croupier.unbroken_from(%s)"
_SPAN = """
    SELECT * FROM croupier.journal WHERE log = %s AND position BETWEEN %s AND %s ORDER BY position
"""
_OUTSIDE = """
    SELECT *, count(*) OVER () FROM (
        SELECT * FROM croupier.journal WHERE log = %(log)s AND position < 1
        UNION ALL
        SELECT * FROM croupier.journal
        WHERE log = %(log)s AND position > %(head)s AND position <= %(end)s
    ) AS outside ORDER BY position LIMIT 1
"""


class _ProvedHashes:
    _BLOCK, _SIZE = 256, len(START.hash)

    def __init__(self) -> None:
        self._blocks: defaultdict[tuple[str, int], bytearray] = defaultdict(
            lambda: bytearray(self._BLOCK * self._SIZE)
        )

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            block, index = divmod(row[1], self._BLOCK)
            self._blocks[row[0], block][index * self._SIZE : (index + 1) * self._SIZE] = row[9]

    def prove(self, row: Row) -> bool:
        log, position, hash_ = row[0], row[1], row[9]
        due = chain_hash(self._at(log, position - 1), *row[:9])
        return self._at(log, position) == due and due == bytes(hash_)

    def _at(self, log: str, position: int) -> bytes:
        block, index = divmod(position, self._BLOCK)
        hashes = self._blocks.get((log, block), b"")
        return bytes(hashes[index * self._SIZE : (index + 1) * self._SIZE])


class Proofs:
    def __init__(self, query: Query, keys: VoucherChecker) -> None:
        self._query, self._keys = query, keys
        self._remembered: _ProvedHashes | None = None

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Keeps the hashes of all rows that it proves in the block, at 32 bytes each.

        A log's tables share its commits, so each would otherwise have them read and proved again.
        """
        self._remembered = _ProvedHashes()
        try:
            yield
        finally:
            self._remembered = None

    async def unproved(
        self, rows: Sequence[Row], anchors: Collection[tuple[str, int]] = ()
    ) -> list[Row]:
        """The rows that no voucher covers. It reads the neighbours of those that need them.

        `anchors` are the places of rows that need no proof, since the caller knows their hashes.
        """
        left: list[Row] = []
        if self._remembered is not None:
            rows = [row for row in rows if not self._remembered.prove(row)]
        for log, in_log in groupby(sorted(rows, key=_LOG), _LOG):
            run = sorted(in_log, key=_POSITION)
            in_doubt = [row for row in unproved(self._keys, run) if row[:2] not in anchors]
            if in_doubt:
                proved = await self._proved_around(log, [row[1] for row in in_doubt])
                left += (row for row in in_doubt if row[:10] not in proved)
        return left

    async def vouched_head(
        self, log: str, end: int = MAX_POSITION, known: Head = START, depth: int = TAKE_DEPTH
    ) -> Head:
        """The last entry up to `end` that its writer vouched for.

        A voucher from a commit that failed is genuine too, but its entries fit on nowhere. So the
        chain must be unbroken for `depth` entries, or back to the `known` head.
        """
        while (head := await self._last_voucher(log, end)) not in (START, known) and depth:
            first = max(head.position - depth, known.position if known < head else 0)
            if (broken_at := await self._first_break(log, first, head)) is None:
                break
            end = broken_at - 1
        return head

    async def forgery(self, log: str, head: Head, end: int) -> Forgery | None:
        """The entries up to `end` that lie outside the log's vouched history."""
        rows = await self._rows(log, _OUTSIDE, {"log": log, "head": head.position, "end": end})
        return Forgery(Entry._make(rows[0][:10]), rows[0][-1]) if rows else None

    async def is_stored(self, entry: Entry) -> bool:
        rows = await self._rows(entry.log, _SPAN, (entry.log, entry.position, entry.position))
        return any(row[:10] == entry for row in rows)

    async def _proved_around(self, log: str, positions: Sequence[int]) -> set[Row]:
        proved: set[Row] = set()
        spans, wanted = list(_spans([at for at in positions if at > 0])), set(positions)
        for start in range(0, len(spans), _SPANS_AT_ONCE):
            firsts, lasts = map(list, zip(*spans[start : start + _SPANS_AT_ONCE], strict=True))
            found = await self._rows(log, _RUNS, {"log": log, "firsts": firsts, "lasts": lasts})
            run = sorted({row[1]: row for row in found}.values(), key=_POSITION)
            failed = {row[1] for row in unproved(self._keys, run)}
            if self._remembered is not None:
                self._remembered.add(row for row in run if row[1] not in failed)
            proved.update(row[:10] for row in run if row[1] in wanted and row[1] not in failed)
        return proved

    async def _last_voucher(self, log: str, end: int) -> Head:
        if log not in WRITER_OF:
            return START
        limit = 1
        while end > 0 and (rows := await self._rows(log, _VOUCHERS, (log, end, limit))):
            for position, hash_, voucher in rows:
                if vouches_for(self._keys, log, head := Head(position, hash_), voucher):
                    return head
            end, limit = head.position - 1, _VOUCHERS_AT_ONCE
        return START

    async def _first_break(self, log: str, first: int, head: Head) -> int | None:
        """The position of the first entry after `first` that does not follow the one before."""
        rows = await self._rows(log, _SPAN, (log, max(first, 1), head.position))
        pairs = zip(rows, linked(rows), strict=True)
        breaks = [row[1] for row, is_linked in pairs if row[1] > first and not is_linked]
        if breaks and log != CONTROL_LOG:
            # The archive leaves gaps. It is asked last, since rows may leave at any moment.
            [(first,)] = await self._query(_UNBROKEN_FROM, (log,))
        return next((position for position in breaks if position > first), None)

    async def _rows(self, log: str, query: LiteralString, params: Params) -> list[Row]:
        # Some services may read no other log than the control log, which they do through its view.
        if log == CONTROL_LOG:
            query = query.replace("croupier.journal", "croupier.control")
        return await self._query(query, params)


def _spans(positions: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Joins positions, given in order, that are close together."""
    start = 0
    for index, position in enumerate(positions, 1):
        if index == len(positions) or positions[index] - position > _GAP:
            yield positions[start], position
            start = index
