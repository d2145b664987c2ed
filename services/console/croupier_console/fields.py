"""A form's or a query's fields, read as what they should be or refused by name."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, TypeVar

from croupier.gaming_days import Calendar
from croupier.money import parse_money
from croupier.refusals import CallReason, Refused

Choice = TypeVar("Choice")

_MOST = 2**63 - 1


class Fields:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name: value for name, value in values.items() if isinstance(value, str)}

    def names(self) -> list[str]:
        return list(self._values)

    def secret(self, name: str) -> str:
        """The field as typed, with any spaces at its ends."""
        return self._values.get(name, "")

    def text(self, name: str) -> str:
        return self.secret(name).strip()

    def number(self, name: str, most: int = _MOST) -> int:
        """A whole number up to `most`. An empty field is 0."""
        return whole_number(name, self.text(name) or "0", most)

    def money(self, name: str) -> int:
        return parse_money(self.text(name))

    def signed_money(self, name: str) -> int:
        text = self.text(name).replace("−", "-")
        return -parse_money(text[1:]) if text[:1] == "-" else parse_money(text.removeprefix("+"))

    def choice(self, name: str, choices: Mapping[str, Choice]) -> Choice:
        if self.text(name) not in choices:
            raise _bad(name, f"one of {', '.join(choices)}", "choice")
        return choices[self.text(name)]

    def hex(self, name: str) -> bytes:
        try:
            return bytes.fromhex(self.text(name))
        except ValueError:
            raise _bad(name, "hexadecimal") from None

    def day(self, name: str) -> date:
        try:
            return date.fromisoformat(self.text(name))
        except ValueError:
            raise _bad(name, "a date such as 1990-12-31", "day", self.text(name)) from None

    def moment_ms(self, name: str, calendar: Calendar) -> int:
        """A time that was typed in the floor's zone. An empty field is 0."""
        if not self.text(name):
            return 0
        try:
            return max(1, calendar.time_ms(datetime.fromisoformat(self.text(name))))
        except (ValueError, OverflowError):
            raise _bad(name, "a time such as 2030-12-31T20:00", "time", self.text(name)) from None


def whole_number(name: str, text: str, most: int = _MOST) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= most):
        wanted = "a whole number" + ("" if most == _MOST else f" up to {most:,}")
        raise _bad(name, wanted, "number", text)
    return int(text)


def _bad(name: str, wanted: str, problem: str = "", typed: str = "") -> Refused:
    """`problem` and `typed` are for the refusal's translations."""
    detail = f"{name.replace('_', ' ')} must be {wanted}"
    return Refused(CallReason.BAD_FIELD, detail, problem=problem, typed=typed[:40])
