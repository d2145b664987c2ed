"""Reports by gaming day, from the index."""

import asyncio
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from math import sqrt
from statistics import NormalDist

from croupier.games.grand_prix.pay_table import HANDS_BY_LINE, Line
from croupier.gaming_days import Calendar
from croupier.journal import Journal
from croupier.v1 import reports_pb2 as pb
from croupier_auditor.index.batch import NoteRow
from croupier_auditor.index.indexer import FLOOR, LINES, RETURNS, TABLES
from croupier_auditor.index.returns import MICRO

MAX_NOTES = 10_000

# Of a 99.9% band, on each side.
_TAIL = 0.0005
_DEVIATIONS = NormalDist().inv_cdf(1 - _TAIL)
_LINE_NAMES = {Line.HIGH_PAIR: "pair of tens or better", Line.NOTHING: "anything lower"}

_TALLIES = """
    SELECT width_bucket(quarter_ms, %(starts)s::bigint[]) - 1, subject, figure, sum(amount)
    FROM croupier.audit_tallies
    WHERE sheet = %(sheet)s AND quarter_ms >= %(start)s AND quarter_ms < %(end)s
    GROUP BY 1, 2, 3 ORDER BY 1, 2
"""
_OWED_BEFORE = """
    SELECT coalesce(sum(amount), 0) FROM croupier.audit_tallies
    WHERE sheet = %s AND figure = 'owed' AND quarter_ms < %s
"""
_NOTES = """
    SELECT * FROM croupier.audit_notes
    WHERE time_ms >= %s AND time_ms < %s AND (amount_cents IS NOT NULL) = %s
    ORDER BY time_ms, log, position, subject LIMIT %s
"""

# The figures of each day and subject.
Tallies = Mapping[tuple[str, str], Counter[str]]


class Reporter:
    def __init__(self, journal: Journal, calendar: Calendar, days: Sequence[date]) -> None:
        self._journal, self._calendar = journal, calendar
        self._days = [day.isoformat() for day in days]
        self._period = calendar.period_on(days[-1]).message()
        self._starts = [calendar.start_ms(day) for day in days]
        self._end_ms = calendar.start_ms(days[-1] + timedelta(1))

    async def report(self) -> pb.Report:
        tables = list(_tables(await self._tallies(TABLES)))
        large, significant = await self._notes(large=True), await self._notes(large=False)
        return pb.Report(
            first_day=self._days[0],
            last_day=self._days[-1],
            time_zone=self._period.time_zone,
            cut_off=self._period.cut_off,
            calendar=self._calendar.messages(),
            days=await self._day_figures(tables),
            tables=tables,
            returns=await self.returns(),
            frequencies=await asyncio.to_thread(_frequencies, await self._tallies(LINES)),
            large_transactions=map(self._large_transaction, large[:MAX_NOTES]),
            significant_events=map(self._significant_event, significant[:MAX_NOTES]),
            cut_short=max(len(large), len(significant)) > MAX_NOTES,
        )

    async def returns(self) -> list[pb.PayTableReturn]:
        return [
            pay_table_return(*key, figures)
            for key, figures in (await self._tallies(RETURNS)).items()
        ]

    async def _tallies(self, sheet: str) -> Tallies:
        span = {"starts": self._starts, "start": self._starts[0], "end": self._end_ms}
        tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for day, subject, figure, sum_ in await self._journal.rows(
            _TALLIES, {"sheet": sheet, **span}
        ):
            tallies[self._days[day], subject][figure] = int(sum_)
        return tallies

    async def _day_figures(self, tables: Sequence[pb.TableFigures]) -> list[pb.DayFigures]:
        floor = await self._tallies(FLOOR)
        owed_cents = int((await self._journal.rows(_OWED_BEFORE, (FLOOR, self._starts[0])))[0][0])
        days = {}
        for day in self._days:
            figures = floor.get((day, ""), Counter())
            owed_cents += figures["owed"]
            days[day] = pb.DayFigures(
                day=day,
                deposits_cents=figures["deposits"],
                payouts_cents=figures["payouts"],
                adjustments_cents=figures["adjustments"],
                owed_to_players_cents=owed_cents,
            )
        banked_drop: Counter[str] = Counter()
        for table in tables:
            total = days[table.day]
            for figure in ("hands", "voids", "drop_cents", "win_cents", "rake_cents"):
                setattr(total, figure, getattr(total, figure) + getattr(table, figure))
            banked_drop[table.day] += table.drop_cents if table.game == "grand_prix" else 0
            total.hold = _share(total.win_cents, banked_drop[table.day])
        return list(days.values())

    async def _notes(self, *, large: bool) -> list[NoteRow]:
        params = self._starts[0], self._end_ms, large, MAX_NOTES + 1
        return list(map(NoteRow._make, await self._journal.rows(_NOTES, params)))

    def _large_transaction(self, note: NoteRow) -> pb.LargeTransaction:
        return pb.LargeTransaction(
            day=self._calendar.day_of(note.time_ms).isoformat(),
            time_ms=note.time_ms,
            kind=note.kind,
            player_id=note.subject,
            amount_cents=note.amount_cents or 0,
            staff_id=note.staff_id,
            entry=f"{note.log}:{note.position}",
        )

    def _significant_event(self, note: NoteRow) -> pb.SignificantEvent:
        return pb.SignificantEvent(
            day=self._calendar.day_of(note.time_ms).isoformat(),
            time_ms=note.time_ms,
            kind=note.kind,
            subject=note.subject,
            staff_id=note.staff_id,
            detail=note.detail,
            entry=f"{note.log}:{note.position}",
        )


