"""Hands of both games in which nothing goes wrong, from a shoe and keyed in."""

import pytest
from prometheus_client import REGISTRY

from croupier.cards.card import format_cards, parse_cards
from croupier.games.physical.reasons import PhysicalReason as Reason
from croupier.games.physical.record import cards_of
from croupier.games.reasons import TableReason
from croupier.games.table import dealing, house, pit
from croupier.games.table.snapshot import dump_table, load_table
from croupier.games.table.view import public_view
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING, TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_dealer import metrics
from tests.games.grand_prix import driver as grand_prix
from tests.games.holdem.driver import ACTION_MS, BETWEEN_HANDS_MS, TIME_BANK_MS, holdem_settings
from tests.games.physical.driver import CROUPIER, KEYED, SHOE, GrandPrix, Holdem

# Seat 2 has aces, seat 3 kings and seat 1 queens.
HOLES = "As Ks Qs Ah Kh Qh"


def dues(table, cards):
    """What was due before each of the cards."""
    seen = []
    for card in cards.split():
        seen.append(table.due)
        table.report(card)
    return seen


def at_the_showdown(**settings):
    table = Holdem(KEYED, **settings)
    table.confirm()
    for street in ("2c 7d 9h", "Jc", "3d"):
        table.check_down()
        table.report(street)
    return table


def test_hole_cards_go_one_at_a_time_from_the_left_of_the_button():
    table = Holdem(SHOE)
    assert dues(table, HOLES) == [f"seat {s} card {n}" for n in (1, 2) for s in (2, 3, 1)]
    assert [format_cards(table.own_cards(table.ids[s])) for s in (2, 3, 1)] == [
        *("AsAh", "KsKh", "QsQh")
    ]
    assert (table.due, table.turn) == ("", 1)


def test_one_card_is_burnt_before_each_street_and_a_shoe_hand_settles_by_itself():
    table = Holdem(SHOE)
    table.report(HOLES)
    table.play("1 call, 2 call, 3 check")
    assert dues(table, "4c 2c 7d 9h") == ["burn 1", "board 1", "board 2", "board 3"]
    table.play("2 check, 3 check, 1 check")
    assert dues(table, "5c Jc") == ["burn 2", "board 4"]
    table.play("2 check, 3 check, 1 check")
    assert dues(table, "6c 3d") == ["burn 3", "board 5"]
    table.play("2 check, 3 check, 1 check")
    assert table.stacks == [98, 104, 98]
    assert table.showdown.card_source == SHOE
    assert table.replayed() == table.table

    facts = [fact for fact, _ in table.history]
    known = cards_of(facts, table.deck.secret)
    assert format_cards(known.players[table.ids[3]] + known.others) == "KsKh4c5c6c"
    assert cards_of(facts, b"") == ({table.ids[2]: parse_cards("AsAh")}, known.board, b"")


def test_grand_prix_deals_three_to_each_who_bet_and_then_three_to_the_croupier():
    table = GrandPrix(SHOE, players=3)
    first, second, third = table.players
    table.bet(third)
    table.bet(first)
    assert table.due == ""
    table.wait(grand_prix.ACTION_MS)
    assert table.facts("bets_closed")
    assert dues(table, "As Ah 2c 3d 5h 9c Kd Ad 7s") == [
        *(f"seat {seat} card {n}" for seat in (1, 3) for n in (1, 2, 3)),
        *("set_aside 1", "board 1", "board 2"),
    ]
    assert not public_view(table.table).board
    for bet in (1, 2):
        table.choose(first, bet, True)
        table.choose(third, bet, False)
    assert format_cards(table.showdown.board) == "Ad7s"
    assert [(each.sitting, each.net_cents) for each in table.showdown.results] == [
        *((first, 9000), (third, -1000))
    ]
    assert second not in cards_of([f for f, _ in table.history], table.deck.secret).players


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_physical_round_has_no_commitment_and_never_publishes_its_secret(cards):
    table = GrandPrix(cards)
    table.bet(table.players[0])
    for bet in (1, 2):
        table.deal_from(range(52))
        table.all_ride(bet)
    table.deal_from(range(52))
    table.wait(grand_prix.BETWEEN_HANDS_MS)
    table.wait(grand_prix.ACTION_MS)
    assert {(s.commitment, s.shuffle_version) for s in table.facts("hand_started")} == {(b"", 0)}
    assert table.showdown.secret == table.facts("hand_voided")[0].secret == b""
    assert table.facts("bets_placed")[0].entropy == b""


