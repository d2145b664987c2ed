"""Reads one entry of a hand's `actions`."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from croupier.cards.card import DECK, parse_cards
from croupier.phh.amounts import parse_units
from croupier.phh.faults import Illegal, quote

# A card that nobody saw.
UNKNOWN = len(DECK)
# Fold, check or call, and bet or raise.
BETTING_VERBS = ("f", "cc", "cbr")

_PLAYER = re.compile(r"p([1-9][0-9]?)")
_UNKNOWN_CARD = re.compile(r"\?[?cdhs]|(?:10|[2-9tjqka])\?")
_MAX_CARDS_TEXT = 40
_MOST_REMEMBERED = 1 << 15


@dataclass(slots=True)
class Step:
    verb: str  # as the format has it, `muck` for a bare `sm`, or empty for a comment
    place: int = 0
    amount: int = 0
    cards: bytes = b""


class _Steps(dict[str, Step]):
    """A cache of parsed actions. Most repeat, and `lru_cache` takes twice as long to find one."""

    def __missing__(self, action: str) -> Step:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[action] = step = _parse_action(action)
        return step


STEP_BY_ACTION = _Steps()


def _parse_action(action: str) -> Step:
    match action.partition("#")[0].lower().split():
        case "d", "dh", player, *cards if cards:
            return Step("dh", _place(player), 0, _cards("".join(cards)))
        case "d", "db", *cards if cards:
            return Step("db", 0, 0, _cards("".join(cards)))
        case player, "cbr", amount:
            return Step("cbr", _place(player), parse_units(amount))
        case player, "f":
            return Step("f", _place(player))
        case player, "cc":
            return Step("cc", _place(player))
        case player, "sm":
            return Step("muck", _place(player))
        case player, "sm", *cards:
            return Step("sm", _place(player), 0, b"" if cards == ["-"] else _cards("".join(cards)))
        case []:
            return Step("")
    raise Illegal("hold'em's actions are d dh, d db, f, cc, cbr AMOUNT and sm")


@cache
def _place(player: str) -> int:
    if not (named := _PLAYER.fullmatch(player)):
        raise Illegal(f"{quote(player)} is not a player, such as p1")
    return int(named[1]) - 1


@lru_cache(maxsize=1 << 13)
def _cards(text: str) -> bytes:
    if len(text) > _MAX_CARDS_TEXT:
        raise Illegal("that is too many cards")
    if "?" not in text:
        return parse_cards(text)
    known, unknown = _UNKNOWN_CARD.subn("", text)
    return parse_cards(known) + bytes([UNKNOWN] * unknown)
