"""A report's sheets as rows for people and spreadsheets."""

import csv
import io
from typing import Any

from croupier.gaming_days import DEFAULT_CUT_OFF, Calendar
from croupier.money import format_money
from croupier.plain_json import as_json
from croupier.runtime.limits import STEERING
from croupier.v1.reports_pb2 import Report

LISTS = ("large_transactions", "significant_events")
SHEETS = ("days", "tables", "returns", "frequencies", *LISTS)

# A spreadsheet runs a cell that begins with one of these.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def headings(sheet: str) -> list[str]:
    row: Any = Report.DESCRIPTOR.fields_by_name[sheet].message_type
    return [field.name.removesuffix("_cents").removesuffix("_ms") for field in row.fields]


def notice(report: Report, sheet: str) -> str:
    """Why the sheet is not final, or nothing if it is."""
    if report.behind:
        return "INCOMPLETE: the auditor has yet to check all of these days, so figures are missing."
    if report.cut_short and sheet in LISTS:
        return "INCOMPLETE: this is one page of a longer list."
    return ""


def to_csv(report: Report, sheet: str) -> str:
    """One sheet as CSV. Money is in whole units with two decimals, and times are local.

    A sheet that is not final says so in its first row, since the file travels without the report.
    """
    out, names, calendar = io.StringIO(), headings(sheet), calendar_of(report)
    writer = csv.writer(out)
    writer.writerow(names)
    if warning := notice(report, sheet):
        writer.writerow([warning, *[""] * (len(names) - 1)])
    for row in getattr(report, sheet):
        writer.writerow(_csv_cell(calendar, name, value) for name, value in as_json(row).items())
    return out.getvalue()


def calendar_of(report: Report) -> Calendar:
    if report.calendar:
        return Calendar.from_messages(report.calendar)
    return Calendar.of(report.time_zone or "UTC", report.cut_off or DEFAULT_CUT_OFF)


def local_time(report: Report, time_ms: int) -> str:
    return calendar_of(report).local(time_ms).isoformat(" ")


def _csv_cell(calendar: Calendar, name: str, value: Any) -> object:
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
