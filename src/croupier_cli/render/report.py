"""A sheet of a report, as aligned text."""

from typing import Any

from croupier.client.report_csv import headings, local_time
from croupier.money import format_money
from croupier.plain_json import as_json
from croupier.v1.reports_pb2 import Report
from croupier_cli.printable import printable

# Longer texts are cut here. CSV and JSON have them whole.
_CELL_CHARS = 100
_SHARES = ("hold", "actual_return", "theoretical_return", "band_low", "band_high")


def sheet_text(report: Report, sheet: str) -> str:
    rows = [as_json(row) for row in getattr(report, sheet)]
    if not rows:
        return "Nothing to report."
    names = [name.replace("_", " ").capitalize() for name in headings(sheet)]
    cells = [[_cell(report, name, value) for name, value in row.items()] for row in rows]
    is_text = [isinstance(value, str) or name == "time_ms" for name, value in rows[0].items()]
    if len(rows) == 1 and sheet == "days":
        return _aligned([*map(list, zip(names[1:], cells[0][1:], strict=True))], [True, False])
    return _aligned([names, *cells], is_text)


def _cell(report: Report, name: str, value: Any) -> str:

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
    """Pads the cells into columns. Rich would take seconds over ten thousand rows."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if text else str.rjust for text in is_text]
    lines = (map(lambda pad, cell, width: pad(cell, width), pads, row, widths) for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
