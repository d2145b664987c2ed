"""What each player of a hand did towards each other, as cells to count."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from croupier.games.holdem.betting import RIVER
from croupier_auditor.collusion import cells, equity
from croupier_auditor.collusion.cells import Family, cell
from croupier_auditor.collusion.hands import BOARD_SIZES, FOLDS, Course, Decision, Hand, course_of

# A hand's strength is its share of the pot against a random hand. These are before and after the
# flop. Strong is about 99 or AK, and then top pair. Weak is below K8, and then below any pair.
_STRONG, _WEAK = (0.645, 0.82), (0.555, 0.55)
# A good hand, which is about second pair, counts as strong if it is bet and then folded.
_GOOD = 0.7
# A strong fold counts if it had this share of the pot against the real cards, and a weak hand's
# chips count if they had less than that.
_AHEAD, _BEHIND = 0.55, 0.40
# A fold is cheap to a raise of about the least, or to a bet that is small beside one's stake.
_LEAST_RAISE, _SMALL_BET = 1.15, 0.4
# In big blinds.
_SHORT_STACK = 20
# Before the flop: a limp, a raise, or more than that.
_JOINING_PRICES = 1.2, 3.5
_SMALL, _MEDIUM, _BIG, _HUGE = 2, 5, 12, 35
# Finer grades of strength, among weak hands before the flop, and among poor ones after it.
_JUNK, _GRADES = 0.48, (0.4, _WEAK[1])
# A bet's size beside what the player has staked, which is about half of the pot.
_ANSWER_PRICES = 0.7, 1.4


class Sign(NamedTuple):
    place: int
    other: int
    cell: int
    # How bad it would be in a cheat, in big blinds, or 0 if it is nothing to look at.
    size: float


class Signs(NamedTuple):
    signs: list[Sign]
    # For two places, the equity that the first gave up to the second, less what came back.
    given: dict[tuple[int, int], float]


class _Judged:
    """A hand with its strengths and equities, which `judge` fills in for many hands at once."""

    __slots__ = ("after", "before", "course", "hand", "strengths")

    def __init__(self, hand: Hand, course: Course) -> None:
        self.hand, self.course = hand, course
        self.strengths: dict[tuple[int, int], float] = {}  # by street and place
        # By street and place: the share of the pot as that street's betting began, and ended.
        self.before: list[dict[int, float]] = []
        self.after: list[dict[int, float]] = []

    def quality(self, street: int, place: int) -> int:
        if not (cards := self.hand.cards[place]):
            return cells.UNKNOWN
        strength = self.strengths[street, place] if street else equity.starting_strength(cards)
        if strength >= _STRONG[street > 0]:
            return cells.STRONG
        return cells.WEAK if strength < _WEAK[street > 0] else cells.FAIR

    def unbiased_quality(self, street: int, place: int) -> int:
        return self.quality(street, place) if self.hand.is_open else cells.UNKNOWN


def judge(hands: Sequence[Hand]) -> Iterator[Signs]:
    judged = [_Judged(hand, course_of(hand)) for hand in hands]
    contested = [each for each in judged if len(each.course.entered) > 1]
    _add_strengths(contested)
    _add_shares(contested)
    for each in judged:
        given = _given(each) if len(each.course.entered) > 1 else {}
        answers = [*_answers(each)]
        odd = {(sign.place, sign.other) for sign, is_odd in answers if is_odd}
        signs = [*_pots(each, given, odd), *_chances_to_raise(each), *_joining(each)]
        yield Signs([*signs, *(sign for sign, _ in answers)], given)


def _add_strengths(judged: list[_Judged]) -> None:
    wanted = [
        (each, number, place)
        for each in judged
        for number, street in enumerate(each.course.streets[1:], 1)
        for place in street.began
        if each.hand.cards[place]
    ]
    seen = [e.hand.cards[place] + e.hand.board[: BOARD_SIZES[n]] for e, n, place in wanted]
    for (each, number, place), strength in zip(wanted, equity.strengths(seen), strict=True):
        each.strengths[number, place] = strength


def _add_shares(judged: list[_Judged]) -> None:
    """Where cards are unknown, the result stands in for every street's equity."""
    wanted, contests = [], []
    for each in judged:
        hand, streets = each.hand, each.course.streets
        if not hand.is_open:
            last = streets[-1].ended
            winners = [place for place in last if place in hand.winners] or last
            each.before = each.after = [dict.fromkeys(winners, 1 / len(winners))] * len(streets)
            continue
        for number, street in enumerate(streets):
            places = street.began if number else each.course.entered
            cards = b"".join([hand.cards[place] for place in places])
            stays = tuple([place in street.ended for place in places])
            contests.append(equity.Contest(hand.board[: BOARD_SIZES[number]], cards, stays))
            wanted.append((each, places))
    for (each, places), shares in zip(wanted, equity.shares(contests), strict=True):
        each.before.append(dict(zip(places, shares.of_all, strict=True)))
        each.after.append(dict(zip(places, shares.of_stayers, strict=True)))


