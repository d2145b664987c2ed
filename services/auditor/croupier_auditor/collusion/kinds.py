"""The kinds of cheating, and the tests for each.

The usual rates are rounded from real hands: Pluribus's, and those of low stakes at Bovada. They
matter only until a floor has hands of its own.
"""

from collections.abc import Callable
from typing import NamedTuple

from croupier.v1 import collusion_pb2 as pb
from croupier_auditor.collusion import cells
from croupier_auditor.collusion.baseline import Test
from croupier_auditor.collusion.cells import Family

# How often a player bets or raises, by their cards: weak, fair, strong, unknown.
_BETS = {
    cells.AFTER_CALLING: (0.10, 0.15, 0.25, 0.15),
    cells.FIRST: (0.30, 0.35, 0.60, 0.38),
    cells.CHECKED_TO: (0.35, 0.42, 0.72, 0.45),
}
_BLUNDERS = cells.STRONG_FOLD | cells.BIG_CHEAP_FOLD | cells.WEAK_CALLS
_RAISES = (0.04, 0.09, 0.35, 0.10)


class Kind(NamedTuple):
    kind: "pb.CheatingKind.ValueType"
    # Whether both players do it, so that the evidence against each adds up.
    is_mutual: bool
    tests: tuple[Test, ...]
    # What either player does to set it up. That is no cheating, so it only adds to other evidence.
    support: Test | None = None


def _in_pots(name: str, mark: int, rate: float, *, needs_cards: bool = False) -> Test:
    def usual(spot: int) -> float:
        if needs_cards and spot & cells.CARDS_MASK == cells.UNKNOWN:
            return 0
        # In fixed-limit every raise is the least, and a bet is small beside the pot.
        is_cheap = mark & (cells.CHEAP_FOLD | cells.BIG_CHEAP_FOLD | cells.GIFT)
        return 0.1 if is_cheap and spot & cells.GAME_MASK == cells.FIXED_LIMIT else rate

    # Failed bluffs count in these, and how often bluffs fail depends much on who meets whom.
    has_bluffs = not mark & (_BLUNDERS | cells.CHEAP_FOLD)
    return Test(name, Family.POT, mark, usual, 0.75, 0.3, 0.45 if has_bluffs else 0.2)


def _raise_rate(spot: int) -> float:
    return _BETS.get(spot & cells.TURN_MASK, _RAISES)[spot & cells.CARDS_MASK]


def _holding_back(name: str, applies: Callable[[int], bool], among: int = 0) -> Test:
    def usual(spot: int) -> float:
        return 1 - _raise_rate(spot) if applies(spot) else 0

    return Test(name, Family.ALONE, cells.HELD_BACK, usual, 0.9, 0.2, 0.15, among)


def _raising(name: str, applies: Callable[[int], bool]) -> Test:
    def usual(spot: int) -> float:
        return 0.7 * _raise_rate(spot) if applies(spot) else 0

    return Test(name, Family.WITH_THIRD, cells.RAISED, usual, 0.9, 0.3, 0.25)


def _answering(name: str, mark: int, rates: tuple[float, ...], *, is_ahead: bool) -> Test:
    """`rates` are by the grade of the cards."""

    def usual(spot: int) -> float:
        grade = spot & cells.CARDS_MASK
        return rates[grade] if bool(spot & cells.AHEAD) == is_ahead and grade < len(rates) else 0

    return Test(name, Family.ANSWER, mark, usual, 1.0, 0.3, 0.35)


def _joining_rate(spot: int) -> float:
    return (0.4 if spot & cells.IN_BIG_BLIND else 0.08) * (1.5 if spot & cells.CARDS_MASK else 0.7)


# A pair is named for the first kind that is enough to flag it. Those who squeeze also lose chips to
# each other, and both they and those who dump also hold back.
KINDS = (
    Kind(
        pb.CHEATING_KIND_SQUEEZING,
        True,
        (
            _raising("raises_together", lambda spot: True),
            _raising("raises_for_partner", lambda spot: bool(spot & cells.PARTNER_STRONG)),
        ),
    ),
    Kind(
        pb.CHEATING_KIND_DUMPING,
        False,
        (
            _in_pots("strong_folds", cells.STRONG_FOLD, 0.005, needs_cards=True),
            _in_pots("cheap_folds", cells.CHEAP_FOLD, 0.008),
            _in_pots("big_cheap_folds", cells.BIG_CHEAP_FOLD, 0.005),
            _in_pots("bet_folds", cells.BET_FOLD, 0.025),
            _in_pots("blunders", _BLUNDERS, 0.015),
            _in_pots("weak_calls", cells.WEAK_CALLS, 0.009),
            _in_pots("gifts", cells.GIFT, 0.05),
            _in_pots("big_gifts", cells.BIG_GIFT, 0.02),
            _in_pots("huge_gifts", cells.HUGE_GIFT, 0.006),
            _in_pots("big_losses", cells.BIG_LOSS, 0.03),
            _answering("losing_calls", cells.PLAYED, (0.1, 0.3, 0.55), is_ahead=False),
            _answering("winning_folds", cells.FOLDED, (0.15, 0.04), is_ahead=True),
        ),
        Test("joins_weak", Family.JOINING, cells.PLAYED, _joining_rate, 1.0, 0.3, 0.3),
    ),
    Kind(
        pb.CHEATING_KIND_SOFT_PLAY,
        True,
        (
            _holding_back("held_back", lambda spot: True),
            _holding_back("held_back_strong", lambda spot: spot & cells.CARDS_MASK == cells.STRONG),
            _holding_back("checked_down", lambda spot: True, cells.UNBET),
        ),
    ),
)
