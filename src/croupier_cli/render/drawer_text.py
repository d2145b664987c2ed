"""Drawers, the vault and their transactions, as text for people."""

from collections.abc import Iterable, Mapping

from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.v1.drawers_pb2 import CashLine, Drawer
from croupier_cli.printable import printable
from croupier_cli.render.text import columns
from croupier_ops.time_text import when

_KINDS = {
    "cash_deposited": "Deposit",
    "cash_paid": "Payout",
    "receipt_reversed": "Reversal",
    "drawer_opened": "Float",
    "drawer_filled": "Fill",
    "drawer_dropped": "Drop",
    "drawer_closed": "Close",
    "count_corrected": "Corrected count",
    "count_differed": "Count that differed",
    "bank_transferred": "Bank",
    "vault_counted": "Count",
}


def variance(cents: int) -> str:
    if not cents:
        return "balanced"
    return f"{format_money(abs(cents))} {'over' if cents > 0 else 'short'}"


def drawer(view: Drawer, calendar: Calendar) -> str:
    facts = {
        "Cashier": view.cashier_id,
        "Opened": when(view.opened_ms, calendar),
        "Handed from": view.handed_from and f"drawer {view.handed_from}",
        "Float": format_money(view.float_cents),
        "Expected": _expected(view),
        "Earlier counts": "; ".join(map(format_money, view.earlier_counts_cents)),
    }
    if not view.open:
        facts |= {
            "Counted": format_money(view.counted_cents),
            "Variance": variance(view.variance_cents),
            "Corrections": view.corrections_cents and format_money(view.corrections_cents),
            "Reason": view.reason,
            "Confirmed by": view.approver_id,
            "Closed": when(view.closed_ms, calendar),
            "Handed to": view.handed_to and f"drawer {view.handed_to}",
        }
    lines = (f"{name:<16}{printable(str(value))}" for name, value in facts.items() if value)
    return "\n".join([f"Drawer {view.number}, {'open' if view.open else 'closed'}", *lines])


def drawers(views: Iterable[Drawer], calendar: Calendar) -> str:
    rows = (
        [
            str(each.number),
            each.cashier_id,
            when(each.opened_ms, calendar),
            _expected(each),
            "" if each.open else format_money(each.counted_cents),
            "open" if each.open else variance(each.variance_cents),
        ]
        for each in views
    )
    headings = ["Drawer", "Cashier", "Opened", "Expected", "Counted", "Result"]
    return columns(headings, rows, "No drawer has been opened.")


def lines(cash_lines: Iterable[CashLine], names: Mapping[str, str], calendar: Calendar) -> str:
    """`names` has each player's name, by id."""
    rows = (
        [
            when(each.time_ms, calendar),
            _KINDS.get(each.kind, each.kind),
            format_money(each.amount_cents) if each.amount_cents else "",
            str(each.drawer or ""),
            str(each.receipt_number or ""),
            names.get(each.player_id) or each.player_id,
            _note(each),
        ]
        for each in cash_lines
    )
    headings = ["Time", "What", "Amount", "Drawer", "Receipt", "Player", "Note"]
    return columns(headings, rows, "No cash has moved.")


def older(token: str) -> str:
    return f"\nFor older lines: --page {token}" if token else ""


def _expected(view: Drawer) -> str:
    return format_money(view.expected_cents) if view.HasField("expected_cents") else ""


def _note(line: CashLine) -> str:
    parts = (
        f"of receipt {line.reverses}" if line.reverses else "",
        "after the close" if line.correction else "",
        f"counted {format_money(line.counted_cents)}" if line.HasField("counted_cents") else "",
        variance(line.variance_cents) if line.HasField("variance_cents") else "",
        line.reason,
    )
    return "; ".join(filter(None, parts))
