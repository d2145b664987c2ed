"""The sheet that reconciles each jackpot's pool, day by day."""

from collections import Counter
from collections.abc import Iterator, Sequence

from croupier.v1.reports_pb2 import JackpotFigures
from croupier_auditor.index.jackpots import POOL_LEVELS
from croupier_auditor.queries.day_books import DayBooks
from croupier_auditor.queries.days import Tallies


def jackpot_figures(books: Sequence[DayBooks], tallies: Tallies) -> Iterator[JackpotFigures]:
    """A row for each day on which a pool held money or any moved."""
    for day, _, opening, closing in books:
        ids = {name.removeprefix("closing/") for name in closing if name.startswith("closing/")}
        for jackpot_id in sorted(ids):
            moved = tallies.get((day, jackpot_id), Counter())
            opening_cents = opening[f"closing/{jackpot_id}"]
            levels = {name: closing[f"{name}/{jackpot_id}"] for name in POOL_LEVELS}
            if moved or opening_cents or any(levels.values()):
                amounts = {"opening": opening_cents, **moved, **levels}
                row = JackpotFigures(day=day, jackpot_id=jackpot_id)
                for name, cents in amounts.items():
                    setattr(row, f"{name}_cents", cents)
                row.difference_cents = _difference_cents(row)
                yield row


def _difference_cents(row: JackpotFigures) -> int:
    added_cents = row.contributed_cents + row.seeded_cents + row.transferred_cents
    due_cents = row.opening_cents + added_cents - row.prizes_cents
    funds_cents = row.meter_cents + row.reserve_cents + row.overflow_cents
    return (row.closing_cents - due_cents) or (funds_cents - due_cents)
