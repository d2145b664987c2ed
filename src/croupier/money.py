"""Checks, reads and writes money, which is whole cents everywhere."""

import re

from croupier.refusals import CallReason, Refused

# Ten billion in any one amount keeps every sum and payout far inside 64 bits.
MAX_CENTS = 10**12
# A share of an amount is given in basis points, of which this many are the whole.
BASIS_POINTS = 10_000

_TYPED_AMOUNT = re.compile(
    r"(?=[.,]?\d)"
    r"(?P<units>\d{0,13}|[1-9]\d{0,2}(?P<group>[ ,.'])\d{3}(?:(?P=group)\d{3}){0,3})"
    r"(?:(?P<point>[.,])(?P<cents>\d{0,2}))?",
    re.ASCII,
)


def check_amount(cents: int) -> int:
    if not 0 < cents <= MAX_CENTS:
        allowed = f"from 0.01 to {format_money(MAX_CENTS)}"
        raise Refused(CallReason.BAD_AMOUNT, f"{format_money(cents)} is not {allowed}")
    return cents


def parse_money(text: str) -> int:
    """Cents from an amount as people type it: `12.5`, `12,50`, `.50`, `50.`, `1 250,00 €`."""
    typed = _TYPED_AMOUNT.fullmatch(" ".join(text.split()).strip("$€£ "))
    if typed is None or (typed["point"] and typed["point"] == typed["group"]):
        raise Refused(CallReason.BAD_AMOUNT, f"{text[:40]!r} is not an amount such as 1250.00")
    units, group = typed["units"], typed["group"]
    if group in (",", ".") and units.count(group) == 1 and not typed["point"]:
        raise Refused(
            CallReason.BAD_AMOUNT,
            f"in {units!r} the {group!r} could mark thousands or decimals;"
            f" write {units.replace(group, '')} or give two decimals",
        )
    cents = int(re.sub(r"\D", "", units) or 0) * 100 + int((typed["cents"] or "").ljust(2, "0"))
    return cents and check_amount(cents)


def format_money(cents: int) -> str:
    units, rest = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{units:,}.{rest:02}"
