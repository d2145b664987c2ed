"""A history's amounts, held exactly as whole numbers of a unit far below any chip."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from croupier.phh.faults import Illegal, quote

DECIMALS = 8
ONE = 100_000_000
MAX_AMOUNT = 10**15
# Stands for a stack of `inf`. No hand's betting can wear it down to half.
ENDLESS = 10**40

_WRITTEN = re.compile(r"(\d{1,16}\.?\d{0,40}|\.\d{1,40})(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)


def to_units(
    key: str, values: Iterable[Any], *, endless: bool = False, rounded: bool = False
) -> list[int]:
    """Converts TOML numbers to units. `endless` allows `inf`, and `rounded` any decimals."""
    try:
        return [
            value * ONE
            if type(value) is int and abs(value) <= MAX_AMOUNT
            else _float_to_units(value, endless, rounded)
            for value in values
        ]
    except Illegal as error:
        raise Illegal(f"{key}: {error}") from None


@lru_cache(maxsize=4096)
def parse_units(text: str) -> int:
    if not _WRITTEN.fullmatch(text) or (amount := Decimal(text)) > MAX_AMOUNT:
        raise Illegal(f"{quote(text)} is not an amount such as 1250.50, up to {MAX_AMOUNT:,}")
    return int(text) * ONE if text.isdecimal() else _exact(amount, rounded=False)


@lru_cache(maxsize=4096)
def format_units(units: int) -> str:
    if is_endless(units):
        return "inf"
    whole, rest = divmod(units, ONE)
    return f"{whole}.{rest:0{DECIMALS}}".rstrip("0") if rest else str(whole)


def is_endless(units: int) -> bool:
    return units > ENDLESS // 2


def are_same(first: list[int], second: list[int]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(a == b or (is_endless(a) and is_endless(b)) for a, b in pairs)


def _float_to_units(value: object, endless: bool, rounded: bool) -> int:
    if endless and value == math.inf:
        return ENDLESS
    if type(value) is not float or not abs(value) <= MAX_AMOUNT:
        raise Illegal(f"{quote(value)} is not a number up to {MAX_AMOUNT:,}")
    # Converts through `repr`, which gives the digits that the file has and no binary error.
    return _exact(Decimal(repr(value)), rounded)


def _exact(amount: Decimal, rounded: bool) -> int:
    units = amount.scaleb(DECIMALS)
    if not rounded and units != round(units):
        raise Illegal(f"{amount} has more than {DECIMALS} decimals")
    return round(units)
