"""Grand Prix's part of a rules sheet."""

from croupier.games.grand_prix.odds import five_card_bonus_odds, odds, three_card_bonus_odds
from croupier.games.grand_prix.pay_table import Line, ThreeCardLine
from croupier.games.grand_prix.progressive_odds import FIXED_LINES, long_run_return
from croupier.jackpots.games.grand_prix import odds_of
from croupier.posted_rules.page import Page
from croupier.v1.grand_prix_pb2 import FiveCardBonus, GrandPrixSettings, ThreeCardBonus
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.table_pb2 import TableSettings


def post_grand_prix(page: Page, settings: TableSettings) -> None:
    rules = settings.grand_prix
    page.begin("grand_prix")
    page.say("bets", min_cents=rules.min_bet_cents, max_cents=rules.max_bet_cents)
    page.say("close", "deal", "first_bet", "second_bet", "third_bet")
    if not settings.cards:
        page.say("fair_deal")
    _post_payouts(page, rules)
    if rules.HasField("five_card_bonus"):
        _post_five_card_bonus(page, rules.five_card_bonus)
    if rules.HasField("three_card_bonus"):
        _post_three_card_bonus(page, rules.three_card_bonus)


def _post_payouts(page: Page, rules: GrandPrixSettings) -> None:
    pays, cap = tuple(rules.pays), rules.payout_cap
    page.begin("payouts")
    for line, pay in zip(Line, pays, strict=False):
        page.say("line", hand=_name(page, line), odds=pay)
    page.say("paid")
    page.say("edge", edge=odds(pays).house_edge)
    if cap.amount_cents:
        page.say("shared_cap" if cap.shared else "seat_cap", cap_cents=cap.amount_cents)
        capped_edge = odds(pays, rules.max_bet_cents, cap.amount_cents).house_edge
        page.say("shared_cap_edge" if cap.shared else "seat_cap_edge", edge=capped_edge)
    if rules.approval_threshold_cents:
        page.say("approval", threshold_cents=rules.approval_threshold_cents)


def _post_five_card_bonus(page: Page, bonus: FiveCardBonus) -> None:
    page.begin("five_card_bonus")
    page.say("stake", stake_cents=bonus.stake_cents)
    for line, prize_cents in zip(Line, bonus.prizes_cents, strict=False):
        page.say("line", hand=_name(page, line), prize_cents=prize_cents)
    page.say("stake_returned" if bonus.stake_returned else "stake_kept")
    page.say("edge", edge=five_card_bonus_odds(bonus).house_edge)


def _post_three_card_bonus(page: Page, bonus: ThreeCardBonus) -> None:
    page.begin("three_card_bonus")
    page.say("bet", min_cents=bonus.min_bet_cents, max_cents=bonus.max_bet_cents)
    for line, pay in zip(ThreeCardLine, bonus.pays, strict=False):
        page.say("line", hand=_name(page, line), odds=pay)
    page.say("order")
    page.say("edge", edge=three_card_bonus_odds(tuple(bonus.pays)).house_edge)


def _name(page: Page, line: Line | ThreeCardLine) -> str:
    return page.catalogue.texts["hands"][line.name.lower()]


def post_progressive(page: Page, table: TableSettings, jackpot: JackpotSettings) -> None:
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
