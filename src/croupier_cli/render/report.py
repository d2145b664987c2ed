"""A sheet of a report, as aligned text."""

from collections.abc import Iterator
from typing import Any

from croupier.client.report_csv import calendar_of, heading, rows_of
from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.v1.reports_pb2 import DealingFigures, LargeCash, Report
from croupier_cli.printable import printable
from croupier_cli.render.text import aligned

# Longer texts are cut here. CSV and JSON have them whole.
_CELL_CHARS = 100
_SHARES = ("hold", "actual_return", "theoretical_return", "band_low", "band_high")
_DIRECTIONS = {"cash_deposited": "deposited", "cash_paid": "was paid"}
# These repeat another column, or are shown by leaving rows out.
_LEFT_OUT = {"significant_events": ("player_id", "routine")}


def sheet_text(report: Report, sheet: str) -> str:
    calendar = calendar_of(report)
    if not getattr(report, sheet):
        return "Nothing to report."
    if sheet == "large_cash":
        return "\n\n".join("\n".join(_large_cash(row, calendar)) for row in report.large_cash)
    if sheet == "dealing":
        return "\n\n".join("\n".join(_dealing(row)) for row in report.dealing)
    rows = [_in_reading_order(row, sheet) for row in rows_of(report, sheet)]
    names = [_title(name) for name in rows[0]]
    cells = [[_cell(calendar, name, value) for name, value in row.items()] for row in rows]
    is_text = [isinstance(value, str) or name.endswith("_ms") for name, value in rows[0].items()]
    if len(rows) == 1 and sheet in ("days", "cash", "vault"):
        return aligned([*map(list, zip(names[1:], cells[0][1:], strict=True))], [True, False])
    return aligned([names, *cells], is_text)


def _title(column: str) -> str:
    return heading(column).replace("_", " ").capitalize().replace("Add on", "Add-on")


def with_name(player_id: str, name: str) -> str:
    return f"{name} ({player_id})" if name else player_id


def _in_reading_order(row: dict[str, Any], sheet: str) -> dict[str, Any]:
    """Puts a name beside its id, and a total beside its amount. CSV keeps them at the end."""
    follower = {"player_id": "player_name", "subject": "player_name", "amount_cents": "total_cents"}
    order = (each for name in row for each in (name, follower.get(name, name)))
    return {name: row[name] for name in order if name not in _LEFT_OUT.get(sheet, ())}


def _large_cash(row: LargeCash, calendar: Calendar) -> Iterator[str]:
    who = with_name(row.player_id, row.player_name)
    flag = f", and {format_money(row.rolling_cents)} within 24 hours" if row.rolling_cents else ""
    yield printable(
        f"{row.day}  {who} {_DIRECTIONS[row.kind]} {format_money(row.total_cents)}{flag}"
    )
    parts = [
        [
            f"  {_cell(calendar, 'time_ms', part.time_ms)}",
            f"receipt {part.receipt_number}",
            format_money(part.amount_cents),
            printable(part.staff_id),
            "flagged" if part.flagged else "",
            "" if part.day == row.day else f"of {part.day}",
        ]
        for part in row.parts
    ]
    yield aligned(parts, [True, True, False, True, True, True])


def _dealing(row: DealingFigures) -> Iterator[str]:
    yield printable(f"Table {row.table_id}" if row.table_id else f"Croupier {row.croupier_id}")
    voids = f"{row.voids:,} (misdeals: {row.misdeals:,}, fouled decks: {row.fouled_decks:,})"
    lines = [
        ["Hands", f"{row.hands:,}"],
        ["Voids", voids],
        ["Corrections", f"{row.corrections:,}"],
        ["Exposed or early", f"{row.mishaps:,}"],
    ]
    if row.HasField("actual_return"):
        side = "OUTSIDE" if row.outside_band else "within"
        band = f"{side} {row.band_low:.2%} to {row.band_high:.2%}"
        lines.append(["Return", f"{row.actual_return:.2%}, {band}"])
    faults = [
        f"{fault}: {cards}"
        for fault, cards in (("TOO SELDOM", row.too_seldom), ("TOO OFTEN", row.too_often))
        if cards
    ]
    verdict = ", ".join(faults) or ("nothing unusual" if row.enough_cards else "too few to tell")
    lines.append(["Cards seen", f"{row.cards_seen:,}, {verdict}"])
    yield aligned([[f"  {name}", value] for name, value in lines], [True, True])


def _cell(calendar: Calendar, name: str, value: Any) -> str:
    if value is None:
        return "-"
    if name.endswith("_cents"):
        return format_money(value)
    if name.endswith("_ms"):
        return calendar.local(value).isoformat(" ")
    if isinstance(value, bool):
        return "YES" if value else "no"
    if isinstance(value, float):
        return f"{value:.2%}" if name in _SHARES else f"{value:,.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return printable(value[:_CELL_CHARS]) + "…" * (len(value) > _CELL_CHARS)
