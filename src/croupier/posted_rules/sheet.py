"""A table's whole rules sheet: its game's part, and then what all tables share."""

from croupier.cards.ranking import Category
from croupier.enum_words import enum_word
from croupier.games.registry import part_for
from croupier.posted_rules.grand_prix import post_grand_prix
from croupier.posted_rules.holdem import post_holdem
from croupier.posted_rules.jackpots import post_jackpot
from croupier.posted_rules.languages import catalogue
from croupier.posted_rules.page import Page
from croupier.posted_rules.tournament import post_tournament
from croupier.v1.dealer_pb2 import GetRulesResponse
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, CardSource
from croupier.v1.table_pb2 import TableSettings
from croupier.v1.tournament_pb2 import TournamentSettings

_GAMES = {"grand_prix": post_grand_prix, "holdem": post_holdem}
_RULINGS = {
    "grand_prix": ("void_round", "not_confirmed"),
    "holdem": ("misdeal", "exposed", "early_board"),
}


def rules_sheet(
    settings: TableSettings,
    language: str = "",
    tournament: TournamentSettings | None = None,
    jackpot: JackpotSettings | None = None,
) -> GetRulesResponse:
    """The rules to post at a table, which for a tournament's table need the tournament's settings.

    The settings must have passed their checks.
    """
    page = Page(catalogue(language), in_chips=bool(settings.tournament_id))
    game = settings.WhichOneof("game") or ""
    post_game = part_for(game, _GAMES)
    page.sheet.title = page.catalogue.texts["titles"][game].format(name=settings.name)
    if tournament is None:
        _post_table(page, settings)
    else:
        post_tournament(page, tournament)
    post_game(page, settings)
    if jackpot is not None:
        post_jackpot(page, settings, jackpot)
    if settings.cards:
        _post_physical_cards(page, settings, game)
    _post_ranking(page)
    _post_clocks(page, settings, game)
    return page.sheet


def _post_table(page: Page, settings: TableSettings) -> None:
    page.begin("table")
    page.say("seats", seats=settings.seats)
    page.say("buy_in", min_cents=settings.min_buy_in_cents, max_cents=settings.max_buy_in_cents)
    page.say("chip", chip_cents=settings.chip_cents)
    page.say("deck", "void")


def _post_physical_cards(page: Page, settings: TableSettings, game: str) -> None:
    page.begin("physical")
    page.say(enum_word(CardSource, settings.cards), "no_receipt", "clocks", "repeat", "correction")
    page.say(*_RULINGS[game])


def _post_ranking(page: Page) -> None:
    page.begin("ranking")
    page.say("order", hands=", ".join(map(page.catalogue.hand_name, reversed(Category))))
    page.say("aces", "suits")


def _post_clocks(page: Page, settings: TableSettings, game: str) -> None:
    page.begin("clocks")
    page.say("action", time_ms=settings.action_ms)
    if settings.time_bank_ms:
        page.say("time_bank", time_ms=settings.time_bank_ms)
    page.say(f"{game}{'_keyed' * (settings.cards == CARD_SOURCE_KEYED)}_time_out")
    if settings.between_hands_ms:
        page.say("between_hands", time_ms=settings.between_hands_ms)
    if not settings.tournament_id:
        page.say("absence", time_ms=settings.absence_ms)
