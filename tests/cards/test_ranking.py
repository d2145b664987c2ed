import random
import subprocess
import sys
from itertools import chain, combinations, combinations_with_replacement, pairwise, permutations

import numpy as np
import pytest
from pokerkit import StandardHighHand

from croupier.cards.batch import rank_packed
from croupier.cards.card import DECK, CardReason, format_cards, parse_cards
from croupier.cards.frequencies import FIVE_CARD_HANDS
from croupier.cards.ranking import (
    BEST_RANK,
    LOWEST_PAIR_OF_TENS,
    Category,
    best_five,
    category,
    describe,
    plain_rank,
    rank,
)
from croupier.cards.showdown import show_down
from croupier.refusals import Refused
from croupier.v1.cards_pb2 import HandCategory


def random_hands(count, size, cards=DECK):
    draw = random.Random(size).sample
    return [bytes(draw(cards, size)) for _ in range(count)]


def every_kind_of_hand(size):
    """One hand for each set of faces without a flush, and one for each flush."""
    for faces in combinations_with_replacement(range(13), size):
        if all(faces[n] != faces[n + 4] for n in range(size - 4)):
            yield bytes(face * 4 + n % 4 for n, face in enumerate(faces))
    for suited in range(5, size + 1):
        for flush in combinations(DECK[::4], suited):
            yield bytes(flush) + parse_cards("AsAh")[: size - suited]


def test_all_five_card_hands_give_the_known_counts():
    cards = bytes(chain.from_iterable(combinations(DECK, 5)))
    hands_by_rank = np.bincount(rank_packed(cards, 5))
    counts = dict.fromkeys(Category, 0)
    for value in range(1, BEST_RANK + 1):
        counts[category(value)] += hands_by_rank[value]

    assert counts == FIVE_CARD_HANDS
    assert sum(counts.values()) == 2_598_960
    assert np.count_nonzero(hands_by_rank) == 7_462
    assert hands_by_rank[:LOWEST_PAIR_OF_TENS].sum() == 1_978_380


@pytest.mark.parametrize(("size", "distinct"), [(5, 7_462), (6, 6_075), (7, 4_824)])
def test_both_tables_agree_with_the_plain_rule_on_every_kind_of_hand(size, distinct):
    hands = list(every_kind_of_hand(size))
    expected = [plain_rank(hand) for hand in hands]

    assert [rank(hand) for hand in hands] == expected
    assert rank_packed(b"".join(hands), size).tolist() == expected
    assert len(set(expected)) == distinct


@pytest.mark.parametrize("size", [5, 6, 7])
def test_a_remembered_rank_holds_in_any_order_and_suits(size):
    hands = random_hands(10_000, size) + random_hands(5_000, size, DECK[::2])
    expected = [plain_rank(hand) for hand in hands]

    assert [rank(hand) for hand in hands] == expected
    assert rank_packed(b"".join(hands), size).tolist() == expected


def test_seven_cards_rank_as_their_best_five():
    for hand in random_hands(5_000, 7) + random_hands(5_000, 7, DECK[:20] + DECK[48:]):
        five = best_five(hand)
        assert set(five) <= set(hand)
        assert rank(hand) == rank(five) == max(rank(bytes(c)) for c in combinations(hand, 5))


