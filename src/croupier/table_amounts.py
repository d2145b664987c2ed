"""How a table's amounts are written: as money, or at a tournament's table as whole chips."""

from collections.abc import Callable

from croupier.money import format_money
from croupier.tournament_ids import tournament_of

AmountFormat = Callable[[int], str]


def format_chips(cents: int) -> str:
    """A tournament's table counts in hundredths of a chip, so 150000 is "1,500"."""
    return format_money(cents).removesuffix(".00")


def amount_format(table_id: str) -> AmountFormat:
    return format_chips if tournament_of(table_id) else format_money