def _given(judged: _Judged) -> dict[tuple[int, int], float]:
    """Chips put in go to each player by their share, and so does the share of one who folds.

    The luck of the cards that come between two streets is given by nobody.
    """
    entered = judged.course.entered
    given, pot = dict.fromkeys(combinations(entered, 2), 0.0), 0.0
    for street, before, after in zip(
        judged.course.streets, judged.before, judged.after, strict=True
    ):
        lost = street.put[:]
        for place in street.began:
            if place not in street.ended:
                lost[place] += pot * before.get(place, 0)
        for one, other in given:
            given[one, other] += lost[one] * after.get(other, 0) - lost[other] * after.get(one, 0)
        pot += sum(street.put)
    return given | {(other, one): -amount for (one, other), amount in given.items()}


def _pots(
    judged: _Judged, given: dict[tuple[int, int], float], odd: set[tuple[int, int]]
) -> Iterator[Sign]:
    """`odd` has those who called the other's bet from behind, or folded to it when ahead."""
    hand, course = judged.hand, judged.course
    cards = cells.FAIR if hand.is_open else cells.UNKNOWN
    folds = {each.place: each for each in course.decisions if each.folds}
    for (place, other), amount in given.items():
        marks = _marks(judged, place, other, folds.get(place), amount) if amount > 0 else 0
        spot = cards | _game(hand, place, other)
        size = max(amount, 0) if marks or (place, other) in odd else 0
        yield Sign(place, other, cell(Family.POT, spot, marks), size)
    for place, fold in folds.items():
        # One who folds a strong hand to a first raise has put in nothing, and gives up the chance.
        if place in course.entered or place in hand.absent or fold.bets != 1:
            continue
        if judged.unbiased_quality(0, place) == cells.STRONG:
            spot = cards | _game(hand, place, fold.aggressor)
            yield Sign(place, fold.aggressor, cell(Family.POT, spot, cells.STRONG_FOLD), fold.owed)


def _marks(judged: _Judged, place: int, other: int, fold: Decision | None, given: float) -> int:
    marks, gift = cells.BIG_LOSS if given >= 2 * _BIG else 0, 0.0
    if fold and fold.aggressor == other:
        is_ahead = judged.before[fold.street].get(place, 0) >= _AHEAD
        was_raised = fold.own_bet and judged.strengths.get((fold.street, place), 0) >= _GOOD
        if is_ahead and (was_raised or judged.quality(fold.street, place) == cells.STRONG):
            marks, gift = marks | cells.STRONG_FOLD, max(given, fold.staked)
        if fold.own_bet >= _SMALL and fold.staked >= _MEDIUM:
            marks |= cells.BET_FOLD
        price = max(_LEAST_RAISE * fold.own_bet, _SMALL_BET * fold.staked)
        if fold.owed <= price and fold.staked >= _SMALL:
            marks |= cells.CHEAP_FOLD | (cells.BIG_CHEAP_FOLD if fold.staked >= _MEDIUM else 0)
            gift = max(gift, fold.staked)
    weak_chips = weak_calls = 0.0
    for number, street in enumerate(judged.course.streets):
        if (
            (put := min(street.put[place], street.put[other]))
            and judged.after[number].get(place, 0)
            < min(_BEHIND, judged.after[number].get(other, 0))
            and judged.quality(number, place) == cells.WEAK
        ):
            weak_chips += put
            if _ends_with_call(judged.course, number, place, other):
                weak_calls += put
                # With no card to come, it cannot have been a draw.
                marks |= cells.WEAK_CALLS if number == RIVER and put >= _SMALL else 0
    gift = max(gift, weak_chips)
    marks |= cells.WEAK_CALLS if weak_calls >= _BIG else 0
    for least, mark in ((_MEDIUM, cells.GIFT), (_BIG, cells.BIG_GIFT), (_HUGE, cells.HUGE_GIFT)):
        marks |= mark if gift >= least else 0
    return marks


def _ends_with_call(course: Course, street: int, place: int, other: int) -> bool:
    for each in reversed(course.decisions):
        if each.street == street and each.place == place:
            return each.aggressor == other and not (each.folds or each.raises)
    return False


