"""The amounts that a move allows, as they are shown and typed."""

from croupier.tournaments.chips import MONEY, Amounts
from croupier.v1.action_pb2 import LegalAction
from croupier_ops.errors import UsageError


def span(least_cents: int, most_cents: int, amounts: Amounts = MONEY) -> str:
    least, most = amounts.format(least_cents), amounts.format(most_cents)
    return least if least == most else f"{least} to {most}"


def amount_within(typed: str, legal: LegalAction, amounts: Amounts = MONEY) -> int:
    """Reads an amount, `min` or `max`. Nothing typed means the least."""
    named = {"": legal.min_cents, "min": legal.min_cents, "max": legal.max_cents}
    cents = named[typed] if typed in named else amounts.parse(typed)
    if not legal.min_cents <= cents <= legal.max_cents:
        allowed = span(legal.min_cents, legal.max_cents, amounts)
        raise UsageError(f"{amounts.format(cents)} is not allowed. It can be {allowed}")
    return cents
