import pytest

from croupier.games.registry import UnknownGame
from croupier.stakes import posted_stakes
from croupier.v1.table_pb2 import TableSettings


@pytest.mark.parametrize(
    ("limit", "posted"),
    [
        ("BETTING_LIMIT_NO_LIMIT", ("no_limit", "No-limit", 1_00, 2_00, False)),
        ("BETTING_LIMIT_POT_LIMIT", ("pot_limit", "Pot-limit", 1_00, 2_00, False)),
        ("BETTING_LIMIT_FIXED_LIMIT", ("fixed_limit", "Fixed-limit", 2_00, 4_00, False)),
    ],
)
def test_holdem_goes_by_its_blinds_but_fixed_limit_by_its_bets(limit, posted):
    holdem = {"limit": limit, "small_blind_cents": 1_00, "big_blind_cents": 2_00}
    assert posted_stakes(TableSettings(holdem=holdem)) == posted


def test_grand_prix_goes_by_its_range_of_bets():
    settings = TableSettings(grand_prix={"min_bet_cents": 1_00, "max_bet_cents": 25_00})
    assert posted_stakes(settings) == ("grand_prix", "Grand Prix", 1_00, 25_00, True)


def test_an_unknown_game_has_no_stakes():
    with pytest.raises(UnknownGame):
        posted_stakes(TableSettings())
