"""Reports by gaming day or for a whole period, from the index."""

import asyncio
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence

from google.protobuf.message import Message

from croupier.games.registry import game_named
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.v1 import reports_pb2 as pb
from croupier.v1.auditor_pb2 import GetReportRequest
from croupier_auditor.games.figures import Category
from croupier_auditor.games.registry import reporting_for
from croupier_auditor.index.batch import JACKPOTS, LINES, RETURNS, TABLES, TOURNAMENTS
from croupier_auditor.queries.cage_sheets import cash_figures, read_drawers, vault_figures
from croupier_auditor.queries.day_books import DayBooks, read_day_books
from croupier_auditor.queries.days import Days, Tallies, read_tallies
from croupier_auditor.queries.dealing import read_dealing
from croupier_auditor.queries.jackpots import jackpot_figures
from croupier_auditor.queries.large_cash import LargeCashPage, large_transactions, read_large_cash
from croupier_auditor.queries.notes import (
    EVENTS,
    LARGE,
    NotePage,
    Place,
    bad_page_token,
    filter_params,
    read_page,
    significant_event,
)
from croupier_auditor.queries.players import PlayerPage, PlayerPlace, read_players
from croupier_auditor.queries.returns import TAIL, pay_table_return

PAGE_NOTES = 10_000

_SHEETS = {field.name for field in pb.Report.DESCRIPTOR.fields if field.message_type} - {"calendar"}


class Reporter:
    def __init__(self, journal: Journal, days: Days) -> None:
        self._journal, self._days = journal, days

    async def report(self, request: GetReportRequest) -> pb.Report:
        days, sheets = self._days, set(request.sheets or _SHEETS)
        if not sheets <= _SHEETS:
            raise Refused(CallReason.BAD_FIELD, f"sheets are any of {', '.join(sorted(_SHEETS))}")
        report = await self._lists(request, sheets)
        period = days.calendar.period_on(days.last).message()
        report.first_day, report.last_day = days.first.isoformat(), days.last.isoformat()
        report.time_zone, report.cut_off = period.time_zone, period.cut_off
        report.calendar.extend(days.calendar.messages())
        if not request.page_token:
            async for sheet, rows in self._figures(sheets):
                if sheet in sheets:
                    getattr(report, sheet).extend(rows)
        return report

    async def returns(self) -> list[pb.PayTableReturn]:
        return [
            pay_table_return(*key, figures)
            for key, figures in (await self._tallies(RETURNS)).items()
        ]

    async def _tallies(self, sheet: str) -> Tallies:
        return await read_tallies(self._journal, self._days, sheet)

    async def _figures(self, sheets: set[str]) -> AsyncIterator[tuple[str, Iterable[Message]]]:
        """The rows of those sheets that have no pages, and of any that are read along with them."""
        if sheets & {"days", "tables", "tournaments", "jackpots", "cash", "vault"}:
            tables = list(table_figures(await self._tallies(TABLES)))
            tournaments = [
                pb.TournamentFigures(day=day, tournament_id=tournament_id, **figures)
                for (day, tournament_id), figures in (await self._tallies(TOURNAMENTS)).items()
            ]
            books = await read_day_books(self._journal, self._days)
            yield "tables", tables
            yield "tournaments", tournaments
            yield "jackpots", jackpot_figures(books, await self._tallies(JACKPOTS))
            yield "days", _day_figures(books, tables, tournaments)
            yield "cash", map(cash_figures, books)
            yield "vault", map(vault_figures, books)
        if "drawers" in sheets:
            yield "drawers", await read_drawers(self._journal, self._days)
        if "returns" in sheets:
            yield "returns", await self.returns()
        if sheets & {"dealing", "suspect_cards"}:
            dealing, suspect_cards = await read_dealing(self._journal, self._days)
            yield "dealing", dealing
            yield "suspect_cards", suspect_cards
        if "frequencies" in sheets:
            yield "frequencies", await asyncio.to_thread(_frequencies, await self._tallies(LINES))

    async def _lists(self, request: GetReportRequest, sheets: set[str]) -> pb.Report:
        """A page of each of those sheets that have pages."""
        journal, days = self._journal, self._days.by_day()
        (cash_end, large_end, events_end), players_end = _places(request.page_token)
        players = PlayerPage([], players_end, has_more=False)
        cash = LargeCashPage([], cash_end.position, has_more=False)
        large, events = (NotePage([], end, has_more=False) for end in (large_end, events_end))
        if "players" in sheets:
            wanted = request.player_ids
            players = await read_players(journal, self._days, wanted, players.end, PAGE_NOTES)
        if "large_cash" in sheets:
            cash = await read_large_cash(journal, days, cash.end, PAGE_NOTES)
        if "large_transactions" in sheets:
            large = await read_page(journal, LARGE, days.params, large.end, PAGE_NOTES)
        if "significant_events" in sheets:
            params = days.params | filter_params(request.events)
            events = await read_page(journal, EVENTS, params, events.end, PAGE_NOTES)
        has_more = cash.has_more or large.has_more or events.has_more or players.has_more
        page_token = f"{Place(position=cash.end)}/{large.end}/{events.end}/{players.end}"
        return pb.Report(
            players=players.rows,
            large_cash=cash.rows,
            large_transactions=await large_transactions(journal, days, large.notes),
            significant_events=(significant_event(note, days) for note in events.notes),
            cut_short=has_more,
            next_page_token=page_token if has_more else "",
        )


def _places(page_token: str) -> tuple[list[Place], PlayerPlace]:
    """How far large cash, large transactions and events have been read, and how far players."""
    if not page_token:
        return [Place()] * 3, PlayerPlace()
    *of_notes, of_players = page_token.split("/", 3)
    if len(of_notes) != 3:
        raise bad_page_token()
    return list(map(Place.parse, of_notes)), PlayerPlace.parse(of_players)


def _day_figures(
    books: Sequence[DayBooks],
    tables: Sequence[pb.TableFigures],
    tournaments: Sequence[pb.TournamentFigures],
) -> list[pb.DayFigures]:
    days = {
        day: pb.DayFigures(
            day=day,
            deposits_cents=moved["deposits"] + moved["play_money"],
            payouts_cents=moved["payouts"],
            adjustments_cents=moved["adjustments"],
            owed_to_players_cents=closing["owed"],
            in_tournaments_cents=closing["in_tournaments"],
            in_jackpots_cents=closing["in_jackpots"],
            jackpot_seeds_cents=moved["jackpot_seeds"],
        )
        for day, moved, _, closing in books
    }
    banked_drop: Counter[str] = Counter()
    for table in tables:
        total = days[table.day]
        for figure in ("hands", "voids", "drop_cents", "win_cents", "rake_cents"):
            setattr(total, figure, getattr(total, figure) + getattr(table, figure))
        banked_drop[table.day] += table.drop_cents if game_named(table.game).is_banked else 0
        total.hold = _share(total.win_cents, banked_drop[table.day])
    for tournament in tournaments:
        total = days[tournament.day]
        total.hands += tournament.hands
        total.voids += tournament.voids
        total.tournament_fees_cents += tournament.fees_cents
        total.overlays_cents += tournament.overlay_cents
    return list(days.values())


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
        for share in (TAIL, 1 - TAIL)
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
