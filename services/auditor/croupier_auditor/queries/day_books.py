"""Each gaming day's movements of money and its closing balances, without reversed receipts.

A reversal, its replacement and a corrected count are entries of the day that they were made on.
Here they are moved to the day of the mistake, and the balances between the two are restated.
"""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from croupier.durations import DAY_MS
from croupier.journal import Journal
from croupier_auditor.index.batch import FLOOR, LEVELS
from croupier_auditor.queries.days import Days, read_tallies

# The balances at each day's end, from its entry with the highest ledger position, whatever the
# clock did. Bucket 0 is the last day before the report on which anything was written.
_LEVELS = """
    SELECT bucket, figure, amount FROM (
        SELECT width_bucket(quarter_ms, %(starts)s::bigint[]) AS bucket, quarter_ms,
            row_number() OVER (
                PARTITION BY width_bucket(quarter_ms, %(starts)s::bigint[]) ORDER BY amount DESC
            ) AS from_last
        FROM croupier.audit_tallies
        WHERE sheet = %(sheet)s AND figure = 'position'
            AND quarter_ms < %(end)s AND quarter_ms > coalesce((
                SELECT max(quarter_ms) FROM croupier.audit_tallies
                WHERE sheet = %(sheet)s AND quarter_ms < %(start)s
            ), 0) - %(day_ms)s
    ) AS quarter JOIN croupier.audit_tallies USING (quarter_ms)
    WHERE from_last = 1 AND sheet = %(sheet)s
"""
# A replacement finds the wrong receipt through the reversal of the same receipt.
_CORRECTIONS = """
    SELECT fix.position, figure, cents, drawer, wrong.position, wrong.time_ms,
        closed_at, closed_ms, handed_to
    FROM (
        SELECT *, max(slip_position) OVER (PARTITION BY receipt_number) AS of_wrong
        FROM croupier.audit_corrections
    ) AS fix
    LEFT JOIN croupier.journal AS wrong ON wrong.log = 'ledger' AND wrong.position = of_wrong
    LEFT JOIN croupier.audit_drawers ON number = drawer AND closed_at < fix.position
    ORDER BY 1
"""


class DayBooks(NamedTuple):
    day: str
    moved: Counter[str]
    # Balances, and the "position" in the ledger at which they stood.
    opening: Counter[str]
    closing: Counter[str]


class _Moment(NamedTuple):
    position: int
    time_ms: int


class _Correction(NamedTuple):
    position: int
    figure: str
    cents: int
    drawer: int
    wrong: _Moment | None
    # The drawer's close, if that came before the correction.
    close: _Moment | None
    is_handover: bool


class _Restatement:
    def __init__(self, days: Days, moved: dict[str, Counter[str]], levels: list[Counter[str]]):
        self._days, self._moved, self._levels = days, moved, levels

    def correct_receipt(self, fix: _Correction, wrong: _Moment) -> None:
        added_cents = -fix.cents if fix.figure == "payouts" else fix.cents
        self._move(wrong, fix.figure, fix.cents)
        self._shift("owed", wrong, fix.position, added_cents)
        if fix.figure == "adjustments":
            return
        # The count at a drawer's close found the cash that was really there, and booked a variance.
        until = fix.close.position if fix.close else fix.position
        self._shift("drawers" if fix.drawer else "no_drawer", wrong, until, added_cents)
        if fix.close:
            self._move(max(fix.close, wrong), "variance", -added_cents)

    def correct_count(self, fix: _Correction, close: _Moment) -> None:
        self._move(close, "variance", fix.cents)
        self._move(close, "from_drawers", 0 if fix.is_handover else fix.cents)
        self._shift("drawers" if fix.is_handover else "vault", close, fix.position, fix.cents)

    def _move(self, moment: _Moment, figure: str, cents: int) -> None:
        if self._days.start_ms <= moment.time_ms < self._days.end_ms:
            self._moved[self._days.span_of(moment.time_ms)][figure] += cents

    def _shift(self, figure: str, since: _Moment, until_position: int, cents: int) -> None:
        for level in self._levels:
            if since.position <= level["position"] < until_position:
                level[figure] += cents


async def read_day_books(journal: Journal, days: Days) -> list[DayBooks]:
    tallies = await read_tallies(journal, days, FLOOR)
    moved = {day: tallies.get((day, ""), Counter()) for day in days.names}
    levels = await _read_levels(journal, days)
    restatement = _Restatement(days, moved, levels)
    for fix in await _read_corrections(journal):
        if fix.wrong:
            restatement.correct_receipt(fix, fix.wrong)
        elif fix.close and fix.figure == "counted":
            restatement.correct_count(fix, fix.close)
    return [DayBooks(day, moved[day], *levels[n : n + 2]) for n, day in enumerate(days.names)]


async def _read_levels(journal: Journal, days: Days) -> list[Counter[str]]:
    """The balances before the first day, and at the end of each."""
    levels: list[Counter[str]] = [Counter() for _ in range(len(days.names) + 1)]
    params = {"sheet": LEVELS, "day_ms": DAY_MS, **days.params}
    for bucket, figure, amount in await journal.rows(_LEVELS, params):
        levels[bucket][figure] = int(amount)
    for before, level in pairwise(levels):
        if not level:
            level.update(before)
    return levels


async def _read_corrections(journal: Journal) -> list[_Correction]:
    corrections: dict[int, _Correction] = {}
    for *own, wrong_at, wrong_ms, closed_at, closed_ms, handed_to in await journal.rows(
        _CORRECTIONS
    ):
        wrong = _Moment(wrong_at, wrong_ms) if wrong_at else None
        # A replacement that is itself reversed goes back to the first wrong receipt.
        if replacement := corrections.get(wrong_at):
            wrong = replacement.wrong
        close = _Moment(closed_at, closed_ms) if closed_at else None
        corrections[own[0]] = _Correction._make((*own, wrong, close, bool(handed_to)))
    return list(corrections.values())