def test_a_keyed_round_takes_each_card_as_it_is_turned_up_and_waits_for_the_confirmation():
    table = GrandPrix(KEYED)
    table.all_bet()
    assert table.due == "face_down"
    table.confirm()
    assert table.own_cards(table.players[0]) == b""
    table.all_ride(1)
    assert dues(table, "Ad") == ["board 1"]
    table.all_ride(2)
    assert dues(table, "7s As Ah 2c") == ["board 2", *(f"seat 1 card {n}" for n in (1, 2, 3))]
    assert (table.due, table.facts("showdown")) == ("result", [])
    shown = dealing.result_to_confirm(table.table, table.deck)
    table.confirm()
    assert table.showdown == shown
    assert shown.results[0].net_cents == 9000
    assert table.replayed() == table.table


@pytest.mark.parametrize(("cards", "fact"), [(SHOE, "bet_let_ride"), (KEYED, "bet_withdrawn")])
def test_a_time_out_with_three_aces_rides_from_a_shoe_and_withdraws_where_keyed(cards, fact):
    table = GrandPrix(cards)
    table.all_bet()
    table.deal_from(parse_cards("As Ah Ad 2c 3c 4c"))
    table.wait(grand_prix.ACTION_MS)
    assert [each.bet for each in table.facts(fact)] == [1]


def test_at_a_keyed_showdown_players_show_or_muck_in_turn_from_the_last_aggressor():
    table = at_the_showdown()
    table.play("2 check, 3 bet 10, 1 call, 2 call")
    assert (table.turn, table.menu) == (3, "show, muck")
    with table.refusal(TableReason.ACTION_NOT_ALLOWED):
        table.play("3 check")
    table.play("3 show")
    assert not table.table.hand.waiting_for
    assert dues(table, "Ks Kh") == ["seat 3 card 1", "seat 3 card 2"]
    table.play("1 show")
    table.report("Qs Qh")
    table.play("2 muck")
    table.confirm()
    assert [format_cards(each.cards) for each in table.showdown.results] == ["KsKh", "QsQh", ""]
    assert table.stacks == [88, 88, 124]
    assert table.replayed() == table.table


@pytest.mark.parametrize(
    ("choices", "stacks", "shown"),
    [
        (["2 muck", "3 muck"], [104, 98, 98], []),
        (["2 show", "3 muck", "1 muck"], [98, 104, 98], ["4c5h"]),
        (["2 muck", "3 show", "1 muck"], [98, 98, 104], ["4c5h"]),
    ],
)
def test_a_mucked_hand_gives_up_the_pot_and_is_never_known(choices, stacks, shown):
    table = at_the_showdown()
    table.play("2 check, 3 check, 1 check")
    for choice in choices:
        table.play(choice)
        table.report("4c 5h" if "show" in choice else "")
    table.confirm()
    assert table.stacks == stacks
    assert [format_cards(each.cards) for each in table.showdown.results if each.cards] == shown


def test_a_player_who_does_not_choose_shows():
    table = at_the_showdown()
    table.play("2 check, 3 check, 1 check")
    table.wait(ACTION_MS + TIME_BANK_MS)
    assert table.due == "seat 2 card 1"


def test_nobody_is_asked_where_everyone_shows():
    table = at_the_showdown(everyone_shows=True)
    table.play("2 check, 3 check, 1 fold")
    assert dues(table, "As Ah Ks Kh")[::2] == ["seat 2 card 1", "seat 3 card 1"]
    assert table.due == "result"