def _tables(tallies: Tallies) -> Iterator[pb.TableFigures]:
    for (day, subject), figures in tallies.items():
        table_id, _, game = subject.rpartition("/")
        win_cents = figures["house"] if game == "grand_prix" else 0
        yield pb.TableFigures(
            day=day,
            table_id=table_id,
            game=game,
            hands=figures["hands"],
            voids=figures["voids"],
            drop_cents=figures["drop"],
            win_cents=win_cents,
            hold=_share(win_cents, figures["drop"]),
            rake_cents=figures["house"] - win_cents,
        )


def pay_table_return(day: str, pay_table: str, figures: Counter[str]) -> pb.PayTableReturn:
    base_cents = figures["base"]
    actual, theory = 1 + figures["net"] / base_cents, 1 + figures["theory"] / MICRO / base_cents
    margin = _DEVIATIONS * sqrt(figures["variance"]) / base_cents
    # One top prize outweighs the normal band of many thousand bets, and is no cause for alarm.
    low, high = (
        theory - margin,
        theory + margin + figures["top_prizes"] / figures["bets"] / base_cents,
    )
    return pb.PayTableReturn(
        day=day,
        pay_table=pay_table,
        bets=figures["bets"],
        base_bets_cents=base_cents,
        players_net_cents=figures["net"],
        actual_return=actual,
        theoretical_return=theory,
        band_low=low,
        band_high=high,
        outside_band=not low <= actual <= high,
    )


def _frequencies(tallies: Tallies) -> list[pb.HandFrequency]:
    dealt: Counter[Line] = Counter()
    for (_, line), figures in tallies.items():
        dealt[Line[line]] += figures["dealt"]
    return [_frequency(line, dealt[line], dealt.total()) for line in Line] if dealt else []


def _frequency(line: Line, dealt: int, rounds: int) -> pb.HandFrequency:
    # SciPy is slow to import, and only this needs it.
    from scipy.special import bdtr

    chance = HANDS_BY_LINE[line] / sum(HANDS_BY_LINE.values())
    low, high = (
        bisect_left(range(rounds), share, key=lambda count: bdtr(count, rounds, chance))
        for share in (_TAIL, 1 - _TAIL)
    )
    return pb.HandFrequency(
        category=_LINE_NAMES.get(line, line.name.lower().replace("_", " ")),
        dealt=dealt,
        expected=rounds * chance,
        band_low=low,
        band_high=high,
        outside_band=not low <= dealt <= high,
    )


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
