"""Which Grand Prix settings a table may have."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.odds import five_card_bonus_odds, odds, three_card_bonus_odds
from croupier.games.grand_prix.pay_table import Line, ThreeCardLine
from croupier.games.setting_checks import bad_setting, check_range, check_stake
from croupier.money import MAX_CENTS, format_money
from croupier.v1.grand_prix_pb2 import FiveCardBonus, GrandPrixSettings, ThreeCardBonus
from croupier.v1.table_pb2 import TableSettings

MAX_SEATS = 7
MAX_ODDS = 1_000_000
LEAST_RETURN = Fraction(3, 4)  # of a base bet


def check_grand_prix(settings: TableSettings) -> None:
    rules, chip_cents = settings.grand_prix, settings.chip_cents
    check_range("seats", settings.seats, 1, MAX_SEATS)
    _check_limits("grand_prix", rules, chip_cents)
    _check_main_pays(tuple(rules.pays))
    if rules.HasField("five_card_bonus"):
        _check_five_card_bonus(rules.five_card_bonus, chip_cents)
    if rules.HasField("three_card_bonus"):
        _check_three_card_bonus(rules.three_card_bonus, chip_cents)
    if rules.HasField("payout_cap"):
        _check_cap(rules, chip_cents)
    threshold_cents = rules.approval_threshold_cents
    check_stake("grand_prix.approval_threshold_cents", threshold_cents, 0, chip_cents)
    if _largest_win_cents(rules) > MAX_CENTS:
        cause = f"would let one hand win more than {format_money(MAX_CENTS)}"
        raise bad_setting("grand_prix.max_bet_cents", cause)


def _check_main_pays(pays: tuple[int, ...]) -> None:
    key = "grand_prix.pays"
    check_pays(key, pays, Line.NOTHING)
    if fault := return_fault(odds(pays).house_edge):
        raise bad_setting(key, fault)
    check_best_first(key, pays)


def check_pays(key: str, pays: Sequence[int], lines: int) -> None:
    if len(pays) != lines:
        raise bad_setting(key, f"must list {lines} odds, best hand first, not {len(pays)}")
    for pay in pays:
        check_range(key, pay, 0, MAX_ODDS)


def return_fault(house_edge: Fraction) -> str | None:
    """Why no table may offer three bets that have this edge."""
    if house_edge < 0:
        return f"favours the player, by {float(-house_edge):.4%} of a base bet"
    if 1 - house_edge < LEAST_RETURN:
        returned, least = float(1 - house_edge), float(LEAST_RETURN)
        return f"returns {returned:.4%} of a base bet, and the least allowed is {least:.0%}"
    return None


def check_best_first(key: str, pays: Sequence[int]) -> None:
    for place, (better, worse) in enumerate(pairwise(pays), start=1):
        if worse > better:
            cause = f"must go from the best hand down, but entry {place + 1} is above entry {place}"
            raise bad_setting(key, cause)


def _check_limits(path: str, limits: GrandPrixSettings | ThreeCardBonus, chip_cents: int) -> None:
    check_stake(f"{path}.min_bet_cents", limits.min_bet_cents, chip_cents, chip_cents)
    check_stake(f"{path}.max_bet_cents", limits.max_bet_cents, limits.min_bet_cents, chip_cents)


def _check_five_card_bonus(bonus: FiveCardBonus, chip_cents: int) -> None:
    check_stake("grand_prix.five_card_bonus.stake_cents", bonus.stake_cents, chip_cents, chip_cents)
    key = "grand_prix.five_card_bonus.prizes_cents"
    if not 1 <= len(bonus.prizes_cents) <= Line.NOTHING:
        raise bad_setting(key, f"must list 1 to {Line.NOTHING} prizes, best hand first")
    for prize_cents in bonus.prizes_cents:
        check_stake(key, prize_cents, bonus.stake_cents, chip_cents)
    check_best_first(key, bonus.prizes_cents)
    _check_bonus_edge(key, five_card_bonus_odds(bonus).house_edge)


def _check_three_card_bonus(bonus: ThreeCardBonus, chip_cents: int) -> None:
    _check_limits("grand_prix.three_card_bonus", bonus, chip_cents)
    key = "grand_prix.three_card_bonus.pays"
    check_pays(key, bonus.pays, ThreeCardLine.NOTHING)
    check_best_first(key, bonus.pays)
    _check_bonus_edge(key, three_card_bonus_odds(tuple(bonus.pays)).house_edge)


def _check_bonus_edge(key: str, house_edge: Fraction) -> None:
    if house_edge < 0:
        raise bad_setting(key, f"favours the player, by {float(-house_edge):.4%} of the stake")


def _check_cap(rules: GrandPrixSettings, chip_cents: int) -> None:
    key, cap_cents = "grand_prix.payout_cap.amount_cents", rules.payout_cap.amount_cents
    check_stake(key, cap_cents, chip_cents, chip_cents)
    if fault := return_fault(odds(tuple(rules.pays), rules.max_bet_cents, cap_cents).house_edge):
        raise bad_setting(key, f"is too low: at the largest bet the game {fault}")


def _largest_win_cents(rules: GrandPrixSettings) -> int:
    three_card = rules.three_card_bonus
    return (
        BETS * rules.max_bet_cents * max(rules.pays)
        + max(rules.five_card_bonus.prizes_cents, default=0)
        + three_card.max_bet_cents * max(three_card.pays, default=0)
    )
