"""Checks on a table's settings and amounts, for the table and its games alike."""

from croupier.durations import HOUR_MS
from croupier.games.reasons import TableReason
from croupier.money import MAX_CENTS, format_money
from croupier.refusals import Refused

MAX_NAME_LENGTH = 80


def bad_setting(key: str, cause: str, **bounds: str) -> Refused:
    """`key` is the field's path in the `TableSettings` message, such as `holdem.ante_cents`."""
    return Refused(TableReason.BAD_SETTINGS, f"{key} {cause}", key=key, cause=cause, **bounds)


def check_range(key: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        cause = f"must be from {least:,} to {most:,}, not {value:,}"
        raise bad_setting(key, cause, least=str(least), most=str(most))


def check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise bad_setting("name", f"must be 1 to {MAX_NAME_LENGTH} printable characters")


def check_clocks(action_ms: int, time_bank_ms: int) -> None:
    check_range("action_ms", action_ms, 100, HOUR_MS)
    check_range("time_bank_ms", time_bank_ms, 0, HOUR_MS)


def check_stake(key: str, cents: int, least_cents: int, chip_cents: int) -> None:
    if not least_cents <= cents <= MAX_CENTS:
        allowed = f"from {format_money(least_cents)} to {format_money(MAX_CENTS)}"
        cause = f"must be {allowed}, not {format_money(cents)}"
        raise bad_setting(key, cause, least=str(least_cents), most=str(MAX_CENTS))
    if cents % chip_cents:
        cause = f"must be a whole number of {format_money(chip_cents)} chips"
        raise bad_setting(key, cause, chip_cents=str(chip_cents))


def check_whole_chips(cents: int, chip_cents: int) -> None:
    if cents % chip_cents:
        detail = f"the smallest is {format_money(chip_cents)}"
        raise Refused(TableReason.NOT_WHOLE_CHIPS, detail, chip_cents=str(chip_cents))
