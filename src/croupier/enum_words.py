"""The values of protobuf enums as plain words."""

from functools import cache

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper


@cache
def enum_word(enum: EnumTypeWrapper, value: int) -> str:
    """The value's name without its enum's prefix: TABLE_STATUS_OPEN gives "open"."""
    # Each enum's zero value is its prefix and one word, which is nearly always UNSPECIFIED.
    prefix = enum.Name(0).rpartition("_")[0]
    return enum.Name(value).removeprefix(f"{prefix}_").lower()


def enum_choices(enum: EnumTypeWrapper) -> dict[str, int]:
    """The values that a person may choose, by their words."""
    words = {enum_word(enum, number): number for number in enum.values()}
    return {word: number for word, number in words.items() if word != "unspecified"}
