"""Each ruling on what goes wrong with real cards."""

import pytest

from croupier.cards.card import format_cards, parse_cards
from croupier.games.physical.reasons import PhysicalReason as Reason
from croupier.games.physical.record import cards_of
from croupier.games.reasons import TableReason
from croupier.games.table import dealing, play, rulings
from croupier.games.table.snapshot import dump_table, load_table
from croupier.games.table.view import public_view
from croupier.v1.action_pb2 import ACTION_KIND_CHECK, Action
from croupier.v1.events_pb2 import VOID_CAUSE_FOULED_DECK, VOID_CAUSE_MISDEAL
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.games.holdem.driver import ACTION_MS, BETWEEN_HANDS_MS
from tests.games.physical.driver import KEYED, SHOE, SUPERVISOR, GrandPrix, Holdem

# Places 1 to 6. Seat 2 has aces, seat 3 kings and seat 1 queens.
HOLES = "As Ks Qs Ah Kh Qh"
BURN, FLOP = 7, 8


@pytest.fixture(autouse=True)
def every_table_replays(monkeypatch):
    tables = []
    for kind in (Holdem, GrandPrix):
        take = kind.take
        monkeypatch.setattr(kind, "take", lambda t, take=take: (tables.append(t), take(t)))
    yield
    for table in tables:
        assert table.replayed() == table.table


def dealt(cards, **settings):
    table = Holdem(cards, **settings)
    table.deal_from(parse_cards(HOLES + " 8c 8d"))
    return table


def before_the_flop(cards):
    table = dealt(cards)
    table.play("1 call, 2 call, 3 check")
    return table


def board(table):
    return format_cards(public_view(table.table).board)


def known(table):
    return cards_of([fact for fact, _ in table.history], table.deck.secret)


def causes(table):
    return [each.cause for each in table.facts("hand_voided")]


def test_a_report_for_a_step_that_is_over_is_not_taken_for_the_next_card():
    table = Holdem(SHOE)
    step = table.deal_view.step
    table.report("As")
    with table.refusal(Reason.DEAL_MOVED_ON):
        dealing.report_card(table.table, table.deck, 51, step)


@pytest.mark.parametrize("code", ["", "?", "Ax", "1s", "As Kd", "As7", "x" * 5000])
def test_an_unknown_code_is_refused_without_being_repeated(code):
    with Holdem(SHOE).refusal(Reason.UNKNOWN_CARD) as refused:
        dealing.read_card(code)
    assert (refused.value.message, refused.value.metadata) == (Reason.UNKNOWN_CARD.rule, {})


@pytest.mark.parametrize(
    "make", [lambda: dealt(SHOE), lambda: Holdem(KEYED), lambda: GrandPrix(SHOE)]
)
def test_a_card_when_none_is_due_is_refused(make):
    table = make()
    with table.refusal(Reason.NO_CARD_DUE):
        table.report("2c")


def test_a_repeated_card_stops_the_hand_until_it_is_scanned_again():
    table = Holdem(SHOE)
    table.report("As Ks Qs Ah Kh As")
    assert (table.due, table.facts("cards_dealt")) == ("supervisor", [])
    with table.refusal(Reason.HAND_STOPPED):
        table.report("Qh")
    table.rescan(6)
    assert (table.due, table.deal_view.rescan) == ("seat 1 card 2", True)
    table.report("As")
    assert table.due == "supervisor"
    # It was the first of the two that the shoe misread.
    table.rescan(1)
    table.report("Ad")
    assert [format_cards(table.own_cards(table.ids[seat])) for seat in (2, 1)] == ["AdAh", "QsAs"]
    assert table.turn == 1


def test_a_board_card_that_repeats_a_hidden_one_is_not_shown_and_may_be_a_fouled_deck():
    table = before_the_flop(SHOE)
    table.report("4c 2c 7d Kh")
    assert (table.due, board(table)) == ("supervisor", "")
    assert not any(each.card for each in table.deal_view.cards)
    with table.refusal(Reason.CARD_ACTED_ON):
        table.rescan(5)
    table.do(play.void_hand(table.table, 1, table.deck, rulings.void_cause(table.table)))
    assert (causes(table), table.stacks) == ([VOID_CAUSE_FOULED_DECK], [100, 100, 100])


