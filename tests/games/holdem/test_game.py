import pytest

from croupier.games.table.settings import check_settings
from croupier.refusals import Refused
from croupier.v1.holdem_pb2 import BETTING_LIMIT_FIXED_LIMIT
from tests.games.holdem.driver import holdem_settings


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"seats": 1}, "seats"),
        ({"seats": 11}, "seats"),
        ({"limit": 9}, "holdem.limit"),
        ({"blinds": (0, 2)}, "holdem.small_blind_cents"),
        ({"blinds": (3, 2)}, "holdem.big_blind_cents"),
        ({"blinds": (3, 10), "chip_cents": 5}, "holdem.small_blind_cents"),
        ({"ante_cents": -1}, "holdem.ante_cents"),
        ({"straddle_cents": 3}, "holdem.straddle_cents"),
        ({"straddle_cents": 4, "limit": BETTING_LIMIT_FIXED_LIMIT}, "holdem.straddle_cents"),
        ({"max_raises": 11}, "holdem.max_raises"),
        ({"rake_basis_points": 1_001, "rake_cap_cents": 5}, "holdem.rake_basis_points"),
        ({"rake_basis_points": 500}, "holdem.rake_cap_cents"),
        ({"min_buy_in_cents": 1}, "min_buy_in_cents"),
    ],
)
def test_bad_settings_are_refused_by_their_key(changes, key):
    with pytest.raises(Refused) as refused:
        check_settings(holdem_settings(**changes))
    assert (refused.value.reason, refused.value.metadata["key"]) == ("BAD_SETTINGS", key)
