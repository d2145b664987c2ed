"""The console's texts in each language. Hands and amounts are written as in the posted rules.

Each area of the console has a folder under texts/, with one file for each language. A text that
depends on a count is a table of the language's plural forms: `{ one = "...", other = "..." }`.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

from babel.dates import format_timedelta
from babel.numbers import format_decimal

from croupier.durations import DAY_MS
from croupier.enum_words import enum_word
from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.posted_rules import LANGUAGES, catalogue
from croupier.refusals import Refused
from croupier.stakes import posted_stakes
from croupier.tournament_ids import tournament_of
from croupier.v1.access_pb2 import Role
from croupier.v1.table_pb2 import TableSettings

Wording = str | dict[str, str]


def read_texts(language: str) -> Iterator[tuple[str, Wording]]:
    """Every area's texts, each under the key "section.name"."""
    for area in files("croupier_console").joinpath("texts").iterdir():
        sections = tomllib.loads(area.joinpath(f"{language}.toml").read_text("utf-8"))
        for section, wordings in sections.items():
            yield from ((f"{section}.{name}", wording) for name, wording in wordings.items())


class Translator:
    # Whether `money` writes a tournament's chips.
    counts_chips = False

    def __init__(self, language: str) -> None:
        self.language, self.posted = language, catalogue(language)
        self.tag = str(self.posted.locale).replace("_", "-")
        self.texts = dict(read_texts(language))
        # Cached: Babel takes longer to format an amount than a template takes over a seat.
        self.money = lru_cache(maxsize=4096)(self.posted.money)

    def __call__(self, key: str, /, **values: Any) -> str:
        """A text with its blanks filled. `count` picks among plural forms."""
        wording = self.texts[key]
        if isinstance(wording, str):
            return wording.format(**values)
        form = wording.get(self.posted.locale.plural_form(values["count"]), wording["other"])
        return form.format(**values | {"count": self.number(values["count"])})

    @property
    def cash(self) -> "Translator":
        """For money, also on a page whose other amounts are a tournament's chips."""
        return translator_for(self.language)

    def at(self, table_id: str) -> "Translator":
        """For the amounts at a table."""
        return self._in_chips if tournament_of(table_id) else self.cash

    @cached_property
    def _in_chips(self) -> "Translator":
        return self if self.counts_chips else _ChipTranslator(self.language)

    def number(self, number: float, digits: int = 0) -> str:
        pattern = "#,##0." + "0" * digits if digits else "#,##0"
        return format_decimal(number, pattern, self.posted.locale).replace("-", "−")

    def percent(self, part: float, digits: int = 2) -> str:
        return self("staff.percent", number=self.number(100 * part, digits))

    def delay(self, delay_ms: int) -> str:
        return f"{delay_ms} ms" if delay_ms < 1_000 else f"{self.number(delay_ms / 1000, 1)} s"

    def time_left(self, left_ms: int) -> str:
        """As a clock shows it, such as 4:05, or in words from a day up."""
        if left_ms >= DAY_MS:
            left = timedelta(milliseconds=left_ms)
            return format_timedelta(left, threshold=2, locale=self.posted.locale)
        minutes, seconds = divmod(-(-left_ms // 1000), 60)
        hours, minutes = divmod(minutes, 60)
        return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"

    def label(self, section: str, name: str) -> str:
        """The text for a name that comes from data, or the name in words if it has none."""
        key = f"{section}.{name}"
        return self(key) if key in self.texts else name.replace("_", " ").capitalize()

    def reword(self, section: str, english: str) -> str:
        """Translates the section's phrases wherever they occur in a service's English words."""
        for key, phrase in translator_for("en").texts.items():
            if key.startswith(f"{section}."):
                # Whole words only, since "for" is also in an id such as "fortune".
                words = rf"(?<![\w-]){re.escape(str(phrase))}(?![\w-])"
                english = re.sub(words, self(key), english)
        return english[:1].upper() + english[1:]

    def role(self, role: Role) -> str:
        return self(f"roles.{enum_word(Role, role)}")

    def chips(self, cents: int) -> str:
        """Writes an amount, and leaves out the cents if it is whole."""
        return self.money(cents) if cents % 100 else self.money(cents)[:-3]

    def signed(self, cents: int) -> str:
        return ("+" if cents > 0 else "−" if cents else "") + self.money(abs(cents))

    def card(self, card: int) -> str:
        ranks, suits = self("cards.ranks").split(","), self("cards.suits").split(",")
        return self("cards.name", rank=ranks[card >> 2], suit=suits[card & 3])

    def game(self, settings: TableSettings) -> str:
        return self(f"games.{posted_stakes(settings).variant}")

    def stakes(self, settings: TableSettings) -> str:
        stakes = posted_stakes(settings)
        separator = "–" if stakes.is_range else "/"
        return f"{self.chips(stakes.low_cents)} {separator} {self.chips(stakes.high_cents)}"

    def refusal(self, refused: Refused, *, to_staff: bool = False) -> str:
        """Words a refusal by its reason, or else gives the service's own English message.

        Staff are told `staff_refusals.REASON`, and players `refusals.REASON`. A text's blanks are
        the refusal's metadata, where `{least_cents}` is written as money, and its `{detail}`.
        `REASON_bare` is used if the refusal lacks one of them. `REASON_day` comes first for a
        refusal whose metadata has `problem="day"`.
        """
        if to_staff and self.language == "en":
            return refused.message
        values = {
            name: self.money(int(value)) if name.endswith("_cents") else value
            for name, value in refused.metadata.items()
        }
        if detail := refused.message.partition(": ")[2]:
            values["detail"] = detail
        reason = refused.reason
        for section in ("staff_refusals", "refusals") if to_staff else ("refusals",):
            for name in (f"{reason}_{values.get('problem')}", reason, f"{reason}_bare"):
                with suppress(KeyError):
                    return self(f"{section}.{name}", **values)
        if self.language == "en":
            return refused.message
        return self("refusals.other", message=refused.message)


class _ChipTranslator(Translator):
    """Writes every amount as whole chips, so that one set of templates draws any table."""

    counts_chips = True

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self.money = lru_cache(maxsize=4096)(self.chips)

    def chips(self, cents: int) -> str:
        return self.number(cents // CENTS_A_CHIP)


@cache
def translator_for(language: str) -> Translator:
    return Translator(language)


def choose_language(chosen: str, accepted: str) -> str:
    """A person's own choice, or else the first of the browser's that the console speaks."""
    preferences = [chosen, *(tag.strip()[:2].lower() for tag in accepted.split(","))]
    return next((language for language in preferences if language in LANGUAGES), "en")
