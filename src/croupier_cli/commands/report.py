"""`croupier report`: the accountant's figures, by gaming day."""

import sys
import time
from collections.abc import Awaitable, Callable
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.auditor import auditor_at
from croupier_cli.connect.target import Target, with_target
from croupier_cli.options import Json, print_json

if TYPE_CHECKING:
    from croupier.v1.reports_pb2 import Report

app = typer.Typer(name="report", help="Reports by gaming day.", no_args_is_help=True)

# A command's name, its sheet of the report, and its help.
_REPORTS = (
    ("day", "days", "Drop, win, hold, rake, voids, cash, and the money owed to players."),
    ("tables", "tables", "Drop, win, hold, rake and voids at each table."),
    ("returns", "returns", "Each pay table's actual return, against the theoretical."),
    ("frequencies", "frequencies", "The Grand Prix hands dealt, against the exact odds."),
    ("large", "large_transactions", "Flagged cash, and wins that were held for approval."),
    ("events", "significant_events", "Staff acts, voids, freezes, findings, starts and restores."),
)
_ASK_AGAIN_S = 1.0


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _command(sheet: str) -> Callable[..., None]:
    @with_target
    async def show(
        target: Target,
        day: Annotated[
            str, typer.Option("--day", "--from", metavar="YYYY-MM-DD", help="Today, unless given.")
        ] = "",
        to: Annotated[
            str, typer.Option(metavar="YYYY-MM-DD", help="The last of several days.")
        ] = "",
        time_zone: Annotated[
            str, typer.Option(metavar="ZONE", help="In place of the floor's.")
        ] = "",
        cut_off: Annotated[
            str, typer.Option(metavar="HH:MM", help="In place of the floor's.")
        ] = "",
        format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.TABLE,
        wait: Annotated[
            int, typer.Option(min=0, metavar="SECONDS", help="For an auditor that is behind.")
        ] = 120,
        as_json: Json = False,
    ) -> None:
        from croupier.client.report_csv import LISTS

        async with auditor_at(target) as auditor:
            pages = auditor.report if sheet in LISTS else auditor.report_page
            read = partial(pages, time_zone=time_zone, cut_off=cut_off)
            report = await _read_when_caught_up(read, day, to, wait)
        _print(report, sheet, Format.JSON if as_json else format)
        if sheet == "days" and not target.is_remote and target.floor.is_demo:
            print("This is a demo floor, so deposits include play money.", file=sys.stderr)
        raise typer.Exit(1 if report.behind else 0)

    return show


async def _read_when_caught_up(
    read: Callable[[str, str], Awaitable["Report"]], first_day: str, last_day: str, wait_s: int
) -> "Report":
    """Reads the report again until the auditor has caught up, or `wait_s` has passed."""
    import asyncio

    until = time.monotonic() + wait_s
    report = await read(first_day, last_day)
    if report.behind and time.monotonic() < until:
        print(f"The auditor is behind. Waiting for up to {wait_s} s.", file=sys.stderr)
    while report.behind and time.monotonic() < until:
        await asyncio.sleep(_ASK_AGAIN_S)
        report = await read(report.first_day, report.last_day)
    return report


for _name, _sheet, _help in _REPORTS:
    app.command(_name, help=_help)(_command(_sheet))


def _print(report: "Report", sheet: str, format: Format) -> None:
    from croupier.client.report_csv import SHEETS, notice, to_csv
    from croupier.plain_json import as_json
    from croupier_cli.render.report import sheet_text

    warning = notice(report, sheet)
    if format == Format.JSON:
        # Clears the paging fields: only the lists have pages, and all of those were read.
        whole = as_json(report) | {"cut_short": False, "next_page_token": ""}
        print_json(
            {name: part for name, part in whole.items() if name == sheet or name not in SHEETS}
        )
    elif format == Format.CSV:
        sys.stdout.buffer.write(to_csv(report, sheet).encode())
    else:
        days = " to ".join(dict.fromkeys((report.first_day, report.last_day)))
        print(f"{days}, from {report.cut_off} {report.time_zone}")
        print(*filter(None, [warning]), "", sheet_text(report, sheet), sep="\n")
    if warning and not (format == Format.TABLE and sys.stdout.isatty()):
        print(warning, file=sys.stderr)