def _chances_to_raise(judged: _Judged) -> Iterator[Sign]:
    hand, was_bet = judged.hand, False
    for each in judged.course.decisions:
        street, place, rivals = each.street, each.place, each.rivals
        was_bet = was_bet or bool(street and each.bets)
        if not each.can_raise or place in hand.absent:
            continue
        cards, pot = judged.unbiased_quality(street, place), each.staked * (len(rivals) + 1)
        if len(rivals) == 1:
            # Nearly everyone folds these, which says nothing.
            if not street and cards == cells.WEAK:
                continue
            spot = cards | _game(hand, place, rivals[0]) | _turn(each, rivals[0])
            marks = cells.RAISED if each.raises else cells.HELD_BACK
            marks |= cells.UNBET if street > 1 and not was_bet else 0
            size = pot + each.owed if cards >= cells.STRONG and not each.raises else 0
            spot |= street << cells.STREET_SHIFT
            yield Sign(place, rivals[0], cell(Family.ALONE, spot, marks), size)
            continue
        # Nobody needs a partner to raise with a strong hand.
        for other in rivals if cards != cells.STRONG else ():
            spot = cards | _game(hand, place, other) | _turn(each, other)
            spot |= cells.AFTER_FLOP if street else 0
            if judged.unbiased_quality(street, other) == cells.STRONG:
                spot |= cells.PARTNER_STRONG
            marks = cells.RAISED if each.raises else cells.HELD_BACK
            size = _from_thirds(judged, place, other) if each.raises else 0
            yield Sign(place, other, cell(Family.WITH_THIRD, spot, marks), size)


def _joining(judged: _Judged) -> Iterator[Sign]:
    hand, seats = judged.hand, len(judged.hand.players)
    folded_first = next((n for n, (_, _, cost) in enumerate(hand.acts) if cost != FOLDS), 0)
    for each in judged.course.decisions:
        place, blind = each.place, hand.blinds[each.place]
        if each.street or len(each.rivals) > 1:
            return
        cards = judged.unbiased_quality(0, place)
        is_weak = cards in (cells.WEAK, cells.UNKNOWN)
        if not (is_weak and each.owed and each.staked == blind) or place in hand.absent:
            continue
        if hand.is_open and equity.starting_strength(hand.cards[place]) >= _JUNK:
            cards = cells.FAIR
        spot = cards | _game(hand, place, each.rivals[0])
        spot |= bisect(_JOINING_PRICES, each.owed) << cells.PRICE_SHIFT
        spot |= cells.IN_BIG_BLIND if blind >= 1 else cells.IN_SMALL_BLIND if blind else 0
        spot |= cells.OPENED_LATE if seats - folded_first <= 3 else 0
        marks = cells.FOLDED if each.folds else cells.PLAYED
        yield Sign(place, each.rivals[0], cell(Family.JOINING, spot, marks), 0)


def _answers(judged: _Judged) -> Iterator[tuple[Sign, bool]]:
    """Answers with a poor hand that was behind or a good one ahead, and whether each was odd."""
    hand = judged.hand
    for each in judged.course.decisions if hand.is_open else ():
        street, place = each.street, each.place
        if not street or each.rivals != (each.aggressor,) or not each.bets or place in hand.absent:
            continue
        strength, is_ahead = judged.strengths[street, place], judged.before[street][place] > 0.5
        if is_ahead != (strength >= _GOOD):
            continue
        spot = cells.AHEAD | (strength >= _STRONG[1]) if is_ahead else bisect(_GRADES, strength)
        # A raise is the highest price.
        price = 3 if each.bets > 1 else bisect(_ANSWER_PRICES, each.owed / max(each.staked, 1))
        spot |= _game(hand, place, each.aggressor) | price << cells.PRICE_SHIFT
        marks = cells.FOLDED if each.folds else cells.RAISED if each.raises else cells.PLAYED
        counted = cell(Family.ANSWER, spot | street << cells.STREET_SHIFT, marks)
        is_odd = marks == (cells.FOLDED if is_ahead else cells.PLAYED)
        yield Sign(place, each.aggressor, counted, 0), is_odd


def _from_thirds(judged: _Judged, place: int, other: int) -> float:
    """What the others put in, if the hand went to either of the two."""
    if judged.after[-1].get(place, 0) + judged.after[-1].get(other, 0) < _AHEAD:
        return 0
    return sum([sum(s.put) - s.put[place] - s.put[other] for s in judged.course.streets])


def _game(hand: Hand, place: int, other: int) -> int:
    if hand.is_fixed_limit:
        return cells.FIXED_LIMIT
    if min(hand.stacks[place], hand.stacks[other]) <= _SHORT_STACK:
        return cells.SHORT_STACKS
    return cells.HEADS_UP if len(hand.players) == 2 else cells.RING


def _turn(decision: Decision, other: int) -> int:
    if decision.bets:
        if decision.aggressor != other:
            return cells.FACING_THIRD
        return cells.FACING_BET if decision.bets == 1 else cells.FACING_RAISE
    if not decision.is_first:
        return cells.CHECKED_TO
    return cells.AFTER_CALLING if decision.aggressor == other else cells.FIRST
