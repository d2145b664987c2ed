"""Messages as plain JSON."""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from croupier.cards.card import DECK, format_cards

_CARD_FIELDS = ("card", "cards", "board", "board_cards", "shown_cards")

_Writer = Callable[[Any], Any]


def as_json(message: Message) -> dict[str, Any]:
    """A message as a dict. Unlike in protobuf's JSON, figures are numbers and cards are `AsTd`."""
    return writer_of(message.DESCRIPTOR)(message)


def holds_cards(name: str) -> bool:
    """For a field of bytes. Any other is written in hex."""
    return name in _CARD_FIELDS


@cache
def writer_of(kind: Any) -> Callable[[Message], dict[str, Any]]:
    """`as_json` for one type of message.

    It starts from the defaults and visits only the fields that are set, since an event has few.
    """
    writers = {field: (field.name, _writer_of_field(field)) for field in kind.fields}
    empty, defaults, containers = GetMessageClass(kind)(), {}, []
    for field, (name, write) in writers.items():
        if not field.has_presence:
            value = getattr(empty, name)
            defaults[name] = write(value) if write else value
            if field.is_repeated:
                containers.append((name, type(defaults[name])))

    def write_message(message: Message) -> dict[str, Any]:
        fields = defaults.copy()
        for name, new in containers:
            fields[name] = new()
        for field, value in message.ListFields():
            name, write = writers[field]
            fields[name] = write(value) if write else value
        return fields

    return write_message


def _writer_of_field(field: Any) -> _Writer | None:
    """None for a value that JSON takes as it is."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        write = _writer_of_one(field.message_type.fields_by_name["value"], field.name)
        return lambda map_: {str(k): write(map_[k]) if write else map_[k] for k in sorted(map_)}
    write_one = _writer_of_one(field, field.name)
    if not field.is_repeated:
        return write_one
    return (lambda values: [*map(write_one, values[:])]) if write_one else lambda values: values[:]


def _writer_of_one(field: Any, name: str) -> _Writer | None:
    if field.message_type:
        return writer_of(field.message_type)
    if field.type == field.TYPE_BYTES:
        return _as_cards if holds_cards(name) else bytes.hex
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    return None


def _as_cards(cards: bytes) -> str:
    return format_cards(cards) if max(cards, default=0) < len(DECK) else cards.hex()
