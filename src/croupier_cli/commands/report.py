"""`croupier report`: the accountant's figures, by gaming day or for a whole period."""

import sys
import time
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from croupier_cli.connect.auditor import History, auditor_at
from croupier_cli.connect.players import id_of, ids_of, names_of
from croupier_cli.connect.target import Target, with_target
from croupier_cli.options import Json, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.v1.reports_pb2 import Report

app = typer.Typer(name="report", help="Reports over any period.", no_args_is_help=True)

# A command's name, its sheets of the report, and its help. CSV has only the first sheet.
_REPORTS = (
    ("day", ("days", "cash"), "Drop, win, hold, rake, voids, cash, and the money owed to players."),
    ("tables", ("tables",), "Drop, win, hold, rake and voids at each cash table."),
    ("tournaments", ("tournaments",), "Each tournament's entries, prizes, refunds and fees."),
    (
        "jackpots",
        ("jackpots",),
        "Each jackpot's contributions, house money and prizes, reconciled.",
    ),
    ("returns", ("returns",), "Each pay table's actual return, against the theoretical."),
    ("frequencies", ("frequencies",), "The Grand Prix hands dealt, against the exact odds."),
    ("dealing", ("dealing", "suspect_cards"), "Physical cards, by table and by croupier."),
    ("suspect-cards", ("suspect_cards",), "The physical cards seen too seldom or too often."),
    ("drawers", ("drawers", "vault", "cash"), "Each drawer's expected cash, count and variance."),
    ("vault", ("vault",), "What went in and out of the vault."),
    ("cash", ("cash",), "The day's cash, tied to the drawers and the vault in the ledger."),
    ("large", ("large_transactions", "large_cash"), "Large cash, its flags, and held wins."),
    ("large-cash", ("large_cash",), "Each person's large cash by gaming day, with every part."),
)
_EVENTS = ("significant_events",)
_BY_DAY_ONLY = ("large_transactions", "large_cash")
_TITLES = {
    "cash": "Cash, tied to the ledger",
    "suspect_cards": "Cards seen too seldom or too often",
    "vault": "The vault",
    "large_cash": "Large cash by gaming day",
}
_ASK_AGAIN_S = 1.0


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


class _Period(NamedTuple):
    first_day: str
    last_day: str
    all_time: bool
    time_zone: str
    cut_off: str


FirstDay = Annotated[
    str, typer.Option("--day", "--from", metavar="YYYY-MM-DD", help="Today, unless given.")
]
LastDay = Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="The last of several days.")]
TimeZone = Annotated[str, typer.Option(metavar="ZONE", help="In place of the floor's.")]
CutOff = Annotated[str, typer.Option(metavar="HH:MM", help="In place of the floor's.")]
AnyFormat = Annotated[Format, typer.Option(case_sensitive=False)]
Total = Annotated[bool, typer.Option("--total", help="One figure for the period, not one a day.")]
AllTime = Annotated[bool, typer.Option("--all-time", help="From the floor's first day.")]
Wait = Annotated[int, typer.Option(min=0, metavar="SECONDS", help="For an auditor that is behind.")]


def _command(sheets: Sequence[str]) -> Callable[..., None]:
    @with_target
    async def show(
        target: History,
        day: FirstDay = "",
        to: LastDay = "",
        all_time: AllTime = False,
        total: Total = False,
        time_zone: TimeZone = "",
        cut_off: CutOff = "",
        format: AnyFormat = Format.TABLE,
        wait: Wait = 120,
        as_json: Json = False,
    ) -> None:
        if total and sheets[0] in _BY_DAY_ONLY:
            raise UsageError("Large cash goes by the gaming day, so it has no --total")
        period = _Period(day, to, all_time, time_zone, cut_off)
        report = await _read(target, period, wait, sheets=sheets, total=total)
        await _print(target, report, sheets, Format.JSON if as_json else format)
        if "days" in sheets and not (target.is_remote or target.is_export) and target.floor.is_demo:
            print("This is a demo floor, so deposits include play money.", file=sys.stderr)
        raise typer.Exit(1 if report.behind else 0)

    return show


for _name, _sheets, _help in _REPORTS:
    app.command(_name, help=_help)(_command(_sheets))