def test_a_hidden_card_is_scanned_again_and_never_typed_or_shown():
    table = dealt(SHOE)
    with table.refusal(Reason.CARD_IS_SCANNED):
        table.correct(3, "Qd")
    table.rescan(3)
    table.wait(10 * ACTION_MS)
    assert not table.table.hand.waiting_for
    table.report("Qd")
    event, private = table.history[-1][0]
    assert (event.card_corrected.old_card, event.card_corrected.card) == (b"", b"")
    old, new = (table.deck.open_card(c) for c in (private.sealed_old_card, private.sealed_card))
    assert format_cards(bytes([old, new])) == "QsQd"
    assert (private.staff_id, private.reason) == (SUPERVISOR, "misread")
    assert format_cards(table.own_cards(table.ids[1])) == "QdQh"
    table.wait(ACTION_MS - 1)
    table.play("1 call")
    with table.refusal(Reason.CARD_ACTED_ON):
        table.rescan(3)
    # Seat 2 has yet to act on its own cards.
    table.rescan(1)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_board_card_is_corrected_until_a_player_acts_on_it(cards):
    table = before_the_flop(cards)
    table.report("4c 2c 7d 9h" if cards == SHOE else "2c 7d 9h")
    seen = table.table.hand.decision
    table.set_status(TABLE_STATUS_PAUSED)
    corrected = table.put_right(FLOP + 1, "7s").card_corrected
    table.set_status(TABLE_STATUS_OPEN)
    assert (format_cards(corrected.old_card + corrected.card), board(table)) == ("7d7s", "2c7s9h")
    assert format_cards(known(table).board) == "2c7s9h"
    with table.refusal(TableReason.DECISION_CLOSED):
        play.act(table.table, table.ids[2], seen, Action(kind=ACTION_KIND_CHECK))
    table.play("2 check")
    with table.refusal(Reason.CARD_ACTED_ON):
        table.correct(FLOP + 1, "7d")
    with table.refusal(Reason.CARD_NOT_DEALT):
        table.correct(FLOP + 4, "7d")


@pytest.mark.parametrize("card", ["Kh", "7s"])
def test_a_supervisor_cannot_learn_who_holds_a_card_by_typing_it_over_the_board(card):
    table = before_the_flop(SHOE)
    table.report("4c 2c 7d 9h")
    with table.refusal(Reason.CARD_IS_SCANNED):
        table.correct(FLOP + 1, card)


def test_a_correction_to_a_card_that_somebody_holds_gives_nothing_away():
    table = before_the_flop(SHOE)
    table.report("4c 2c 7d 9h")
    for card, due in (("Kh", "supervisor"), ("7s", "")):
        corrected = table.put_right(FLOP + 1, card).card_corrected
        assert (corrected.old_card, corrected.card, table.due) == (b"", b"", due)
        assert "Kh" not in board(table)
    assert board(table) == "2c7s9h"


def test_a_keyed_card_is_corrected_until_the_hand_is_settled():
    table = GrandPrix(KEYED)
    table.all_bet()
    table.confirm()
    table.all_ride(1)
    table.report("Ad")
    table.all_ride(2)
    table.report("7s As Ad")
    assert table.due == "supervisor"
    with table.refusal(Reason.CARD_ACTED_ON):
        table.correct(5, "Ac")
    with table.refusal(Reason.UNKNOWN_CARD):
        table.rescan(2)
    table.correct(2, "Ah")
    table.report("2c")
    seen = table.deal_view.step
    table.correct(3, "7c")
    with table.refusal(Reason.DEAL_MOVED_ON):
        dealing.confirm_result(table.table, seen)
    table.confirm()
    assert table.showdown.results[0].net_cents == 11 * 3000
    with table.refusal(TableReason.NO_SUCH_HAND):
        table.correct(3, "2c")


def test_a_shown_hand_is_corrected_until_another_is_mucked():
    table = before_the_flop(KEYED)
    for street in ("2c 7d 9h", "Jc", "3d"):
        table.report(street)
        table.play("2 check, 3 check, 1 check")
    table.play("2 show")
    table.report("As Ah")
    table.play("3 show")
    table.report("Ks Kh")
    table.correct(1, "4s")
    table.play("1 muck")
    with table.refusal(Reason.CARD_ACTED_ON):
        table.correct(1, "As")
    table.confirm()
    assert table.stacks == [98, 98, 104]


def test_an_all_in_hand_that_was_keyed_wrongly_is_shown_as_corrected():
    table = dealt(KEYED)
    table.play("1 raise 100, 2 fold, 3 call")
    table.report("Qs Qh Ks Kh 2c 7d 9h")
    table.correct(2, "4s")
    assert "4sKh" in [format_cards(p.shown_cards) for p in public_view(table.table).holdem.players]
    table.report("Jc 3d")
    table.confirm()
    assert table.stacks == [201, 99, 0]


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_misdeal_is_dealt_again_with_the_same_button_and_blinds(cards):
    table = dealt(cards)
    table.fold_round()
    table.deal_from(())
    table.wait(BETWEEN_HANDS_MS)
    start, posted, stacks = table.start, table.posted, table.stacks
    table.misdeal()
    assert (causes(table), table.stacks) == ([VOID_CAUSE_MISDEAL], stacks)
    assert load_table(dump_table(table.table)) == table.table
    # This player would otherwise be dealt in, as one of a new game.
    table.seat(4)
    table.wait(BETWEEN_HANDS_MS)
    assert (table.table.hand_number, table.start, table.posted) == (3, start, posted)
    table.deal_from(range(52))
    table.fold_round()
    table.deal_from(())
    table.wait(BETWEEN_HANDS_MS)
    assert table.start.big_blind_seat != start.big_blind_seat


