"""What every kind of answer is printed with: columns, cards, and the choice of text or JSON."""

from collections.abc import Iterable, Sequence

from google.protobuf.message import Message
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from croupier.cards.card import pretty_cards
from croupier.plain_json import as_json
from croupier_cli.options import print_json
from croupier_cli.printable import printable

_RED_SUITS = (1, 2)
# The headings of the columns that are aligned to the right.
_FIGURES = {"Amount", "Balance", "Limit", "Used", "In the ledger", "By the table"}
_FIGURES |= {"Chips", "Entry", "Prize", "Prizes", "Bounties", "By ICM", "By chips"}
_FIGURES |= {"Meter", "Reserve", "Overflow"}


def show(answer: Message | Sequence[Message], text: str, *, json: bool) -> None:
    if not json:
        print(text)
    elif isinstance(answer, Message):
        print_json(as_json(answer))
    else:
        print_json([as_json(each) for each in answer])


def listing(headings: list[str], rows: list[list[str]]) -> Grid:
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def columns(headings: list[str], rows: Iterable[list[str]], if_empty: str = "") -> str:
    """Aligns rows under headings. No cell is wrapped, so that an id can be copied whole."""
    grid = listing(headings, list(rows))
    if not grid.rows:
        return if_empty
    for column in grid.columns:
        column.justify = "right" if column.header in _FIGURES else "left"
    console = Console(width=1_000)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def cards_text(cards: bytes) -> Text:
    return Text(" ").join(
        Text(pretty_cards(bytes([card])), "bold red" if card & 3 in _RED_SUITS else "bold")
        for card in cards
    )
