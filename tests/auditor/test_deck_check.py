import numpy as np

from croupier_auditor.queries.deck_check import cards_to_judge, suspects

MISSING = [3, 17, 30, 44, 51]


def dealt(seed, quarters, weights=None, cards=75):
    """How often each card was seen in each quarter of an hour."""
    weights = np.ones(52) if weights is None else weights
    return np.random.default_rng(seed).multinomial(cards, weights / weights.sum(), quarters)


def without(cards):
    weights = np.ones(52)
    weights[cards] = 0
    return weights


def test_five_cards_missing_for_438_rounds_are_named():
    found = list(suspects(dealt(1, 438, without(MISSING), cards=5)))
    assert [(each.card, each.seen, each.too_often) for each in found] == [
        (card, 0, False) for card in MISSING
    ]


def test_one_evening_with_a_short_deck_is_found_and_dated_in_a_month():
    month = np.concatenate([dealt(1, 2000), dealt(2, 24, without(MISSING)), dealt(3, 900)])
    found = list(suspects(month))
    assert [each.card for each in found] == MISSING
    assert all(1990 < each.absence.first <= 2000 < 2023 <= each.absence.last for each in found)


def test_a_second_copy_of_a_card_is_seen_too_often():
    weights = np.ones(52)
    weights[51] = 2
    assert [(each.card, each.too_often) for each in suspects(dealt(1, 96, weights))] == [(51, True)]


def test_honest_decks_are_left_alone_however_long_they_are_dealt():
    for seed in range(40):
        for quarters in (0, 1, 10, 96, 1000):
            assert not list(suspects(dealt(seed, quarters)))


def test_a_year_of_boards_with_fewer_high_cards_is_left_alone():
    assert not list(suspects(dealt(1, 35_000, np.repeat(np.linspace(1.04, 0.94, 13), 4))))


def test_a_card_that_never_comes_is_named_once_enough_cards_are_seen():
    assert [each.card for each in suspects(dealt(1, 1, without([7]), cards_to_judge(1)))] == [7]
