import pytest

from croupier.games.table.settings import check_settings
from croupier.refusals import Refused
from tests.games.grand_prix.driver import FIVE_CARD_BONUS, THREE_CARD_BONUS, settings


@pytest.mark.parametrize(
    ("rules", "key", "cause"),
    [
        ({"pays": [1000, 200, 50, 11, 8, 5, 3, 2]}, "pays", "must list 9 odds"),
        ({"pays": [1000, 200, 50, 11, 8, 5, 4, 2, 1]}, "pays", r"favours the player, by \d\.\d+%"),
        ({"pays": [1] * 9}, "pays", r"returns \d\d\.\d+% of a base bet"),
        ({"pays": [1000, 5, 50, 11, 8, 6, 3, 2, 1]}, "pays", "entry 3 is above entry 2"),
        ({"pays": [2**32 - 1] * 9}, "pays", "1,000,000"),
        ({"min_bet_cents": 0}, "min_bet_cents", "must be from 1.00"),
        ({"max_bet_cents": 400}, "max_bet_cents", "must be from 5.00"),
        ({"max_bet_cents": 10**12}, "max_bet_cents", "one hand win more than"),
        ({"approval_threshold_cents": 150}, "approval_threshold_cents", "whole number"),
        ({"payout_cap": {}}, "payout_cap.amount_cents", "must be from 1.00"),
        ({"payout_cap": {"amount_cents": 5000}}, "payout_cap.amount_cents", "is too low"),
        ({"five_card_bonus": {"stake_cents": 100}}, "five_card_bonus.prizes_cents", "1 to 9"),
        (
            {"five_card_bonus": FIVE_CARD_BONUS | {"prizes_cents": [10**8]}},
            "five_card_bonus.prizes_cents",
            "favours the player",
        ),
        (
            {"three_card_bonus": THREE_CARD_BONUS | {"pays": [50, 40, 30, 6, 3, 2]}},
            "three_card_bonus.pays",
            "favours the player",
        ),
    ],
)
def test_bad_settings_are_refused_with_their_key_and_cause(rules, key, cause):
    with pytest.raises(Refused, match=cause) as refused:
        check_settings(settings(**rules))
    assert refused.value.reason == "BAD_SETTINGS"
    assert refused.value.metadata["key"] == f"grand_prix.{key}"


def test_a_table_has_at_most_seven_seats():
    table = settings()
    table.seats = 8
    with pytest.raises(Refused, match="seats must be from 1 to 7"):
        check_settings(table)
