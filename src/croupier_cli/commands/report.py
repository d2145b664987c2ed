"""`croupier report`: the accountant's figures, by gaming day."""

import sys
import time
from collections.abc import Awaitable, Callable
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from croupier.money import format_money
from croupier_cli.commands.audit.history import auditor_at
from croupier_cli.connect.target import Target, with_target
from croupier_cli.options import Json, print_json
from croupier_cli.render.printable import printable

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
# CSV and JSON have a longer text whole.
_CELL_CHARS = 100
_ASK_AGAIN_S = 1.0
_SHARES = ("hold", "actual_return", "theoretical_return", "band_low", "band_high")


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
            report = await _when_whole(read, day, to, wait)
        _print(report, sheet, Format.JSON if as_json else format)
        if sheet == "days" and not target.is_remote and target.floor.is_demo:
            print("This is a demo floor, so deposits include play money.", file=sys.stderr)
        raise typer.Exit(1 if report.behind else 0)

    return show


async def _when_whole(
    read: Callable[[str, str], Awaitable["Report"]], first_day: str, last_day: str, wait_s: int
) -> "Report":
    """Each call itself waits a few seconds for the auditor."""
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

    warning = notice(report, sheet)
    if format == Format.JSON:
        # Paging concerns only the lists, and those are read to their end.
        whole = as_json(report) | {"cut_short": False, "next_page_token": ""}
        print_json(
            {name: part for name, part in whole.items() if name == sheet or name not in SHEETS}
        )
    elif format == Format.CSV:
        sys.stdout.buffer.write(to_csv(report, sheet).encode())
    else:
        days = " to ".join(dict.fromkeys((report.first_day, report.last_day)))
        print(f"{days}, from {report.cut_off} {report.time_zone}")
        print(*filter(None, [warning]), "", _table(report, sheet), sep="\n")
    if warning and not (format == Format.TABLE and sys.stdout.isatty()):
        print(warning, file=sys.stderr)


def _table(report: "Report", sheet: str) -> str:
    from croupier.client.report_csv import headings
    from croupier.plain_json import as_json

    rows = [as_json(row) for row in getattr(report, sheet)]
    if not rows:
        return "Nothing to report."
    names = [name.replace("_", " ").capitalize() for name in headings(sheet)]
    cells = [[_cell(report, name, value) for name, value in row.items()] for row in rows]
    is_text = [isinstance(value, str) or name == "time_ms" for name, value in rows[0].items()]
    if len(rows) == 1 and sheet == "days":
        return _aligned([*map(list, zip(names[1:], cells[0][1:], strict=True))], [True, False])
    return _aligned([names, *cells], is_text)


def _cell(report: "Report", name: str, value: Any) -> str:
    from croupier.client.report_csv import local_time

    if name.endswith("_cents"):
        return format_money(value)
    if name.endswith("_ms"):
        return local_time(report, value)
    if isinstance(value, bool):
        return "YES" if value else "no"
    if isinstance(value, float):
        return f"{value:.2%}" if name in _SHARES else f"{value:,.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return printable(value[:_CELL_CHARS]) + "…" * (len(value) > _CELL_CHARS)


def _aligned(rows: list[list[str]], is_text: list[bool]) -> str:
    """Plain padding, since Rich takes seconds over ten thousand rows."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if text else str.rjust for text in is_text]
    lines = (map(lambda pad, cell, width: pad(cell, width), pads, row, widths) for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