def test_a_misdeal_is_dealt_again_without_a_player_who_has_gone():
    table = dealt(SHOE)
    table.leave(2, finish_hand=True)
    table.misdeal()
    table.wait(BETWEEN_HANDS_MS)
    assert table.dealt_in == [1, 3]


@pytest.mark.parametrize(
    ("moves", "in_time"),
    [
        ("4 raise 10", True),
        ("4 fold, 5 fold", True),
        ("4 call, 5 fold", False),
        ("4 fold, 5 raise 6", False),
        ("4 fold, 5 fold, 1 fold", False),
    ],
)
def test_a_misdeal_is_too_late_after_two_actions_with_chips_or_any_three(moves, in_time):
    table = Holdem(SHOE, [100] * 5)
    table.deal_from(range(52))
    table.play(moves)
    assert table.deal_view.may_declare_misdeal == in_time
    if in_time:
        table.misdeal()
        assert table.stacks == [100] * 5
    else:
        with table.refusal(Reason.TOO_LATE_TO_DECLARE):
            table.misdeal()
        with table.refusal(Reason.TOO_LATE_TO_DECLARE):
            table.expose(6)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
@pytest.mark.parametrize("places", [[1], [2], [3, 5]])
def test_one_of_the_first_two_cards_or_any_two_exposed_is_a_misdeal(cards, places):
    table = dealt(cards)
    for place in places:
        assert not causes(table)
        table.expose(place)
    assert causes(table) == [VOID_CAUSE_MISDEAL]


@pytest.mark.parametrize("read_first", [4, 6])
def test_another_exposed_card_is_replaced_after_the_deal_and_is_the_first_burn_card(read_first):
    table, holes = Holdem(SHOE), HOLES.split()
    with table.refusal(Reason.CARD_NOT_DEALT):
        table.expose(4)
    table.report(" ".join(holes[:read_first]))
    table.expose(4)
    table.report(" ".join(holes[read_first:]))
    assert (table.due, table.table.hand.waiting_for) == ("seat 2 card 2", ())
    table.report("5d")
    assert format_cards(table.own_cards(table.ids[2])) == "As5d"
    table.play("1 call, 2 call, 3 check")
    assert (table.due, table.deal_view.burn_stays) == ("board 1", True)
    table.report("2c 7d 9h")
    table.play("2 check, 3 check, 1 check")
    assert table.due == "burn 2"
    assert format_cards(known(table).others) == "Ah"
    table.report("Ah")
    assert table.due == "supervisor"


def test_an_exposed_card_is_keyed_in_and_may_not_turn_up_again():
    table = Holdem(KEYED)
    table.expose(4)
    assert table.due == "exposed 1"
    table.report("Ah")
    table.confirm()
    table.play("1 call, 2 call, 3 check")
    table.report("Ah")
    assert table.due == "supervisor"


def test_a_player_who_has_acted_keeps_their_cards():
    table = dealt(SHOE)
    table.play("1 call")
    with table.refusal(Reason.TOO_LATE_TO_DECLARE):
        table.expose(6)


def test_an_early_board_is_dealt_again_with_no_new_burn():
    table = dealt(SHOE)
    table.play("1 call")
    decision = table.table.hand.decision
    table.early_board()
    assert (table.turn, table.table.hand.decision) == (2, decision)
    table.play("2 call, 3 check")
    assert (table.due, table.deal_view.burn_stays) == ("board 1", True)
    table.report("2c 7d 9h")
    table.play("2 check, 3 check, 1 check")
    assert (table.due, table.deal_view.burn_stays) == ("burn 2", False)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_early_board_cards_that_were_reported_are_shuffled_back_and_may_come_again(cards):
    table = before_the_flop(cards)
    table.report("2c 7d")
    table.early_board()
    assert table.due == "board 1"
    table.report("7d 2c 9h")
    assert (board(table), table.turn, known(table).others) == ("7d2c9h", 2, b"")


def test_no_board_is_early_before_the_deal_or_on_the_river():
    table = Holdem(KEYED)
    with table.refusal(Reason.NOTHING_TO_DECLARE):
        table.early_board()
    table.confirm()
    table.play("1 call, 2 call, 3 check")
    for street in ("2c 7d 9h", "Jc", "3d"):
        table.report(street)
        table.play("2 check" if street == "3d" else "2 check, 3 check, 1 check")
    with table.refusal(Reason.NOTHING_TO_DECLARE):
        table.early_board()


@pytest.mark.parametrize("cards", [SHOE, KEYED])
@pytest.mark.parametrize("mishap", [GrandPrix.misdeal, GrandPrix.early_board])
def test_a_wrong_count_or_an_early_common_card_voids_a_round_and_returns_every_bet(cards, mishap):
    table = GrandPrix(cards, players=2)
    with table.refusal(Reason.NOTHING_TO_DECLARE):
        mishap(table)
    table.all_bet()
    table.deal_from(range(52))
    table.all_ride(1)
    mishap(table)
    assert causes(table) == [VOID_CAUSE_MISDEAL]
    assert [each.stack_cents for each in table.table.seated] == [10_000, 10_000]
