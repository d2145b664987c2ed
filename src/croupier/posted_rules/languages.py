"""Each language's texts, and its way of writing amounts, times and percentages."""

import re
import tomllib
from dataclasses import dataclass
from decimal import Decimal
from enum import auto
from fractions import Fraction
from functools import cache
from importlib.resources import files

from babel import Locale
from babel.numbers import format_decimal, format_percent
from babel.units import format_unit

from croupier.cards.ranking import Category
from croupier.durations import MINUTE_MS
from croupier.refusals import Reason, Refused, Status

_LOCALES = {"en": "en_CA", "fr": "fr_CA", "sk": "sk_SK"}
LANGUAGES = tuple(_LOCALES)


class LanguageReason(Reason):
    UNKNOWN_LANGUAGE = auto(), Status.INVALID_ARGUMENT, "The rules are not posted in that language"


@dataclass(frozen=True, slots=True)
class Catalogue:
    locale: Locale
    texts: dict[str, dict[str, str]]  # by section, then by key

    def hand_name(self, category: int) -> str:
        """The name of a `HandCategory`, such as "full house"."""
        return self.texts["hands"][Category(category).name.lower()]

    def money(self, cents: int) -> str:
        """An amount with no currency sign, since the currency does not follow the language."""
        return format_decimal(Decimal(cents).scaleb(-2), "#,##0.00", self.locale)

    def number(self, number: int) -> str:
        return format_decimal(number, locale=self.locale)

    def percentage(self, part: Fraction) -> str:
        """A percentage, rounded to a hundredth of a percent."""
        rounded = Decimal(round(part * 10_000)).scaleb(-4)
        return format_percent(rounded, locale=self.locale, decimal_quantization=False)

    def duration(self, milliseconds: int) -> str:
        unit, unit_ms = ("second", 1_000) if milliseconds % MINUTE_MS else ("minute", MINUTE_MS)
        amount = Decimal(milliseconds) / unit_ms
        return format_unit(amount, f"duration-{unit}", "long", locale=self.locale)


def catalogue(language: str = "") -> Catalogue:
    """The texts for a tag such as `fr` or `fr-CA`. An empty tag gives English."""
    primary = re.split("[-_]", language[:20].strip().lower())[0] or "en"
    if primary not in _LOCALES:
        detail = f"{language[:20]!r} is not one of {', '.join(LANGUAGES)}"
        raise Refused(LanguageReason.UNKNOWN_LANGUAGE, detail)
    return _load(primary)


@cache
def _load(language: str) -> Catalogue:
    text = files("croupier.posted_rules").joinpath(f"{language}.toml").read_text(encoding="utf-8")
    return Catalogue(Locale.parse(_LOCALES[language]), tomllib.loads(text))
