"""The terminal's texts in each language. Hands and amounts are written as in the posted rules."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from croupier.posted_rules import LANGUAGES, catalogue
from croupier.refusals import Refused
from croupier.stakes import posted_stakes
from croupier.v1.table_pb2 import TableSettings


class Translator:
    def __init__(self, language: str) -> None:
        self.language, self.posted = language, catalogue(language)
        self.tag = str(self.posted.locale).replace("_", "-")
        text = files("croupier_console").joinpath(f"texts/{language}.toml").read_text("utf-8")
        self.texts: dict[str, str] = {
            f"{section}.{key}": wording
            for section, wordings in tomllib.loads(text).items()
            for key, wording in wordings.items()
        }
        # Cached: Babel takes longer to format an amount than a template takes over a seat.
        self.money = lru_cache(maxsize=4096)(self.posted.money)

    def __call__(self, key: str, **values: object) -> str:
        return self.texts[key].format(**values)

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

    def refusal(self, refused: Refused) -> str:
        """Translates a refusal by its reason. English keeps the service's fuller message."""
        if self.language == "en":
            return refused.message
        other = self("refusals.other", message=refused.message)
        return self.texts.get(f"refusals.{refused.reason}", other)


@cache
def translator_for(language: str) -> Translator:
    return Translator(language)


def choose_language(chosen: str, accepted: str) -> str:
    """The player's own choice, or else the first of the browser's that the terminal speaks."""
    preferences = [chosen, *(tag.strip()[:2].lower() for tag in accepted.split(","))]
    return next((language for language in preferences if language in LANGUAGES), "en")
