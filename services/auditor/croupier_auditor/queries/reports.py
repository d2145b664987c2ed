"""Reports by gaming day, from the index."""

import asyncio
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from croupier.durations import DAY_MS
from croupier.games.registry import game_named
from croupier.gaming_days import Calendar
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.v1 import reports_pb2 as pb
from croupier_auditor.games.figures import MICRO, Category
from croupier_auditor.games.registry import reporting_for
from croupier_auditor.index.batch import OWED, NoteRow
from croupier_auditor.index.event_text import with_local_times
from croupier_auditor.index.indexer import FLOOR, LINES, RETURNS, TABLES

PAGE_NOTES = 10_000

# The chance outside a 99.9% band, on each side.
_TAIL = 0.0005
_DEVIATIONS = NormalDist().inv_cdf(1 - _TAIL)

_TALLIES = """
    SELECT width_bucket(quarter_ms, %(starts)s::bigint[]) - 1, subject, figure, sum(amount)
    FROM croupier.audit_tallies
    WHERE sheet = %(sheet)s AND quarter_ms >= %(start)s AND quarter_ms < %(end)s
    GROUP BY 1, 2, 3 ORDER BY 1, 2
"""
# What players were owed at each day's end, from its entry with the highest ledger position,
# whatever the clock did. Bucket 0 is the last day before the report on which anything was written.
_OWED = """
    SELECT DISTINCT ON (1) width_bucket(quarter_ms, %(starts)s::bigint[]), cents.amount
    FROM croupier.audit_tallies AS cents
    JOIN croupier.audit_tallies AS place USING (sheet, quarter_ms)
    WHERE sheet = %(sheet)s AND cents.figure = 'cents' AND place.figure = 'position'
        AND quarter_ms < %(end)s AND quarter_ms > coalesce((
            SELECT max(quarter_ms) FROM croupier.audit_tallies
            WHERE sheet = %(sheet)s AND quarter_ms < %(start)s
        ), 0) - %(day_ms)s
    ORDER BY 1, place.amount DESC
"""
# A page ends with all the notes of its last entry.
_NOTES = """
    SELECT * FROM (
        SELECT * FROM croupier.audit_notes
        WHERE time_ms >= %(start)s AND time_ms < %(end)s AND (amount_cents IS NOT NULL) = %(large)s
            AND (time_ms, log, position) > (%(time_ms)s, %(log)s, %(position)s)
        ORDER BY time_ms, log, position FETCH FIRST (%(rows)s) ROWS WITH TIES
    ) AS page ORDER BY time_ms, log, position, subject
"""
_PLACE = r"(-?\d{1,18})\.([a-z0-9-]{0,20})\.(-?\d{1,18})"
_PAGE_TOKEN = re.compile(f"{_PLACE}/{_PLACE}", re.ASCII)


class _Place(NamedTuple):
    """How far a list has been read."""

    time_ms: int = 0
    log: str = ""
    position: int = 0

    def __str__(self) -> str:
        return f"{self.time_ms}.{self.log}.{self.position}"


class _Page(NamedTuple):
    notes: list[NoteRow]
    end: _Place
    has_more: bool


# The figures of each day and subject.
Tallies = Mapping[tuple[str, str], Counter[str]]


