"""A report's sheets as rows for people and spreadsheets."""

import csv
import io
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from croupier.client.plain_json import as_json
from croupier.money import format_money
from croupier.v1.reports_pb2 import Report

SHEETS = tuple(field.name for field in Report.DESCRIPTOR.fields if field.message_type)

# A spreadsheet runs a cell that begins with one of these.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def headings(sheet: str) -> list[str]:
    row: Any = Report.DESCRIPTOR.fields_by_name[sheet].message_type
    return [field.name.removesuffix("_cents").removesuffix("_ms") for field in row.fields]


def to_csv(report: Report, sheet: str) -> str:
    """Money is in whole units with two decimals, and times are in the report's time zone."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(headings(sheet))
    for row in getattr(report, sheet):
        writer.writerow(_csv_cell(report, name, value) for name, value in as_json(row).items())
    return out.getvalue()


def local_time(report: Report, time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms // 1000, ZoneInfo(report.time_zone)).isoformat(" ")


def _csv_cell(report: Report, name: str, value: Any) -> object:
    if name.endswith("_cents"):
        return format_money(value).replace(",", "")
    if name.endswith("_ms"):
        return local_time(report, value)
    if isinstance(value, float):
        return f"{value:.6f}"
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_SIGNS):
        return f"'{value}"
    return value
