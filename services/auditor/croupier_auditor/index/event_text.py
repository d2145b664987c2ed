"""An event's fields as a line for people, in the report of significant events."""

import re
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from croupier.durations import HOUR_MS
from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.v1.ledger_pb2 import LIMIT_KIND_TIME, LimitSet

_MAX_CHARS = 1_000
_LAST_MS = 10**14
# A time is stored as a number between two control characters, which no person's text has. It is
# formatted when it is read, so that the index does not depend on the calendar.
_MOMENT = re.compile("\x1f([0-9]{1,14})\x1f")


def detail_of(
    fact: Message | None, reason: str = "", approver_id: str = "", about: str = ""
) -> str:
    parts = (
        about,
        reason and f"reason: {reason}",
        approver_id and f"approved by: {approver_id}",
        _fields(fact) if fact else "",
    )
    return ", ".join(filter(None, parts))[:_MAX_CHARS]


def with_local_times(detail: str, calendar: Calendar) -> str:
    local = _MOMENT.sub(lambda ms: f"{calendar.local(int(ms[1])):%Y-%m-%d %H:%M %Z}", detail)
    return local.replace("\x1f", "")


def _fields(message: Message) -> str:
    return ", ".join(
        f"{field.name.removesuffix('_cents').removesuffix('_ms').replace('_', ' ')}: "
        + _values(message, field, value)
        for field, value in message.ListFields()
        if field.type != FieldDescriptor.TYPE_BYTES
    )


def _values(message: Message, field: Any, value: Any) -> str:
    # A limit's unit depends on its kind.
    if isinstance(message, LimitSet) and field.name == "most":
        is_time = message.kind == LIMIT_KIND_TIME
        return f"{value / HOUR_MS:.4g} h" if is_time else format_money(value)
    return "/".join(_value(field, each) for each in (value if field.is_repeated else [value]))


def _value(field: Any, value: Any) -> str:
    if isinstance(value, Message):
        return f"({_fields(value)})"
    if field.enum_type and (choice := field.enum_type.values_by_number.get(value)):
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return str(choice.name).removeprefix(prefix).replace("_", " ").lower()
    if field.name.endswith("_cents"):
        return format_money(value)
    # Moments are int64, and lengths of time are of other types.
    if field.name.endswith("_ms") and field.type != FieldDescriptor.TYPE_INT64:
        return f"{value / 1000:.15g} s"
    if field.name.endswith("_ms") and 0 < value < _LAST_MS:
        return f"\x1f{value}\x1f"
    return str(value)
