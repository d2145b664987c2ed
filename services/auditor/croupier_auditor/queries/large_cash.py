"""Large cash by person and gaming day, and the rolling flags, without reversed receipts."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from croupier.durations import DAY_MS, MINUTE_MS
from croupier.journal import Journal
from croupier.ledger.receipts import CASH_KINDS
from croupier.v1.reports_pb2 import CashPart, LargeCash, LargeTransaction
from croupier_auditor.index.batch import CashRow, NoteRow
from croupier_auditor.queries.days import Days

# The wallet's 24 hours can be up to a minute longer.
_WALLET_DAY_MS = DAY_MS + MINUTE_MS

_IN_DAYS = "FROM croupier.audit_cash WHERE time_ms >= %(start)s AND time_ms < %(end)s"
# Each player's day in one direction that may be large, in the order of their first parts.
_CANDIDATES = f"""
    SELECT width_bucket(time_ms, %(starts)s::bigint[]) - 1, player_id, kind, min(position), count(*)
    {_IN_DAYS} AND reversed_at IS NULL GROUP BY 1, 2, 3
    HAVING min(position) > %(after)s
        AND (bool_or(flagged) OR sum(amount_cents) >= min(threshold_cents))
    ORDER BY 4 LIMIT %(parts)s + 1
"""
# Those players' cash of these days, and of the 24 hours before and after.
_CASH = f"""
    SELECT cash.* FROM croupier.audit_cash AS cash JOIN (
        SELECT player_id, min(steady_ms) AS first_ms, max(steady_ms) AS last_ms
        {_IN_DAYS} AND player_id = ANY(%(players)s) GROUP BY 1
    ) AS span USING (player_id)
    WHERE steady_ms > first_ms - %(day_ms)s AND steady_ms < last_ms + %(day_ms)s
    ORDER BY steady_ms, position
"""


class LargeCashPage(NamedTuple):
    rows: list[LargeCash]
    # The position of the last row's first part.
    end: int
    has_more: bool


class CashRun:
    """One player's cash in one direction, in the order of steady time."""

    def __init__(self, rows: Sequence[CashRow], days: Days) -> None:
        self._days = days
        self._reversed = [row for row in rows if row.reversed_at]
        self._rows = [row for row in rows if not row.reversed_at]
        self._sums = [0, *accumulate(row.amount_cents for row in self._rows)]
        self._index = {row.position: index for index, row in enumerate(self._rows)}
        self._by_day: dict[str, list[int]] = defaultdict(list)
        for index, row in enumerate(self._rows):
            if days.start_ms <= row.time_ms < days.end_ms:
                self._by_day[days.name_of(row.time_ms)].append(index)

    def flagged_total(self, position: int) -> int | None:
        """The 24 hours' total at an entry, or None if its flag does not stand."""
        index = self._index.get(position)
        if index is None or not (row := self._rows[index]).flagged:
            return None
        cents = self._total(self._window(index))
        is_needless = cents < row.threshold_cents and any(
            wrong.position < position < (wrong.reversed_at or 0)
            and wrong.steady_ms > row.steady_ms - _WALLET_DAY_MS
            for wrong in self._reversed
        )
        return None if is_needless else cents

    def large_cash(self, day: str) -> LargeCash | None:
        if not (indexes := self._by_day.get(day)):
            return None
        own = [self._rows[index] for index in indexes]
        windows = [self._window(n) for n in indexes if self.flagged_total(self._rows[n].position)]
        total_cents = sum(row.amount_cents for row in own)
        if not windows and total_cents < min(row.threshold_cents for row in own):
            return None
        first = min([indexes[0], *(window.start for window in windows)])
        stop = max([indexes[-1] + 1, *(window.stop for window in windows)])
        return LargeCash(
            day=day,
            player_id=own[0].player_id,
            kind=own[0].kind,
            total_cents=total_cents,
            rolling_cents=max(map(self._total, windows), default=0),
            parts=map(self._part, self._rows[first:stop]),
        )

    def _window(self, index: int) -> range:
        """The indexes of the 24 hours that end with a row.

        A backdated row is flagged with the later cash that was already known, so its 24 hours may
        end with one of those instead, whichever gives most.
        """
        rows, row, stop = self._rows, self._rows[index], index + 1
        while (
            stop < len(rows)
            and rows[stop].position < row.position
            and rows[stop].steady_ms < row.steady_ms + DAY_MS
        ):
            stop += 1
        return max(map(self._day_up_to, range(index, stop)), key=self._total)

    def _day_up_to(self, index: int) -> range:
        since_ms = self._rows[index].steady_ms - DAY_MS
        return range(bisect_right(self._rows, since_ms, key=lambda row: row.steady_ms), index + 1)

    def _total(self, window: range) -> int:
        return self._sums[window.stop] - self._sums[window.start]

    def _part(self, row: CashRow) -> CashPart:
        return CashPart(
            day=self._days.name_of(row.time_ms),
            time_ms=row.time_ms,
            receipt_number=row.receipt_number,
            amount_cents=row.amount_cents,
            staff_id=row.staff_id,
            flagged=self.flagged_total(row.position) is not None,
        )


async def read_large_cash(journal: Journal, days: Days, after: int, parts: int) -> LargeCashPage:
    """A page of whole rows, which ends once it has that many parts."""
    found = await journal.rows(_CANDIDATES, days.params | {"after": after, "parts": parts})
    before = accumulate((count for *_, count in found), initial=0)
    page = [row for row, earlier in zip(found, before, strict=False) if earlier < parts]
    runs = await _read_runs(journal, days, (player_id for _, player_id, *_ in page))
    rows = (runs[player_id, kind].large_cash(days.names[day]) for day, player_id, kind, *_ in page)
    return LargeCashPage(
        list(filter(None, rows)), page[-1][3] if page else after, len(page) < len(found)
    )


async def large_transactions(
    journal: Journal, days: Days, notes: Sequence[NoteRow]
) -> Iterator[LargeTransaction]:
    """The notes' rows, without reversed receipts and the flags that only they caused."""
    runs = await _read_runs(journal, days, (n.subject for n in notes if n.kind in CASH_KINDS))

    def total_cents(note: NoteRow) -> int | None:
        if note.kind not in CASH_KINDS:
            return note.amount_cents
        return runs[note.subject, note.kind].flagged_total(note.position)

    return (
        LargeTransaction(
            day=days.name_of(note.time_ms),
            time_ms=note.time_ms,
            kind=note.kind,
            player_id=note.subject,
            amount_cents=note.amount_cents or 0,
            staff_id=note.staff_id,
            entry=f"{note.log}:{note.position}",
            total_cents=cents,
        )
        for note in notes
        if (cents := total_cents(note)) is not None
    )


async def _read_runs(
    journal: Journal, days: Days, player_ids: Iterable[str]
) -> dict[tuple[str, str], CashRun]:
    params = days.params | {"players": list(set(player_ids)), "day_ms": _WALLET_DAY_MS}
    rows: dict[tuple[str, str], list[CashRow]] = defaultdict(list)
    for row in map(CashRow._make, await journal.rows(_CASH, params)):
        rows[row.player_id, row.kind].append(row)
    return {key: CashRun(run, days) for key, run in rows.items()}
