"""What every kind of answer is printed with: columns, and the choice of text or JSON."""

from collections.abc import Iterable, Sequence

from google.protobuf.message import Message
from rich.cells import cell_len

from croupier.plain_json import as_json
from croupier_cli.options import print_json
from croupier_cli.printable import printable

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


def columns(headings: list[str], rows: Iterable[list[str]], if_empty: str = "") -> str:
    """Aligns rows under headings. No cell is wrapped, so that an id can be copied whole."""
    if not (cells := [list(map(printable, row)) for row in rows]):
        return if_empty
    return aligned([headings, *cells], [heading not in _FIGURES for heading in headings])


def aligned(rows: list[list[str]], is_text: list[bool]) -> str:
    """Pads text on its right and figures on their left. A Rich table takes 50 times as long."""
    padded = []
    for cells, is_left in zip(zip(*rows, strict=True), is_text, strict=False):
        widths = list(map(cell_len, cells))
        widest, pad = max(widths), str.ljust if is_left else str.rjust
        # A character such as 山 takes two places on a terminal, and an accent may take none.
        lengths = (len(cell) + widest - width for cell, width in zip(cells, widths, strict=True))
        padded.append(list(map(pad, cells, lengths)))
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))
