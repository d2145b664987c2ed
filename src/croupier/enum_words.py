"""The values of protobuf enums as plain words."""

from functools import cache

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper


@cache
def enum_word(enum: EnumTypeWrapper, value: int) -> str:
    """The value's name without its enum's prefix: TABLE_STATUS_OPEN gives "open"."""
    # Each enum's zero value is its prefix and UNSPECIFIED, which buf's lint ensures.
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return enum.Name(value).removeprefix(prefix).lower()
