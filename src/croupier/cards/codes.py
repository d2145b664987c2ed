"""One card as a person or a reader writes it, and a maker's own codes for the cards.

No refusal of a line quotes that line, because it may be a hidden card.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from croupier.cards.card import DECK, RANKS, SUIT_SYMBOLS, SUITS, CardReason, format_cards
from croupier.refusals import Refused

MAX_MAP_CHARS = 1_000_000

_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace"
_SUIT_WORDS = "club diamond heart spade"
# Spaces, a serial port's framing bytes, a byte order mark, and a phone's variation selectors.
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f\u200b\ufe0e\ufe0f\ufeff]+")
_NOT_IN_A_NAME = re.compile(r"[-_]|of")
_DELIMITERS = ",;\t|=: "
_CARD_HEADING = re.compile("card|carte|karta")
_CODE_HEADING = re.compile("code|kód|uid|tag")
_NOT_IN_THE_DECK = re.compile("joker|cut|blank")
# A spreadsheet has rounded a long number, as in 4.00638E+12.
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)

# A line's number, and its cells.
_Row = tuple[int, list[str]]


def _spellings() -> Iterator[tuple[str, int]]:
    for card in DECK:
        face, suit = divmod(card, 4)
        letter, word = RANKS[face].lower(), _SUIT_WORDS.split()[suit]
        for rank in (letter, letter.replace("t", "10"), _RANK_WORDS.split()[face]):
            for sign in (SUITS[suit], SUIT_SYMBOLS[suit], "♧♢♡♤"[suit], word, f"{word}s"):
                yield from ((rank + sign, card), (sign + rank, card))


_CARDS = dict(_spellings())


def card_named(text: str) -> int | None:
    """Reads `As`, `10h`, `A♠`, `SA` or `ace of spades`, in any case."""
    return _CARDS.get(_NOT_IN_A_NAME.sub("", plain_code(text).lower()))


def plain_code(line: str) -> str:
    """What a line says, without the spaces and control characters. Empty for a blank line."""
    return _UNSEEN.sub("", line)


class CardMap:
    """A maker's codes. A card may have several, as when two tagged decks take turns."""

    def __init__(self, cards: Mapping[str, int]) -> None:
        self._exact = dict(cards)
        alike = defaultdict(set)
        for code, card in cards.items():
            alike[_loosely(code)].add(card)
        self._loose = {code: each.pop() for code, each in alike.items() if len(each) == 1}

    def card_of(self, line: str) -> int | None:
        """A card's own name is not accepted here: a code such as `2C` could be another card's."""
        code = plain_code(line)
        return self._exact.get(code, self._loose.get(_loosely(code)))


def _loosely(code: str) -> str:
    # Caps Lock changes what a keyboard reader types, and a spreadsheet drops leading zeros.
    return code.casefold().lstrip("0")


def parse_card_map(text: str) -> CardMap:
    """Reads a code and a card on each line, as a spreadsheet or an editor saves them."""
    if len(text) > MAX_MAP_CHARS:
        raise _bad(f"it has over {MAX_MAP_CHARS:,} characters")
    if "\0" in text:
        raise _bad("it is not UTF-8 text. Save it as CSV UTF-8")
    rows = max((_split(text, delimiter) for delimiter in _DELIMITERS), key=_count_pairs)
    first = next((place for place, row in enumerate(rows) if _count_pairs([row])), None)
    if first is None:
        raise _bad("no line has a code and a card, such as 0101,As")
    header = rows[first - 1][1] if first else []
    code_at, card_at = _columns(header, rows[first:])
    cards: dict[str, int] = {}
    for number, cells in rows[first:]:
        code, name = plain_code(_cell(cells, code_at)), _cell(cells, card_at)
        is_note = len(list(filter(None, cells))) == 1 and card_named(name) is None
        if is_note or cells == header or _NOT_IN_THE_DECK.search(name.lower()):
            continue
        if (card := card_named(name)) is None:
            raise _bad(f"line {number}: {name[:40]!r} is no card. Write one such as As or 10h")
        if not code:
            raise _bad(f"line {number} has no code")
        if _ROUNDED.fullmatch(code):
            raise _bad(f"line {number}: a spreadsheet rounded {code[:40]}. Keep codes as text")
        if cards.setdefault(code, card) != card:
            raise _bad(f"line {number}: the code {code[:40]!r} is already another card's")
    if missing := sorted(set(DECK) - set(cards.values())):
        raise _bad(f"it has no code for {' '.join(format_cards(bytes([c])) for c in missing)}")
    return CardMap(cards)


def _split(text: str, delimiter: str) -> list[_Row]:
    """The rows that are neither empty nor comments."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        # No code is this long, and the csv module raises on a far longer field.
        [cells] = csv.reader([line.strip(" ")[:1000]], delimiter=delimiter, skipinitialspace=True)
        cells = [cell.strip() for cell in cells]
        if any(cells) and not line.lstrip().startswith("# "):
            rows.append((number, cells))
    return rows


def _count_pairs(rows: Sequence[_Row]) -> int:
    """How many rows have a card, and something beside it."""
    return sum(
        len(list(filter(None, cells))) > 1 and any(card_named(cell) is not None for cell in cells)
        for _, cells in rows
    )


def _columns(header: Sequence[str], rows: Sequence[_Row]) -> tuple[int, int]:
    """The places of the codes and of the cards. Headings decide where the cells cannot."""
    columns = {
        place: values
        for place in range(min(max(len(cells) for _, cells in rows), 50))
        if 2 * len(values := [cell for _, cells in rows if (cell := _cell(cells, place))])
        >= len(rows)
    }

    def headed(pattern: re.Pattern[str], places: list[int]) -> list[int]:
        return [each for each in places if pattern.search(_cell(header, each).lower())] or places

    def count_cards(place: int) -> int:
        return sum(card_named(value) is not None for value in columns[place])

    named = [place for place in columns if 2 * count_cards(place) > len(columns[place])]
    cards = [each for each in named if not _CODE_HEADING.search(_cell(header, each).lower())]
    if cards := headed(_CARD_HEADING, cards or named)[-1:]:
        codes = headed(_CODE_HEADING, [place for place in columns if place not in cards])
        if len(codes) == 1:
            return codes[0], cards[0]
    raise _bad("its columns are unclear. Head one of them `code`, and another `card`")


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _bad(cause: str) -> Refused:
    return Refused(CardReason.BAD_CARD_MAP, cause)
