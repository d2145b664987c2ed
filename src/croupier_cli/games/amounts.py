"""The amounts that a move allows, as they are shown and typed."""

from croupier.money import format_money, parse_money
from croupier.v1.action_pb2 import LegalAction
from croupier_ops.errors import UsageError


def span(least_cents: int, most_cents: int) -> str:
    least, most = format_money(least_cents), format_money(most_cents)
    return least if least == most else f"{least} to {most}"


def amount_within(typed: str, legal: LegalAction) -> int:
    """Reads an amount, `min` or `max`. Nothing typed means the least."""
    named = {"": legal.min_cents, "min": legal.min_cents, "max": legal.max_cents}
    cents = named[typed] if typed in named else parse_money(typed)
    if not legal.min_cents <= cents <= legal.max_cents:
        allowed = span(legal.min_cents, legal.max_cents)
        raise UsageError(f"{format_money(cents)} is not allowed. It can be {allowed}")
    return cents
