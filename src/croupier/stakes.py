"""A table's game and stakes as its sign would give them. Each front end only formats these."""

from typing import NamedTuple

from croupier.enum_words import enum_word
from croupier.games.reasons import TableReason
from croupier.games.registry import part_for
from croupier.refusals import Refused
from croupier.v1.holdem_pb2 import BETTING_LIMIT_FIXED_LIMIT, BettingLimit
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TableSettings, TableView


class PostedStakes(NamedTuple):
    variant: str  # a key for translations, such as "grand_prix" or "no_limit"
    title: str  # the variant in English, such as "Grand Prix" or "No-limit"
    low_cents: int
    high_cents: int
    is_range: bool  # any bet from low to high ("1 to 25"), and otherwise a pair ("1/2")


def posted_stakes(settings: TableSettings) -> PostedStakes:
    """Raises `UnknownGame` for settings that name no game, as a quarantined table's do."""
    return part_for(settings.WhichOneof("game"), _BY_GAME)(settings)


def list_id(settings: TableSettings) -> str:
    """The name of the waiting list that tables of this game and these stakes share.

    Tables with physical cards have their own, since not every player or terminal would take one.
    """
    stakes, cards = posted_stakes(settings), "-physical" if settings.cards else ""
    return f"{stakes.variant}-{stakes.low_cents}-{stakes.high_cents}{cards}"


def check_move(settings: TableSettings, to: TableView) -> None:
    """Refuses to move a player from a table of these settings to one that would not take them."""
    if list_id(settings) != list_id(to.settings) or settings.chip_cents % to.settings.chip_cents:
        raise Refused(
            TableReason.BAD_MOVE, "that table has another game, stakes, chip or kind of cards"
        )
    if to.frozen or (to.status_after_pause or to.status) != TABLE_STATUS_OPEN:
        raise Refused(TableReason.BAD_MOVE, "that table takes no players")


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
