"""A table's game and stakes as its sign would give them. Each front end only formats these."""

from typing import NamedTuple

from croupier.enum_words import enum_word
from croupier.games.registry import part_for
from croupier.v1.holdem_pb2 import BETTING_LIMIT_FIXED_LIMIT, BettingLimit
from croupier.v1.table_pb2 import TableSettings


class PostedStakes(NamedTuple):
    variant: str  # a key for translations, such as "grand_prix" or "no_limit"
    title: str  # the variant in English, such as "Grand Prix" or "No-limit"
    low_cents: int
    high_cents: int
    is_range: bool  # any bet from low to high ("1 to 25"), and otherwise a pair ("1/2")


def posted_stakes(settings: TableSettings) -> PostedStakes:
    """Raises `UnknownGame` for settings that name no game, as a quarantined table's do."""
    return part_for(settings.WhichOneof("game"), _BY_GAME)(settings)


def _grand_prix(settings: TableSettings) -> PostedStakes:
    """The least and the most that one bet may be."""
    rules = settings.grand_prix
    return PostedStakes("grand_prix", "Grand Prix", rules.min_bet_cents, rules.max_bet_cents, True)


def _holdem(settings: TableSettings) -> PostedStakes:
    """The blinds. Card rooms name a fixed-limit game by its small and big bets instead."""
    rules = settings.holdem
    if rules.limit == BETTING_LIMIT_FIXED_LIMIT:
        low_cents, high_cents = rules.big_blind_cents, 2 * rules.big_blind_cents
    else:
        low_cents, high_cents = rules.small_blind_cents, rules.big_blind_cents
    variant = enum_word(BettingLimit, rules.limit)
    title = variant.replace("_", "-").capitalize()
    return PostedStakes(variant, title, low_cents, high_cents, False)


_BY_GAME = {"grand_prix": _grand_prix, "holdem": _holdem}
