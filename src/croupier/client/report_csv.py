"""A report's sheets as rows for people and spreadsheets."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from croupier.gaming_days import DEFAULT_CUT_OFF, Calendar
from croupier.money import format_money
from croupier.plain_json import as_json
from croupier.runtime.limits import STEERING
from croupier.v1.reports_pb2 import CashPart, Report

# The sheets that come in pages.
LISTS = ("players", "large_cash", "large_transactions", "significant_events")
SHEETS = (
    "days",
    "tables",
    "tournaments",
    "jackpots",
    "returns",
    "frequencies",
    "dealing",
    "suspect_cards",
    "cash",
    "vault",
    "drawers",
    *LISTS,
)
# The sheets that can hold names or reasons. The others are always ASCII.
WORDED = ("drawers", *LISTS)

# A spreadsheet runs a cell that begins with one of these.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_PART_COLUMNS = {field.name: field.name for field in CashPart.DESCRIPTOR.fields} | {
    "day": "part_day"
}


def columns_of(sheet: str) -> list[str]:
    """The keys of the rows that `rows_of` gives."""
    row: Any = Report.DESCRIPTOR.fields_by_name[sheet].message_type
    names = [field.name for field in row.fields if field.name != "parts"]
    return [*names, *_PART_COLUMNS.values()] if sheet == "large_cash" else names


def heading(column: str) -> str:
    return column.removesuffix("_cents").removesuffix("_ms")


def rows_of(report: Report, sheet: str) -> Iterator[dict[str, Any]]:
    """A sheet's rows, with None for what is unset. Large cash has a row for each part."""
    columns = columns_of(sheet)
    for row in map(as_json, getattr(report, sheet)):
        for part in row.get("parts", [{}]):
            cells = row | {_PART_COLUMNS[name]: value for name, value in part.items()}
            yield {column: cells.get(column) for column in columns}


def notice(report: Report, sheet: str) -> str:
    """Why the sheet is not final, or nothing if it is."""
    if report.behind:
        return "INCOMPLETE: the auditor has yet to check all of these days, so figures are missing."
    if report.cut_short and sheet in LISTS:
        return "INCOMPLETE: this is one page of a longer list."
    return ""


def to_csv(report: Report, sheet: str) -> str:
    """One sheet as CSV. Money is in whole units with two decimals, and times are local.

    A spreadsheet keeps a time with an offset as text, so the last columns give each again without.
    A sheet that is not final says so in its first row, since the file travels without the report.
    Save it as "utf-8-sig": Excel takes a file with no byte order mark for another encoding.
    """
    out, columns, calendar = io.StringIO(), columns_of(sheet), calendar_of(report)
    times = [column for column in columns if column.endswith("_ms")]
    names = [*map(heading, columns), *(f"local_{heading(column)}" for column in times)]
    writer = csv.writer(out)
    writer.writerow(names)
    if warning := notice(report, sheet):
        writer.writerow([warning, *[""] * (len(names) - 1)])
    for row in rows_of(report, sheet):
        cells = [_csv_cell(calendar, name, value) for name, value in row.items()]
        writer.writerow([*cells, *(plain_time(calendar, row[column]) for column in times)])
    return out.getvalue()


def calendar_of(report: Report) -> Calendar:
    if report.calendar:
        return Calendar.from_messages(report.calendar)
    return Calendar.of(report.time_zone or "UTC", report.cut_off or DEFAULT_CUT_OFF)


def plain_time(calendar: Calendar, time_ms: int | None) -> str:
    return "" if time_ms is None else f"{calendar.local(time_ms):%Y-%m-%d %H:%M:%S}"


def _csv_cell(calendar: Calendar, name: str, value: Any) -> object:
    if value is None:
        return ""
    if name.endswith("_cents"):
        return format_money(value).replace(",", "")
    if name.endswith("_ms"):
        return calendar.local(value).isoformat(" ")
    if isinstance(value, float):
        return f"{value:.6f}"
    if isinstance(value, str):
        # Replace control characters, which release 0.1.0 could store and which reorder a line.
        # Line ends stay, since CSV quotes them.
        text = "\n".join(STEERING.sub("\ufffd", line) for line in value.split("\n"))
        return f"'{text}" if value.lstrip().startswith(_FORMULA_SIGNS) else text
    return value