def test_all_in_hands_are_keyed_in_before_the_board():
    table = Holdem(KEYED)
    table.confirm()
    table.play("1 raise 100, 2 fold, 3 call")
    assert dues(table, "Qs Qh Ks Kh 2c 7d 9h Jc Qd") == [
        *(f"seat {seat} card {n}" for seat in (1, 3) for n in (1, 2)),
        *(f"board {n}" for n in range(1, 6)),
    ]
    table.confirm()
    assert table.stacks == [201, 99, 0]


def test_the_croupier_confirms_a_keyed_hand_that_all_but_one_fold():
    table = Holdem(KEYED)
    with table.refusal(Reason.NOTHING_TO_CONFIRM):
        dealing.confirm_result(table.table, table.deal_view.step)
    table.confirm()
    table.play("1 fold, 2 fold")
    assert (table.due, table.stacks) == ("result", [100, 100, 100])
    table.confirm()
    assert table.stacks == [100, 99, 101]


def test_no_clock_runs_while_a_card_is_due_and_the_pit_is_alerted_once_after_two_minutes():
    table = Holdem(SHOE)
    table.report("As Ks")
    assert house.wake_ms(table.table, table.now_ms) == table.now_ms + 120_000
    table.wait(119_999)
    assert not table.deal_view.overdue
    step = table.deal_view.step
    table.wait(1)
    table.wait(500_000)
    assert [each.wait for each in table.facts("deal_overdue")] == [DEAL_WAIT_CARD]
    assert (table.deal_view.overdue, table.deal_view.step) == (True, step)

    table.report("Qs Ah Kh Qh")
    table.wait(ACTION_MS - 1)
    table.play("1 call")
    assert not table.deal_view.overdue
    assert [each.time_bank_ms for each in table.table.seated] == [TIME_BANK_MS] * 3
    assert table.replayed() == table.table


def test_a_table_that_waits_for_a_card_is_not_counted_as_stuck():
    table = Holdem(SHOE)
    table.wait(100_000)
    metrics.set_table_gauges([table.table], table.now_ms)
    assert REGISTRY.get_sample_value("croupier_tables_stuck") == 0


def test_a_paused_table_takes_no_card_and_raises_no_alert():
    table = Holdem(SHOE)
    table.set_status(TABLE_STATUS_PAUSED)
    with table.refusal(TableReason.TABLE_PAUSED):
        table.report("As")
    table.wait(500_000)
    table.set_status(TABLE_STATUS_OPEN)
    table.wait(119_999)
    assert not table.facts("deal_overdue")


def test_no_hand_starts_without_a_croupier_and_each_card_names_who_dealt_it():
    table = Holdem(SHOE)
    table.report("As")
    table.take("staff:relief")
    table.report("Ks Qs Ah Kh Qh")
    reports = [fact for fact, _ in table.history if fact.event.HasField("card_reported")]
    assert [fact.private.croupier_id for fact in reports[:2]] == [CROUPIER, "staff:relief"]
    table.fold_round()
    assert load_table(dump_table(table.table)) == table.table
    table.do(dealing.leave_table(table.table))
    table.wait(BETWEEN_HANDS_MS)
    assert (table.table.hand, table.due) == (None, "croupier")
    table.take()
    assert table.table.hand_number == 2


def test_a_table_that_closes_or_starts_to_shuffle_lets_its_croupier_go():
    closing, shuffling = Holdem(SHOE), Holdem(SHOE)
    closing.set_status(TABLE_STATUS_CLOSING)
    shuffling.do(pit.change_settings(shuffling.table, holdem_settings()))
    for table in (closing, shuffling):
        table.report(HOLES)
        table.fold_round()
        assert table.table.croupier_id == ""
        assert table.replayed() == table.table
    with shuffling.refusal(Reason.CARDS_ARE_SHUFFLED):
        shuffling.take()
    with shuffling.refusal(TableReason.BAD_SETTINGS):
        pit.change_settings(shuffling.table, holdem_settings(cards=KEYED))
