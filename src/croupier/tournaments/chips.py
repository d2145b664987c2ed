"""Tournament chips as people read and type them: whole numbers, which never look like money."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.money import format_money, parse_money
from croupier.refusals import CallReason, Refused
from croupier.v1.table_pb2 import TableSettings

_WHOLE = re.compile(r"\d{1,12}|[1-9]\d{0,2}([ ,.'])\d{3}(?:\1\d{3}){0,2}", re.ASCII)
_SHORT = re.compile(r"(\d{1,6}(?:\.\d{1,3})?) ?([km])", re.ASCII | re.IGNORECASE)


class Amounts(NamedTuple):
    """How the `cents` fields of one table are written and read."""

    format: Callable[[int], str]
    parse: Callable[[str], int]


def parse_chips(text: str) -> int:
    """Whole chips from `1500`, `1,500`, `1 500` or `1.5k`."""
    typed = " ".join(text.split())
    if _WHOLE.fullmatch(typed):
        return int(re.sub(r"\D", "", typed))
    if short := _SHORT.fullmatch(typed):
        return int(Decimal(short[1]) * (1_000 if short[2] in "kK" else 1_000_000))
    raise Refused(CallReason.BAD_AMOUNT, f"{text[:40]!r} is not a number of chips such as 1500")


def format_chips(cents: int) -> str:
    """An amount at a tournament's table, where it counts hundredths of a chip."""
    return f"{cents // CENTS_A_CHIP:,}"


MONEY = Amounts(format_money, parse_money)
CHIPS = Amounts(format_chips, lambda text: parse_chips(text) * CENTS_A_CHIP)


def amounts_at(settings: TableSettings) -> Amounts:
    return CHIPS if settings.tournament_id else MONEY
