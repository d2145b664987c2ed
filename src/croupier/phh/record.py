"""A hand's fields, checked and put in the rules' own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from croupier.games.holdem.betting import FIXED_LIMIT, NO_LIMIT, POT_LIMIT, USUAL_MAX_RAISES, Stakes
from croupier.games.holdem.button import MAX_SEATS
from croupier.phh.amounts import to_units
from croupier.phh.faults import Illegal, Unsupported, quote
from croupier.phh.posts import restore_posts
from croupier.plurals import counted

Fields = Mapping[str, Any]


@dataclass(slots=True)
class Record:
    """A checked hand. Heads-up, its antes and blinds are in the reverse of the players' order."""

    stakes: Stakes
    antes: Sequence[int]
    layered_antes: bool
    blinds: Sequence[int]  # a negative one is a live post
    starting_stacks: list[int]
    actions: list[str]
    finishing_stacks: list[int] | None
    winnings: list[int] | None  # None also where all are 0, as some sites always write them
    chip: int | None


def read_record(fields: Fields) -> Record:
    stakes = _stakes(fields)
    starting = _list(fields, "starting_stacks")
    count = len(starting)
    if count < 2:
        raise Illegal("starting_stacks: a hand needs two players")
    if count > MAX_SEATS:
        raise Unsupported(f"a table has at most {MAX_SEATS} seats, not {count}")
    stacks = to_units("starting_stacks", starting, endless=True)
    if min(stacks) <= 0:
        raise Illegal("starting_stacks: every player needs chips")
    antes = _bets("antes", _list(fields, "antes", count))
    if min(antes) < 0:
        raise Illegal("antes: none may be negative")
    layered_antes = fields.get("ante_trimming_status", False)
    if not isinstance(layered_antes, bool):
        raise Illegal("ante_trimming_status: must be true or false")
    actions = _list(fields, "actions")
    if set(map(type, actions)) - {str}:
        raise Illegal("actions: each must be text")
    finishing = _result(fields, "finishing_stacks", count) if "finishing_stacks" in fields else None
    winnings = _result(fields, "winnings", count) if "winnings" in fields else None
    if winnings and not any(winnings):
        winnings = None
    blinds = _bets("blinds_or_straddles", _list(fields, "blinds_or_straddles", count))
    if "_posts" in fields:
        posts = _bets("_posts", _list(fields, "_posts", count))
        antes, blinds = restore_posts(posts, antes, blinds, actions)
    chip = _bet(fields, "_chip") if "_chip" in fields else None
    return Record(stakes, antes, layered_antes, blinds, stacks, actions, finishing, winnings, chip)


def _stakes(fields: Fields) -> Stakes:
    """Reads the betting limits. Any amount may be bet: the chip decides only how pots split."""
    variant = _field(fields, "variant")
    if not isinstance(variant, str):
        raise Illegal("variant: must be text, such as 'NT'")
    code = variant.strip().upper()
    if code == "FT":
        max_raises = fields.get("_max_raises", USUAL_MAX_RAISES)
        if type(max_raises) is not int or max_raises < 1:
            raise Illegal("_max_raises: must be a whole number from 1")
        small, big = _bet(fields, "small_bet"), _bet(fields, "big_bet")
        return Stakes(FIXED_LIMIT, small, big, max_raises, 1)
    if code not in ("NT", "PT"):
        raise Unsupported(f"variant {quote(variant)} is not Texas hold'em ('NT' or 'FT')")
    is_pot_limit = code == "PT" or fields.get("_pot_limit") is True
    least = _bet(fields, "min_bet")
    return Stakes(POT_LIMIT if is_pot_limit else NO_LIMIT, least, least, 0, 1)


def _bet(fields: Fields, key: str) -> int:
    (units,) = _bets(key, [_field(fields, key)])
    if units <= 0:
        raise Illegal(f"{key}: must be more than 0")
    return units


def _result(fields: Fields, key: str, players: int) -> list[int]:
    # Histories round a split pot in their own ways, so a result may have any number of decimals.
    amounts = to_units(key, _list(fields, key, players), endless=True, rounded=True)
    if min(amounts) < 0:
        raise Illegal(f"{key}: none may be negative")
    return amounts


def _bets(key: str, values: list[Any]) -> Sequence[int]:
    try:
        return _remembered_bets(key, *values)
    except TypeError:
        # A list or a table cannot be cached. The uncached call raises the right error for it.
        return to_units(key, values)


# Cached, since a table's stakes repeat hand after hand. Typed, since `true` equals 1.
@lru_cache(maxsize=1024, typed=True)
def _remembered_bets(key: str, *values: Any) -> Sequence[int]:
    return to_units(key, values)


def _list(fields: Fields, key: str, players: int | None = None) -> list[Any]:
    values = fields.get(key)
    if not isinstance(values, list):
        raise Illegal(f"{key}: must be a list, not {quote(_field(fields, key))}")
    if players and len(values) != players:
        raise Illegal(f"{key}: has {counted(len(values), 'amount')} for {players} players")
    return values


def _field(fields: Fields, key: str) -> Any:
    if key not in fields:
        raise Illegal(f"{key}: the field is missing")
    return fields[key]
