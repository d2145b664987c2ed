"""The keys of a table's file. They follow from `TableSettings`, so a new setting has one at once.

A key is its field's name without the unit, and the unit says how its value is typed.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message

from croupier.cards.card import format_cards
from croupier.enum_words import enum_choices
from croupier.money import format_money
from croupier.seeds import values

_CLEARER_KEYS = {"action": "time_to_act", "absence": "longest_absence", "jackpot_id": "jackpot"}
# The dealer copies these from the table's jackpot, so nobody types them.
_FROM_THE_JACKPOT = {"progressive", "bad_beat"}


class ValueFormat(NamedTuple):
    """How one kind of value is read, and written as a TOML text, number or boolean."""

    read: Callable[[object], Any]
    write: Callable[[Any], object] = lambda value: value


_FORMAT_BY_UNIT = {
    "_cents": ValueFormat(values.read_money, format_money),
    "_ms": ValueFormat(values.read_duration, values.write_duration),
    "_basis_points": ValueFormat(values.read_percentage, values.write_percentage),
}
_FORMAT_BY_TYPE = {
    FieldDescriptor.TYPE_STRING: ValueFormat(values.read_text),
    FieldDescriptor.TYPE_BOOL: ValueFormat(values.read_switch),
    FieldDescriptor.TYPE_UINT32: ValueFormat(values.read_number),
    FieldDescriptor.TYPE_BYTES: ValueFormat(values.read_hand, format_cards),
}


class Key(NamedTuple):
    """One field of one message."""

    message: Message
    field: FieldDescriptor

    @property
    def value(self) -> Any:
        return getattr(self.message, self.field.name)

    @property
    def is_section(self) -> bool:
        return self.field.message_type is not None

    def read(self, typed: object) -> Any:
        read = _format_of(self.field).read
        return values.read_list(typed, read) if self.field.is_repeated else read(typed)

    def set(self, value: Any) -> None:
        if self.field.is_repeated:
            self.value[:] = value
        else:
            setattr(self.message, self.field.name, value)

    def as_toml(self) -> str:
        write = _format_of(self.field).write
        written = list(map(write, self.value)) if self.field.is_repeated else write(self.value)
        return json.dumps(written, ensure_ascii=False)


def key_name(field_name: str) -> str:
    name = field_name.removesuffix(_unit(field_name))
    return _CLEARER_KEYS.get(name, name)


def keys_of(*messages: Message) -> dict[str, Key]:
    return {
        key_name(field.name): Key(message, field)
        for message in messages
        for field in message.DESCRIPTOR.fields
        if isinstance(field, FieldDescriptor)
        and field.containing_oneof is None
        and field.name not in _FROM_THE_JACKPOT
    }


def _unit(field_name: str) -> str:
    return next((unit for unit in _FORMAT_BY_UNIT if field_name.endswith(unit)), "")


@cache
def _format_of(field: FieldDescriptor) -> ValueFormat:
    if field.enum_type is None:
        return _FORMAT_BY_UNIT.get(_unit(field.name)) or _FORMAT_BY_TYPE[field.type]
    numbers = enum_choices(EnumTypeWrapper(field.enum_type))
    names = {number: name.replace("_", "-") for name, number in numbers.items()}
    return ValueFormat(lambda typed: numbers[values.read_choice(typed, numbers)], names.get)