@app.command()
@with_target
async def players(
    target: History,
    day: FirstDay = "",
    to: LastDay = "",
    all_time: AllTime = False,
    total: Total = False,
    wanted: Annotated[
        list[str] | None,
        typer.Option("--player", metavar="PLAYER", help="A name, card or id. It may be repeated."),
    ] = None,
    time_zone: TimeZone = "",
    cut_off: CutOff = "",
    format: AnyFormat = Format.TABLE,
    wait: Wait = 120,
    as_json: Json = False,
) -> None:
    """Each player's hours, hands, amount staked, result, rake and theoretical loss."""
    period, sheets = _Period(day, to, all_time, time_zone, cut_off), ["players"]
    player_ids = await ids_of(target, wanted)
    report = await _read(target, period, wait, sheets=sheets, total=total, player_ids=player_ids)
    await _print(target, report, sheets, Format.JSON if as_json else format)
    raise typer.Exit(1 if report.behind else 0)


@app.command()
@with_target
async def events(
    target: History,
    day: FirstDay = "",
    to: LastDay = "",
    all_time: AllTime = False,
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Such as hand_voided. It may be repeated."),
    ] = None,
    table: Annotated[str, typer.Option(metavar="ID", help="About this table or tournament.")] = "",
    player: Annotated[
        str, typer.Option("--player", metavar="PLAYER", help="About this name, card or id.")
    ] = "",
    staff: Annotated[str, typer.Option(metavar="USERNAME", help="Done by this person.")] = "",
    text: Annotated[str, typer.Option(metavar="WORDS", help="Part of the detail.")] = "",
    routine: Annotated[
        bool | None,
        typer.Option(help="Starts, table orders, limits. Only CSV and JSON have them unasked."),
    ] = None,
    time_zone: TimeZone = "",
    cut_off: CutOff = "",
    format: AnyFormat = Format.TABLE,
    wait: Wait = 120,
    as_json: Json = False,
) -> None:
    """Staff acts, voids, bans, variances, reversals, findings, starts and restores."""
    from croupier.v1.reports_pb2 import EventFilter

    if table and player:
        raise UsageError("Give --table or --player, not both")
    format = Format.JSON if as_json else format
    hides_unasked = routine is None and format == Format.TABLE and not kinds
    wanted = EventFilter(
        kinds=kinds,
        subject=table or await id_of(target, player),
        staff_id=staff,
        text=text,
        hide_routine=hides_unasked or routine is False,
    )
    period = _Period(day, to, all_time, time_zone, cut_off)
    report = await _read(target, period, wait, sheets=_EVENTS, events=wanted)
    await _print(target, report, _EVENTS, format)
    if hides_unasked:
        print("\nRoutine events are hidden. Add --routine to see them.")
    raise typer.Exit(1 if report.behind else 0)


async def _read(target: History, period: _Period, wait_s: int, **wanted: Any) -> "Report":
    """Reads the report again until the auditor has caught up, or `wait_s` has passed."""
    import asyncio

    until = time.monotonic() + (0 if target.is_export else wait_s)
    async with auditor_at(target) as auditor:
        report = await auditor.report(**period._asdict(), **wanted)
        if report.behind and time.monotonic() < until:
            print(f"The auditor is behind. Waiting for up to {wait_s} s.", file=sys.stderr)
        if not period.all_time:
            # "Today" may end during the wait.
            period = period._replace(first_day=report.first_day, last_day=report.last_day)
        while report.behind and time.monotonic() < until:
            await asyncio.sleep(_ASK_AGAIN_S)
            report = await auditor.report(**period._asdict(), **wanted)
    return report


async def _print(target: Target, report: "Report", sheets: Sequence[str], format: Format) -> None:
    from croupier.client.report_csv import SHEETS, WORDED, notice, to_csv
    from croupier.client.report_names import add_names, ids_in, named_rows
    from croupier.plain_json import as_json
    from croupier_cli.render.report import sheet_text

    rows = named_rows(report)
    add_names(rows, await names_of(target, ids_in(rows)))
    main, *extras = sheets
    warning = notice(report, main)
    if format == Format.JSON:
        others = set(SHEETS) - set(sheets)
        print_json({name: part for name, part in as_json(report).items() if name not in others})
    elif format == Format.CSV:
        # Excel needs a byte order mark to read accents.
        encoding = "utf-8-sig" if main in WORDED else "utf-8"
        sys.stdout.buffer.write(to_csv(report, main).encode(encoding))
    else:
        days = " to ".join(dict.fromkeys((report.first_day, report.last_day)))
        print(f"{days}, from {report.cut_off} {report.time_zone}")
        print(*filter(None, [warning]), "", sheet_text(report, main), sep="\n")
        for sheet in extras:
            print("", _TITLES[sheet], sheet_text(report, sheet), sep="\n")
    if warning and not (format == Format.TABLE and sys.stdout.isatty()):
        print(warning, file=sys.stderr)
