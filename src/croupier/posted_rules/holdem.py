"""Hold'em's part of a rules sheet."""

from fractions import Fraction

from croupier.cards.card import RANKS
from croupier.cards.ranking import category, rank
from croupier.games.holdem.betting import USUAL_MAX_RAISES
from croupier.games.holdem.game import Holdem
from croupier.money import BASIS_POINTS
from croupier.posted_rules.page import Page
from croupier.v1.holdem_pb2 import (
    BETTING_LIMIT_FIXED_LIMIT,
    BETTING_LIMIT_POT_LIMIT,
    HoldemSettings,
)
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TableSettings


def post_holdem(page: Page, settings: TableSettings) -> None:
    rules, is_cash = settings.holdem, not settings.tournament_id
    _post_blinds(page, rules)
    page.say("newcomers" if is_cash else "arrivals")
    page.begin("holdem")
    page.say("deal", "preflop", "streets", "street_ends", "uncontested")
    _post_betting(page, rules)
    if is_cash:
        page.say("table_stakes", "return_rule", time_ms=Holdem.return_rule_ms)
    page.begin("showdown")
    muck = "show_or_muck" if settings.cards == CARD_SOURCE_KEYED else "muck"
    page.say("best_hand", "order", "everyone_shows" if rules.everyone_shows else muck)
    page.say("may_show")
    page.say("all_in", "side_pots", "split")
    _post_rake(page, rules)


def _post_blinds(page: Page, rules: HoldemSettings) -> None:
    page.begin("blinds")
    page.say("blinds", small_cents=rules.small_blind_cents, big_cents=rules.big_blind_cents)
    if rules.ante_cents:
        page.say("big_blind_ante" if rules.big_blind_ante else "ante", ante_cents=rules.ante_cents)
    if rules.straddle_cents:
        page.say("straddle", straddle_cents=rules.straddle_cents)
    page.say("heads_up", "dead_button")


def _post_betting(page: Page, rules: HoldemSettings) -> None:
    big_blind_cents = rules.big_blind_cents
    page.begin("betting")
    if rules.limit == BETTING_LIMIT_FIXED_LIMIT:
        page.say("fixed_limit", small_cents=big_blind_cents, big_cents=2 * big_blind_cents)
        page.say("max_raises", "half_bet", raises=rules.max_raises or USUAL_MAX_RAISES)
    else:
        page.say("pot_limit" if rules.limit == BETTING_LIMIT_POT_LIMIT else "no_limit")
        page.say("least_bet", "short_all_in", bet_cents=big_blind_cents)


def _post_rake(page: Page, rules: HoldemSettings) -> None:
    page.begin("rake")
    if not rules.rake_basis_points:
        page.say("none")
        return
    rate = Fraction(rules.rake_basis_points, BASIS_POINTS)
    page.say("rate", "cap", "no_flop", rate=rate, cap_cents=rules.rake_cap_cents)


def post_bad_beat(page: Page, table: TableSettings, jackpot: JackpotSettings) -> None:
    terms, rules = jackpot.holdem, jackpot.holdem.rules
    cards = rules.least_losing_hand
    page.begin("bad_beat")
    page.say("drop", drop_cents=rules.drop_cents, pot_cents=rules.least_pot_cents)
    page.say(
        "won",
        hand=page.catalogue.hand_name(category(rank(cards))),
        ranks="-".join(RANKS[card >> 2] for card in cards),
        players=rules.least_players,
    )
    page.say("any_hole_cards" if rules.any_hole_cards else "both_hole_cards", "three_hands")
    page.say(
        "shares",
        paid=Fraction(terms.paid_basis_points, BASIS_POINTS),
        loser=Fraction(terms.loser_basis_points, BASIS_POINTS),
        winner=Fraction(terms.winner_basis_points, BASIS_POINTS),
    )
    page.say("return")
    page.say("must_show" if table.cards == CARD_SOURCE_KEYED else "is_shown")
