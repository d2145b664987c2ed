"""A jackpot's part of a rules sheet. A table's own copy of the terms says what it plays by."""

from fractions import Fraction

from croupier.cards.card import RANKS
from croupier.cards.ranking import category, rank
from croupier.games.grand_prix.progressive_odds import FIXED_LINES, long_run_return
from croupier.jackpots.games.grand_prix import odds_of
from croupier.posted_rules.page import Page
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TableSettings


def post_jackpot(page: Page, table: TableSettings, jackpot: JackpotSettings) -> None:
    if table.grand_prix.HasField("progressive"):
        _post_progressive(page, jackpot)
    elif table.holdem.HasField("bad_beat"):
        _post_bad_beat(page, jackpot)
        page.say("must_show" if table.cards == CARD_SOURCE_KEYED else "is_shown")
    else:
        return
    page.begin("jackpot")
    page.say("shared", name=jackpot.name)
    page.say("seed", seed_cents=jackpot.seed_cents)
    if jackpot.reserve_basis_points:
        page.say("reserve", share=_share(jackpot.reserve_basis_points))
    page.say(
        "ceiling" if jackpot.ceiling_cents else "no_ceiling", ceiling_cents=jackpot.ceiling_cents
    )
    page.say("order", "approval", "changes")


def _post_progressive(page: Page, jackpot: JackpotSettings) -> None:
    # The posted returns leave out envy, which a player alone at the table never gets.
    bet, funding = odds_of(jackpot, seats=1)
    page.begin("progressive")
    page.say("stake", "royal_flush", "straight_flush", stake_cents=bet.stake_cents)
    for line, prize_cents in zip(FIXED_LINES, bet.prizes_cents, strict=False):
        if prize_cents:
            hand = page.catalogue.texts["hands"][line.name.lower()]
            page.say("line", hand=hand, prize_cents=prize_cents)
    page.say("best_only")
    if any(bet.envy_cents):
        page.say("envy", royal_cents=bet.envy_cents[0], straight_cents=bet.envy_cents[1])
    page.say("same_round", "contribution", share=funding.contribution)
    page.say(
        "return",
        at_seed=bet.return_at(funding.seed_cents),
        long_run=long_run_return(bet, funding),
    )


def _post_bad_beat(page: Page, jackpot: JackpotSettings) -> None:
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
        paid=_share(terms.paid_basis_points),
        loser=_share(terms.loser_basis_points),
        winner=_share(terms.winner_basis_points),
    )
    page.say("return")


def _share(basis_points: int) -> Fraction:
    return Fraction(basis_points, 10_000)
