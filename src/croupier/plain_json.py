"""Messages as plain JSON."""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.message import Message

from croupier.cards.card import DECK, format_cards

_CARD_FIELDS = ("cards", "board", "board_cards", "shown_cards")

_Writer = Callable[[Any], Any]


def as_json(message: Message) -> dict[str, Any]:
    """A message as a dict. Unlike in protobuf's JSON, figures are numbers and cards are `AsTd`."""
    has = message.HasField
    return {
        name: write(getattr(message, name))
        for name, is_optional, write in _fields_of(message.DESCRIPTOR)
        if not is_optional or has(name)
    }


@cache
def _fields_of(kind: Any) -> list[tuple[str, bool, _Writer]]:
    return [(field.name, field.has_presence, _writer_of(field)) for field in kind.fields]


def _writer_of(field: Any) -> _Writer:
    if field.message_type and field.message_type.GetOptions().map_entry:
        write = _writer_of_one(field.message_type.fields_by_name["value"], field.name)
        return lambda values: {str(key): write(values[key]) for key in sorted(values)}
    write = _writer_of_one(field, field.name)
    return (lambda values: [*map(write, values[:])]) if field.is_repeated else write


def _writer_of_one(field: Any, name: str) -> _Writer:
    if field.message_type:
        return as_json
    if field.type == field.TYPE_BYTES:
        return _as_cards if name in _CARD_FIELDS else bytes.hex
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    return lambda value: value


def _as_cards(cards: bytes) -> str:
    return format_cards(cards) if max(cards, default=0) < len(DECK) else cards.hex()
