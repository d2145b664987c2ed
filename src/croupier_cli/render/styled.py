"""Listings and cards in colour. They are apart from `text`, since Rich is slow to import."""

from rich.table import Table as Grid
from rich.text import Text

from croupier.cards.card import pretty_cards
from croupier_cli.printable import printable

_RED_SUITS = (1, 2)


def listing(headings: list[str], rows: list[list[str]]) -> Grid:
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def cards_text(cards: bytes) -> Text:
    return Text(" ").join(
        Text(pretty_cards(bytes([card])), "bold red" if card & 3 in _RED_SUITS else "bold")
        for card in cards
    )
