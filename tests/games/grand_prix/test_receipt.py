import json
from dataclasses import replace

import pytest

from croupier.games.grand_prix.receipt import DealReceipt, check_deal
from croupier.games.table import play
from croupier.refusals import Refused
from croupier.v1.action_pb2 import ACTION_KIND_PASS
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from tests.games.grand_prix.driver import GrandPrixDriver


@pytest.fixture
def driver():
    driver = GrandPrixDriver(players=3)
    driver.act(driver.players.pop(1), ACTION_KIND_PASS)
    driver.players.reverse()
    driver.play([1000, 500])
    return driver


@pytest.fixture
def receipt(driver):
    return DealReceipt.from_events(driver.events)


def test_an_honest_round_checks_out_from_its_public_events(driver, receipt):
    check = check_deal(receipt, own_entropy=driver.facts("bets_placed")[0].entropy)
    assert check.fair
    assert check.hands == {1: driver.showdown.results[0].cards, 3: driver.showdown.results[1].cards}
    assert check.board == driver.showdown.board


def test_a_receipt_survives_json(receipt):
    assert DealReceipt.from_json(receipt.to_json()) == receipt


def test_a_stacked_deck_is_found_out():
    driver = GrandPrixDriver(deck="2s 7d 4c  2h Jd 9s")
    driver.play()
    seat, board = check_deal(DealReceipt.from_events(driver.events)).faults
    assert seat.startswith("Seat 1 had 2s7d4c, but the deck gives")
    assert board.startswith("The board had Jd9s")


def test_another_secret_or_dropped_entropy_is_found_out(receipt):
    assert "committed to" in check_deal(replace(receipt, secret=bytes(32))).faults[0]
    assert "own entropy" in check_deal(receipt, own_entropy=bytes(16)).faults[0]
    assert not check_deal(replace(receipt, entropy=receipt.entropy[::-1])).fair


def test_a_voided_round_can_be_checked_as_far_as_it_went():
    driver = GrandPrixDriver()
    driver.bet(driver.players[0])
    own_cards = driver.cards(driver.players[0])
    driver.choose(driver.players[0], 1, rides=True)
    with pytest.raises(Refused, match="showdown or void"):
        DealReceipt.from_events(driver.events)
    driver.do(play.void_hand(driver.table, 1, driver.deck, VOID_CAUSE_SUPERVISOR))
    check = check_deal(DealReceipt.from_events(driver.events))
    assert (check.fair, check.hands) == (True, {1: own_cards})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("secret", "zz"),
        ("secret", "00"),
        ("commitment", None),
        ("entropy", [1, 2]),
        ("seats", [1]),
        ("seats", [1, 1]),
        ("cards", ["As"]),
        ("cards", {"1": "Zz"}),
        ("board", 7),
        ("hand", float("inf")),
        ("shuffle_version", 99),
    ],
)
def test_a_malformed_receipt_is_refused_with_its_key(receipt, key, value):
    with pytest.raises(Refused, match=key) as refused:
        DealReceipt.from_json(json.dumps(json.loads(receipt.to_json()) | {key: value}))
    assert refused.value.reason == "BAD_RECEIPT"


@pytest.mark.parametrize("text", ["", "[]", "{}", "[" * 8000, " " * 9000], ids=len)
def test_what_is_no_receipt_is_refused(text):
    with pytest.raises(Refused, match="cannot be checked"):
        DealReceipt.from_json(text)
