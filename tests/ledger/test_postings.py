import pytest

from croupier.games.registry import GAMES, UnknownGame
from croupier.ledger.postings import (
    house_account,
    postings_of,
    rejected_win_account,
    showdown_postings,
)
from croupier.v1.events_pb2 import Showdown
from croupier.v1.ledger_pb2 import LedgerEvent

WIN = {"table_id": "t", "hand": 9, "sitting": 2, "amount_cents": 5}


@pytest.mark.parametrize(
    ("fact", "source", "target"),
    [
        ({"cash_deposited": {"amount_cents": 5}}, "cage:cash", "player:p"),
        ({"cash_paid": {"amount_cents": 5}}, "player:p", "cage:cash"),
        ({"play_money_given": {"amount_cents": 5}}, "cage:play-money", "player:p"),
        ({"balance_adjusted": {"amount_cents": 5}}, "house:adjustments", "player:p"),
        ({"buy_in_granted": {"sitting": 2, "amount_cents": 5}}, "player:p", "chips:t:2"),
        ({"cashed_out": {"sitting": 2, "amount_cents": 5}}, "chips:t:2", "player:p"),
        ({"win_approved": WIN}, "held:t:9:2", "player:p"),
        ({"win_rejected": WIN}, "held:t:9:2", "house:grand-prix"),
    ],
)
def test_each_movement_has_two_sides(fact, source, target):
    assert postings_of(LedgerEvent(player_id="p", table_id="t", **fact)) == [
        (source, -5),
        (target, 5),
    ]


@pytest.mark.parametrize(
    "fact", [{}, {"cashed_out": {"sitting": 2}}, {"buy_in_declined": {"amount_cents": 5}}]
)
def test_an_event_that_moves_nothing_has_no_postings(fact):
    assert postings_of(LedgerEvent(**fact)) == []


@pytest.mark.parametrize(
    ("game", "house"), [("holdem", "house:rake"), ("grand_prix", "house:grand-prix")]
)
def test_a_showdown_posts_nets_held_wins_and_the_houses_part(game, house):
    results = [{"sitting": 2, "net_cents": 7, "held_cents": 3}, {"sitting": 4}]
    showdown = Showdown(results=results, house_cents=-10, **{game: {}})

    assert showdown_postings("t", 9, showdown) == [
        ("chips:t:2", 7),
        ("held:t:9:2", 3),
        (house, -10),
    ]


def test_a_showdown_of_no_known_game_has_no_house_account():
    showdown = Showdown(results=[{"sitting": 2, "net_cents": -5}], house_cents=5)

    with pytest.raises(UnknownGame):
        house_account(showdown)
    with pytest.raises(UnknownGame):
        showdown_postings("t", 9, showdown)


def test_a_second_game_that_holds_wins_does_not_get_the_firsts_account():
    class Blackjack:
        holds_wins, house_account = True, "house:blackjack"

    with pytest.raises(ValueError, match="house:blackjack"):
        rejected_win_account([*GAMES.values(), Blackjack])
