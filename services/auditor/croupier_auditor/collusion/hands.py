"""A Hold'em hand as the analysis takes it, from any source, and its betting street by street."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# By street: how many cards the board has.
BOARD_SIZES = (0, 3, 4, 5)
FOLDS = -1.0

# A street, a place, and the big blinds that the action put in, or `FOLDS`.
Act = tuple[int, int, float]

# Amounts are floats, so two that differ by less than this are the same.
_NOTHING = 1e-6


@dataclass(slots=True)
class Hand:
    """Amounts are in big blinds, and sequences are by place. Antes are left out."""

    source: str  # a table or a file
    name: str  # its number there
    players: Sequence[str]
    is_fixed_limit: bool
    stacks: Sequence[float]
    blinds: Sequence[float]
    acts: Sequence[Act]
    board: bytes
    cards: Sequence[bytes]  # empty where unknown
    # Whether all cards were known whatever became of them. Cards that are known only because they
    # were shown are a biased sample: nobody folded them.
    is_open: bool
    winners: Collection[int]  # needed only if the hand is not open
    terminals: Sequence[str] = ()
    absent: Collection[int] = ()  # the table chose for them


class Decision(NamedTuple):
    street: int
    place: int
    folds: bool
    raises: bool  # or bets
    owed: float
    own_bet: float  # on this street, before the decision
    staked: float  # on all streets
    can_raise: bool
    # Who made the hand's last bet or raise, or -1, and how many this street has had.
    aggressor: int
    bets: int
    is_first: bool  # of its street
    # The others who have not folded, and who had by then chosen to play.
    rivals: tuple[int, ...]


@dataclass(slots=True)
class Street:
    began: tuple[int, ...]  # the places that had not folded
    ended: tuple[int, ...]
    put: list[float]  # by place, less a bet that nobody called


@dataclass(slots=True)
class Course:
    """How a hand's betting went."""

    decisions: list[Decision] = field(default_factory=list)
    streets: list[Street] = field(default_factory=list)
    # Those who put in chips by choice, or stayed to see the flop.
    entered: list[int] = field(default_factory=list)


def course_of(hand: Hand) -> Course:
    course, count = Course(), len(hand.players)
    entered, live = course.entered, list(range(count))
    put, staked = list(hand.blinds), list(hand.blinds)
    street, bet, bets, aggressor, is_first, began = 0, max(put), 0, -1, True, tuple(live)
    for act_street, place, cost in hand.acts:
        if act_street != street:
            course.streets.append(_street(began, live, put))
            entered += [each for each in live if each not in entered]
            street, bet, bets, is_first, began = act_street, 0.0, 0, True, tuple(live)
            put = [0.0] * count
        owed, raises = bet - put[place], put[place] + cost > bet + _NOTHING
        # A decision before anyone else has entered is about nobody.
        if rivals := tuple([each for each in entered if each != place and each in live]):
            behind = hand.stacks[place] - staked[place]
            can_raise = behind > owed + _NOTHING and any(
                hand.stacks[each] > staked[each] + _NOTHING for each in rivals
            )
            course.decisions.append(
                Decision(
                    street, place, cost == FOLDS, raises, min(owed, behind), put[place],
                    staked[place], can_raise, aggressor, bets, is_first, rivals,
                )
            )  # fmt: skip
        is_first = False
        if cost == FOLDS:
            live.remove(place)
            continue
        put[place] += cost
        staked[place] += cost
        if place not in entered:
            entered.append(place)
        if raises:
            bet, bets, aggressor = put[place], bets + 1, place
    course.streets.append(_street(began, live, put))
    if len(live) > 1:
        entered += [each for each in live if each not in entered]
    return course


def _street(began: tuple[int, ...], live: list[int], put: list[float]) -> Street:
    matched = sorted(put)[-2]
    return Street(began, tuple(live), [min(each, matched) for each in put])