class Reporter:
    def __init__(self, journal: Journal, calendar: Calendar, days: Sequence[date]) -> None:
        self._journal, self._calendar = journal, calendar
        self._days = [day.isoformat() for day in days]
        self._period = calendar.period_on(days[-1]).message()
        self._starts = [calendar.start_ms(day) for day in days]
        self.end_ms = calendar.start_ms(days[-1] + timedelta(1))
        self._span = {"starts": self._starts, "start": self._starts[0], "end": self.end_ms}

    async def report(self, page_token: str = "") -> pb.Report:
        large_after, significant_after = _places(page_token)
        large = await self._page(large_after, large=True)
        significant = await self._page(significant_after, large=False)
        has_more = large.has_more or significant.has_more
        report = pb.Report(
            first_day=self._days[0],
            last_day=self._days[-1],
            time_zone=self._period.time_zone,
            cut_off=self._period.cut_off,
            calendar=self._calendar.messages(),
            large_transactions=map(self._large_transaction, large.notes),
            significant_events=map(self._significant_event, significant.notes),
            cut_short=has_more,
            next_page_token=f"{large.end}/{significant.end}" if has_more else "",
        )
        if not page_token:
            report.tables.extend(table_figures(await self._tallies(TABLES)))
            report.days.extend(await self._day_figures(report.tables))
            report.returns.extend(await self.returns())
            lines = await self._tallies(LINES)
            report.frequencies.extend(await asyncio.to_thread(_frequencies, lines))
        return report

    async def returns(self) -> list[pb.PayTableReturn]:
        return [
            pay_table_return(*key, figures)
            for key, figures in (await self._tallies(RETURNS)).items()
        ]

    async def _tallies(self, sheet: str) -> Tallies:
        tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for day, subject, figure, sum_ in await self._journal.rows(
            _TALLIES, {"sheet": sheet, **self._span}
        ):
            tallies[self._days[day], subject][figure] = int(sum_)
        return tallies

    async def _day_figures(self, tables: Sequence[pb.TableFigures]) -> list[pb.DayFigures]:
        floor = await self._tallies(FLOOR)
        params = {"sheet": OWED, "day_ms": DAY_MS, **self._span}
        owed = {number: int(cents) for number, cents in await self._journal.rows(_OWED, params)}
        days, owed_cents = {}, owed.get(0, 0)
        for number, day in enumerate(self._days, 1):
            figures = floor.get((day, ""), Counter())
            owed_cents = owed.get(number, owed_cents)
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
            banked_drop[table.day] += table.drop_cents if game_named(table.game).is_banked else 0
            total.hold = _share(total.win_cents, banked_drop[table.day])
        return list(days.values())

    async def _page(self, after: _Place, *, large: bool) -> _Page:
        notes = await self._notes(after, PAGE_NOTES, large=large)
        end = _Place(*notes[-1][:3]) if notes else after
        has_more = len(notes) >= PAGE_NOTES and bool(await self._notes(end, 1, large=large))
        return _Page(notes, end, has_more)

    async def _notes(self, after: _Place, rows: int, *, large: bool) -> list[NoteRow]:
        params = {"rows": rows, "large": large, **after._asdict(), **self._span}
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
            detail=with_local_times(note.detail, self._calendar),
            entry=f"{note.log}:{note.position}",
        )


def _places(page_token: str) -> tuple[_Place, _Place]:
    if not page_token:
        return _Place(), _Place()
    if not (token := _PAGE_TOKEN.fullmatch(page_token)):
        raise Refused(CallReason.BAD_FIELD, "page_token is not one that GetReport gave")
    large, significant = (_Place(int(token[n]), token[n + 1], int(token[n + 2])) for n in (1, 4))
    return large, significant


def table_figures(tallies: Tallies) -> Iterator[pb.TableFigures]:
    """Books the house's part as win or as rake. Raises `UnknownGame` if it cannot tell which."""
    for (day, subject), figures in tallies.items():
        table_id, _, game = subject.rpartition("/")
        win_cents = figures["house"] if game_named(game).is_banked else 0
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
    # The band's top is raised by one top prize. That outweighs the normal band of many thousand
    # bets, and is no cause for alarm.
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
    dealt_by_game: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, subject), figures in tallies.items():
        game, _, key = subject.partition("/")
        dealt_by_game[game][key] += figures["dealt"]
    return [
        _frequency(category, dealt[key], dealt.total())
        for game, dealt in sorted(dealt_by_game.items())
        for key, category in reporting_for(game).categories().items()
    ]


def _frequency(category: Category, dealt: int, rounds: int) -> pb.HandFrequency:
    # SciPy is slow to import, and only this needs it.
    from scipy.special import bdtr

    chance = category.chance
    low, high = (
        bisect_left(range(rounds), share, key=lambda count: bdtr(count, rounds, chance))
        for share in (_TAIL, 1 - _TAIL)
    )
    return pb.HandFrequency(
        category=category.label,
        dealt=dealt,
        expected=rounds * chance,
        band_low=low,
        band_high=high,
        outside_band=not low <= dealt <= high,
    )


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
