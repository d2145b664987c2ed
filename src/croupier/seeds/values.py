"""Values as people type them, in a file or after `key=`. A reader raises `ValueError`."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal

from croupier.cards.card import parse_cards
from croupier.durations import HOUR_MS, MINUTE_MS
from croupier.money import parse_money
from croupier.refusals import Refused
from croupier.seeds.files import DecimalText, plain_key

MAX_NUMBER = 2**32 - 1

_MS_BY_UNIT = {"h": HOUR_MS, "min": MINUTE_MS, "s": 1_000, "ms": 1}
_UNIT_BY_WORD = {"m": "min", "sec": "s", "second": "s", "minute": "min", "hour": "h"}
_DURATION = re.compile(r"(\d{1,9}(?:[.,]\d{1,2})?) ?(ms|[a-z]+?)s?", re.ASCII)
_HOURS_AND_MINUTES = re.compile(r"(\d{1,3}) ?h ?([0-5]\d) ?(?:min|m)?", re.ASCII)
_PERCENTAGE = re.compile(r"(\d{1,3}(?:[.,]\d{1,2})?) ?%", re.ASCII)
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")


def read_text(value: object) -> str:
    if isinstance(value, DecimalText):
        return value.text
    if isinstance(value, str | int):
        return " ".join(str(value).split())
    raise ValueError("must be a single text or number")


def read_number(value: object) -> int:
    text = read_text(value)
    if not (text.isascii() and text.isdecimal() and len(text) <= 10 and int(text) <= MAX_NUMBER):
        raise ValueError(f"must be a whole number from 0 to {MAX_NUMBER:,}, not {text[:40]!r}")
    return int(text)


def read_money(value: object) -> int:
    try:
        return parse_money(read_text(value))
    except Refused as refused:
        raise ValueError(f"is wrong: {refused.message.partition(': ')[2]}") from None


def read_duration(value: object) -> int:
    """Reads a time such as "30 s" or "1h30" as milliseconds. Only zero may go without a unit."""
    text = read_text(value).lower()
    if text == "0":
        return 0
    if both := _HOURS_AND_MINUTES.fullmatch(text):
        return int(both[1]) * HOUR_MS + int(both[2]) * MINUTE_MS
    typed = _DURATION.fullmatch(text)
    unit_ms = typed and _MS_BY_UNIT.get(_UNIT_BY_WORD.get(typed[2], typed[2]))
    if not typed or not unit_ms:
        raise ValueError(f'must be a time such as "30 s", "5 min" or "500 ms", not {text[:40]!r}')
    milliseconds = round(_decimal(typed[1]) * unit_ms)
    if milliseconds > MAX_NUMBER:
        raise ValueError(f"is too long: {text!r}")
    return milliseconds


def write_duration(milliseconds: int) -> str:
    unit = next(unit for unit, size in _MS_BY_UNIT.items() if milliseconds % size == 0)
    return f"{milliseconds // _MS_BY_UNIT[unit]} {unit}" if milliseconds else "0"


def read_percentage(value: object) -> int:
    """Reads "2.5%" as basis points. The % is required, since 0.05 could mean 5% or 0.05%."""
    text = read_text(value)
    if text == "0":
        return 0
    if not (typed := _PERCENTAGE.fullmatch(text)):
        raise ValueError(f'must be a percentage such as "2.5%", not {text[:40]!r}')
    return int(_decimal(typed[1]) * 100)


def write_percentage(basis_points: int) -> str:
    return f"{basis_points / 100:g}%"


def read_switch(value: object) -> bool:
    return read_choice(value, _YES + _NO) in _YES


def is_off(value: object) -> bool:
    return isinstance(value, str | bool) and read_text(value).lower() in _NO


def read_hand(value: object) -> bytes:
    """Five cards, or just their ranks, as in "AAAJJ", for a hand that is no flush."""
    text = read_text(value)
    if len(ranks := re.sub("[ -]", "", text).replace("10", "T")) == 5:
        text = " ".join(
            map("".join, zip(sorted(ranks.upper(), key=ranks.upper().index), "cdhsc", strict=True))
        )
    try:
        return parse_cards(text)
    except Refused:
        example = '"88882" or "5h 4h 3h 2h Ah"'
        raise ValueError(
            f"must be a hand such as {example}, not {read_text(value)[:40]!r}"
        ) from None


def read_choice(value: object, choices: Collection[str]) -> str:
    text = read_text(value)
    if (choice := plain_key(text)) not in choices:
        listed = ", ".join(choices).replace("_", "-")
        raise ValueError(f"must be one of {listed}, not {text[:40]!r}")
    return choice


def read_list(value: object, read_item: Callable[[object], int]) -> list[int]:
    """A TOML array, or a text whose items are parted by slashes, semicolons, or else commas."""
    if isinstance(value, list):
        return [read_item(item) for item in value]
    text = read_text(value).strip("[]")
    items = re.split("[/;]" if re.search("[/;]", text) else ",", text)
    return [read_item(item) for item in items]


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))
