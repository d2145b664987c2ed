"""A hand's fields, checked and put in the rules' own terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from croupier.games.holdem.betting import FIXED_LIMIT, NO_LIMIT, POT_LIMIT, USUAL_MAX_RAISES, Stakes
from croupier.games.holdem.button import MAX_SEATS
from croupier.phh.amounts import to_units
from croupier.phh.faults import Illegal, Unsupported, quote

Fields = Mapping[str, Any]
Amounts = tuple[int, ...]

_STACKS = ("starting_stacks", "finishing_stacks")


@dataclass(slots=True)
class Record:
    """Antes and blinds are in the file's order, which heads-up is the reverse of the players'."""

    stakes: Stakes
    antes: Amounts
    layered_antes: bool
    blinds: Amounts  # a negative one is a live post
    starting_stacks: Amounts
    actions: list[str]
    finishing_stacks: Amounts | None
    chip: int | None


def read_record(fields: Fields) -> Record:
    stakes = _stakes(fields)
    count = len(_list(fields, "starting_stacks"))
    if count < 2:
        raise Illegal("starting_stacks: a hand needs two players")
    if count > MAX_SEATS:
        raise Unsupported(f"a table has at most {MAX_SEATS} seats, not {count}")
    stacks = _amounts(fields, "starting_stacks", count)
    if min(stacks) <= 0:
        raise Illegal("starting_stacks: every player needs chips")
    antes = _amounts(fields, "antes", count)
    if min(antes) < 0:
        raise Illegal("antes: none may be negative")
    layered_antes = fields.get("ante_trimming_status", False)
    if not isinstance(layered_antes, bool):
        raise Illegal("ante_trimming_status: must be true or false")
    actions = _list(fields, "actions")
    if set(map(type, actions)) - {str}:
        raise Illegal("actions: each must be text")
    finishing = None
    if "finishing_stacks" in fields:
        finishing = _amounts(fields, "finishing_stacks", count)
        if min(finishing) < 0:
            raise Illegal("finishing_stacks: none may be negative")
    blinds = _amounts(fields, "blinds_or_straddles", count)
    chip = _bet(fields, "_chip") if "_chip" in fields else None
    return Record(stakes, antes, layered_antes, blinds, stacks, actions, finishing, chip)


def _stakes(fields: Fields) -> Stakes:
    """Any amount may be bet: a history's chip decides only how a pot is split."""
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
    (units,) = _convert(key, [_field(fields, key)])
    if units <= 0:
        raise Illegal(f"{key}: must be more than 0")
    return units


def _amounts(fields: Fields, key: str, count: int) -> Amounts:
    values = _list(fields, key)
    if len(values) != count:
        raise Illegal(f"{key}: has {len(values)} amounts for {count} players")
    return _convert(key, values)


def _convert(key: str, values: list[Any]) -> Amounts:
    try:
        return _units(key, *values)
    except TypeError:
        # A list or a table cannot be remembered, and is no amount either.
        return _units.__wrapped__(key, *values)


# A table's stakes, antes and blinds are the same hand after hand. Typed, since `true` equals 1.
@lru_cache(maxsize=1024, typed=True)
def _units(key: str, *values: Any) -> Amounts:
    # Histories round a split pot in their own ways, so a result may have any number of decimals.
    try:
        return tuple(to_units(values, endless=key in _STACKS, rounded=key == "finishing_stacks"))
    except Illegal as error:
        raise Illegal(f"{key}: {error}") from None


def _list(fields: Fields, key: str) -> list[Any]:
    values = fields.get(key)
    if not isinstance(values, list):
        raise Illegal(f"{key}: must be a list, not {quote(_field(fields, key))}")
    return values


def _field(fields: Fields, key: str) -> Any:
    if key not in fields:
        raise Illegal(f"{key}: the field is missing")
    return fields[key]
