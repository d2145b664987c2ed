"""The terminal's texts in each language. Hands and amounts are written as in the posted rules."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from croupier.posted_rules import LANGUAGES, catalogue
from croupier.refusals import Refused
from croupier.v1.holdem_pb2 import BETTING_LIMIT_FIXED_LIMIT, BETTING_LIMIT_POT_LIMIT
from croupier.v1.table_pb2 import TableSettings

_LIMITS = {BETTING_LIMIT_POT_LIMIT: "pot_limit", BETTING_LIMIT_FIXED_LIMIT: "fixed_limit"}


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
        # Babel takes longer over an amount than a template takes over a seat.
        self.money = lru_cache(maxsize=4096)(self.posted.money)

    def __call__(self, key: str, **values: object) -> str:
        return self.texts[key].format(**values)

    def chips(self, cents: int) -> str:
        """Without the cents of a whole amount."""
        return self.money(cents) if cents % 100 else self.money(cents)[:-3]

    def signed(self, cents: int) -> str:
        return ("+" if cents > 0 else "−" if cents else "") + self.money(abs(cents))

    def card(self, card: int) -> str:
        ranks, suits = self("cards.ranks").split(","), self("cards.suits").split(",")
        return self("cards.name", rank=ranks[card >> 2], suit=suits[card & 3])

    def game(self, settings: TableSettings) -> str:
        if settings.HasField("grand_prix"):
            return self("games.grand_prix")
        return self(f"games.{_LIMITS.get(settings.holdem.limit, 'no_limit')}")

    def stakes(self, settings: TableSettings) -> str:
        bets, blinds = settings.grand_prix, settings.holdem
        if settings.HasField("grand_prix"):
            return f"{self.chips(bets.min_bet_cents)} – {self.chips(bets.max_bet_cents)}"
        if blinds.limit == BETTING_LIMIT_FIXED_LIMIT:
            small_bet_cents = blinds.big_blind_cents
            return f"{self.chips(small_bet_cents)} / {self.chips(2 * small_bet_cents)}"
        return f"{self.chips(blinds.small_blind_cents)} / {self.chips(blinds.big_blind_cents)}"

    def refusal(self, refused: Refused) -> str:
        """The services explain in English, and in more detail than a translation by reason can."""
        if self.language == "en":
            return refused.message
        other = self("refusals.other", message=refused.message)
        return self.texts.get(f"refusals.{refused.reason}", other)


@cache
def words_in(language: str) -> Translator:
    return Translator(language)


def choose_language(chosen: str, accepted: str) -> str:
    """The player's own choice, or else the first of the browser's that the terminal speaks."""
    wishes = [chosen, *(tag.strip()[:2].lower() for tag in accepted.split(","))]
    return next((wish for wish in wishes if wish in LANGUAGES), "en")