@pytest.mark.parametrize("count", [1_200, pytest.param(200_000, marks=pytest.mark.long)])
def test_seven_card_order_agrees_with_pokerkit(count):
    hands = random_hands(count, 7) + random_hands(count // 4, 7, DECK[:20] + DECK[48:])
    ranked = sorted(
        (rank(hand), StandardHighHand.from_game(format_cards(hand)).entry.index) for hand in hands
    )
    for (ours, theirs), (our_next, their_next) in pairwise(ranked):
        assert theirs == their_next if ours == our_next else theirs < their_next


def test_every_rank_has_the_same_place_as_in_pokerkit():
    for hand in every_kind_of_hand(5):
        assert rank(hand) == StandardHighHand(format_cards(hand)).entry.index + 1


@pytest.mark.parametrize(
    ("cards", "description", "five"),
    [
        ("7s 5d 4c 3c 2c", "seven high", "7s5d4c3c2c"),
        ("Qs Kd Ac 2h 3s", "ace high", "AcKdQs3s2h"),
        ("6s 6d Ac 2h 9s", "pair of sixes", "6s6dAc9s2h"),
        ("Ks Kd 4c 4d 9s 9h Qh", "two pair, kings and nines", "KsKd9s9hQh"),
        ("3s 3d 3c Ah 9s 8d", "three of a kind, threes", "3s3d3cAh9s"),
        ("As 2h 3c 4d 5s Kh", "straight, five high", "5s4d3c2hAs"),
        ("As 2h 3c 4d 5s 6h", "straight, six high", "6h5s4d3c2h"),
        ("9h 8h 7h 6h 5s 2h 9s", "flush, nine high", "9h8h7h6h2h"),
        ("4s 4d 4c Js Jd Jc Ah", "full house, jacks full of fours", "JsJdJc4s4d"),
        ("2s 2d 2c 2h 9s 9d Kc", "four of a kind, twos", "2s2h2d2cKc"),
        ("Ad 2d 3d 4d 5d 6s", "straight flush, five high", "5d4d3d2dAd"),
        ("Ts Js Qs Ks As 9s", "royal flush", "AsKsQsJsTs"),
    ],
)
def test_a_hand_is_called_by_its_best_five(cards, description, five):
    assert describe(rank(parse_cards(cards))) == description
    assert format_cards(best_five(parse_cards(cards))) == five


@pytest.mark.parametrize(
    ("board", "hands", "winners"),
    [
        ("4d 8s 4h 7d 8c", ["7s 5c", "Ks 6c"], [0]),
        ("3c 4d 5s Kh 9c", ["Ks Kd", "As 2h"], [1]),
        ("Qc 9d 5s 4h 2c", ["As Kd", "Ah Jd", "Ac Kh"], [0, 2]),
        ("Ts Js Qs Ks As", ["9s 8s", "2c 3d"], [0, 1]),
    ],
)
def test_the_best_hands_win_and_suits_break_no_tie(board, hands, winners):
    assert show_down([parse_cards(hand) for hand in hands], parse_cards(board)).winners == winners


def test_the_categories_are_those_of_the_contract():
    assert {f"HAND_CATEGORY_{kind.name}": kind for kind in Category} == dict(
        HandCategory.items()[1:]
    )


BAD_HANDS = [
    (parse_cards("As As Kd Qc 2h 7c 9d"), CardReason.REPEATED_CARD),
    (parse_cards("As Ks Qs Js Ts 2c 2c"), CardReason.REPEATED_CARD),
    (parse_cards("2c") * 7, CardReason.REPEATED_CARD),
    (parse_cards("As") * 7, CardReason.REPEATED_CARD),
    *[
        (DECK[4 : 4 + at] + bytes([byte]) + DECK[5 + at : 11], CardReason.BAD_CARD)
        for at in (0, 1, 6)
        for byte in (52, 255)
    ],
]


@pytest.mark.parametrize(("hand", "reason"), BAD_HANDS)
def test_a_bad_hand_is_refused_though_its_like_has_been_ranked(hand, reason):
    rank(parse_cards("As Ah Kd Qc 2h 7c 9d"))
    rank(parse_cards("As Ks Qs Js Ts 2c 2d"))
    with pytest.raises(Refused) as refused:
        rank(hand)
    assert refused.value.reason == reason


@pytest.mark.parametrize("size", [5, 6, 7])
@pytest.mark.parametrize("cards", [DECK, DECK[::4]], ids=["any", "suited"])
def test_a_card_repeated_anywhere_is_refused(size, cards):
    for hand in random_hands(100, size, cards):
        rank(hand)
        for copied, replaced in permutations(range(size), 2):
            with pytest.raises(Refused, match="twice"):
                rank(hand[:replaced] + hand[copied : copied + 1] + hand[replaced + 1 :])


@pytest.mark.parametrize("before", [1, 9_000])
@pytest.mark.parametrize(("hand", "reason"), BAD_HANDS)
def test_a_bad_hand_in_a_batch_is_named(hand, reason, before):
    with pytest.raises(Refused) as refused:
        rank_packed(DECK[:7] * before + hand + DECK[:7], 7)
    assert (refused.value.reason, refused.value.metadata) == (reason, {"hand_index": str(before)})


@pytest.mark.parametrize("size", [0, 4, 8])
def test_a_hand_has_five_to_seven_cards(size):
    with pytest.raises(Refused) as refused:
        rank(DECK[:size])
    assert refused.value.reason == CardReason.WRONG_CARD_COUNT


def test_ranking_one_hand_does_not_load_numpy():
    code = "import sys, croupier.cards.showdown, croupier.cards.shuffle; print(list(sys.modules))"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True)
