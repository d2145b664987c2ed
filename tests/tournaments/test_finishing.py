"""Places, bounties, moves, deals, disqualifying and cancelling."""

import pytest

from croupier.refusals import Refused
from croupier.tournaments import deals, pit
from croupier.tournaments.state import DEAL_MS
from croupier.v1 import tournament_pb2 as pb
from tests.tournaments.room import Room, payouts, settings_of


def started(count, **fields):
    room = Room(settings_of(max_entries=count, **fields))
    room.enter(*(f"p{number}" for number in range(count)))
    return room


def knock_out(room, loser, winner):
    room.rig(**{loser: "Qs Qd", winner: "As Ad"})
    room.play_hand(room.table_of(loser), all_in=(loser, winner))


@pytest.mark.parametrize(
    ("second_stack", "won", "places"), [(2_000, [200_00, 0], [3, 4]), (3_000, [100_00] * 2, [3, 3])]
)
def test_hand_for_hand_ranks_busts_across_tables(second_stack, won, places):
    room = started(
        4, seats=2, buy_in_cents=250_00, starting_chips=5_000, payouts=payouts(50, 30, 20)
    )
    (first, first_winner), (second, second_winner) = room.players_at(1), room.players_at(2)
    room.set_stacks({first: 3_000, second: second_stack})
    room.wait(1_000)
    knock_out(room, first, first_winner)
    room.wait(5_000)
    assert not room.facts("eliminated")
    knock_out(room, second, second_winner)
    assert [room.won(first), room.won(second)] == won
    assert [room.entrant(first).place, room.entrant(second).place] == places
    # The final table is drawn again, at a new table.
    assert sorted(room.players_at(3)) == sorted([first_winner, second_winner])


def test_in_hand_for_hand_no_table_deals_until_all_have_finished():
    room = started(4, seats=2, payouts=payouts(50, 30, 20))
    quick, slow = room.tables.values()
    room.wait(1_000)
    room.play_hand(quick)
    room.wait(5_000)
    assert quick.hand is None
    room.play_hand(slow)
    room.wait(1_000)
    assert quick.hand_number == slow.hand_number == 2


def test_a_bounty_goes_to_whoever_wins_the_last_chips():
    room = started(3, bounty_cents=20_00)
    kings, queens, aces = room.players_at()
    room.set_stacks({kings: 10_000, queens: 5_000, aces: 1_000})
    room.wait(1_000)
    room.rig(**{kings: "Ks Kd", queens: "Qs Qd", aces: "As Ad"})
    room.play_hand(room.table_of(kings), all_in=(kings, queens, aces))
    assert [room.won(each) for each in (kings, queens, aces)] == [20_00, 0, 0]


def test_a_split_progressive_bounty():
    room = started(3, bounty_cents=18_37, progressive=True)
    button, small, big = room.players_at()
    room.set_stacks({small: 100})
    room.wait(1_000)
    room.rig(**{button: "As Kd", big: "Ad Ks", small: "4h 5d"})
    room.play_hand(room.table_of(big), all_in=(button, small, big))
    assert (room.won(big), room.won(button)) == (4_60, 4_59)
    assert room.entrant(big).bounty_cents == room.entrant(button).bounty_cents == 18_37 + 4_59


def test_the_champion_is_first_and_collects_their_own_bounty_though_their_terminal_has_gone():
    room = started(2, bounty_cents=20_00, progressive=True)
    room.wait(1_000)
    knock_out(room, "p0", "p1")
    assert room.tournament.ended and not room.tables
    assert (room.entrant("p1").place, room.won("p1")) == (1, 240_00)
    assert room.paid[""] == -20_00


def test_the_next_big_blind_moves_to_the_seat_that_meets_the_big_blind_soonest():
    room = started(12, seats=6)
    _, _, big, loser, other_loser, winner = room.players_at(2)
    room.wait(1_000)
    room.rig(**{loser: "Qs Qd", other_loser: "Ks Kd", winner: "As Ad"})
    room.play_hand(room.table_of(big), all_in=(loser, other_loser, winner))
    next_big_blind = room.players_at(1)[3]
    assert not room.facts("player_moved")
    room.play_hand(room.table_of(next_big_blind))
    assert (room.entrant(next_big_blind).table, room.entrant(next_big_blind).seat) == (2, 4)
    assert room.table_facts("player_left")[-1].moving_to == "test-1_2"


def test_a_table_that_is_three_short_waits():
    room = started(12, seats=6)
    *losers, winner, _, _ = room.players_at(2)
    room.wait(1_000)
    room.rig(**dict(zip([*losers, winner], ["Qs Qd", "Ks Kd", "Ts Td", "As Ad"], strict=True)))
    room.play_hand(room.table_of(winner), all_in=(*losers, winner))
    room.wait(5_000)
    assert room.table_of(winner).hand is None


def test_a_table_breaks_as_soon_as_the_others_have_room():
    room = started(7, seats=3)
    loser, winner = room.players_at(2)[:2]
    room.wait(1_000)
    knock_out(room, loser, winner)
    assert [len(table.sittings) for table in room.tables.values()] == [3, 3]
    assert list(room.facts("seats_drawn")[-1].closed_tables) == [2]


@pytest.fixture
def three_left():
    room = started(3, buy_in_cents=0, guarantee_cents=1_000_00, payouts=payouts(50, 30, 20))
    room.set_stacks({"p0": 5_000, "p1": 3_000, "p2": 2_000})
    return room


def agree(room, *players):
    for player in players:
        room.do(deals.answer(room.tournament, player, room.tournament.deal.offer, agreed=True))


@pytest.mark.parametrize(
    ("method", "won"),
    [
        (pb.DEAL_METHOD_ICM, [383_93, 327_50, 288_57]),
        (pb.DEAL_METHOD_CHIPS, [400_00, 320_00, 280_00]),
        (pb.DEAL_METHOD_OWN_FIGURES, [300_00, 300_00, 400_00]),
    ],
)
def test_a_deal_takes_everyone(three_left, method, won):
    room, is_own = three_left, method == pb.DEAL_METHOD_OWN_FIGURES
    shares = dict(zip(room.tournament.left, won, strict=True)) if is_own else {}
    room.do(deals.propose(room.tournament, "p1", method, shares))
    agree(room, "p0", "p1")
    room.wait(5_000)
    assert not room.facts("hands_begun") and not room.facts("paid")
    agree(room, "p2")
    assert [room.won(f"p{number}") for number in range(3)] == won
    assert [room.entrant(f"p{number}").place for number in range(3)] == [1, 2, 3]


def test_play_goes_on_after_a_no_or_a_silence_and_nobody_can_stall_it(three_left):
    room, tournament = three_left, three_left.tournament
    room.do(deals.propose(tournament, "p0", pb.DEAL_METHOD_ICM, {}))
    first_offer = tournament.deal.offer
    room.do(deals.answer(tournament, "p1", first_offer, agreed=False))
    with pytest.raises(Refused, match="one in each level"):
        deals.propose(tournament, "p0", pb.DEAL_METHOD_ICM, {})
    with pytest.raises(Refused, match=r"1,000\.00 among 3"):
        deals.propose(
            tournament, "p1", pb.DEAL_METHOD_OWN_FIGURES, dict.fromkeys(tournament.left, 1)
        )
    room.do(deals.propose(tournament, "p1", pb.DEAL_METHOD_CHIPS, {}))
    with pytest.raises(Refused, match="not waiting"):
        deals.answer(tournament, "p2", first_offer, agreed=True)
    room.wait(DEAL_MS)
    assert room.table_of("p0").hand is not None


def test_a_disqualified_player_takes_the_lowest_place_and_their_bounty_joins_the_pool():
    room = started(3, bounty_cents=16_00, payouts=payouts(50, 30, 20))
    room.wait(1_000)
    room.do(pit.disqualify(room.tournament, "p0"))
    assert not room.facts("eliminated")
    room.play_hand(room.table_of("p0"))
    assert (room.entrant("p0").place, room.won("p0")) == (3, 60_00)
    assert room.tournament.unpaid_cents == [160_00, 96_00]
    assert room.tournament.chips_in_play == room.entrant("p1").chips + room.entrant("p2").chips


def test_a_roll_back_refunds_everything_until_something_has_been_won():
    room = started(3, guarantee_cents=1_000_00)
    room.wait(1_000)
    knock_out(room, "p0", "p1")
    room.wait(1_000)
    room.do(pit.cancel(room.tournament, pb.CANCEL_MODE_ROLL_BACK))
    assert room.tournament.ended and not any(room.paid.values())

    room = started(3, bounty_cents=1)
    room.wait(1_000)
    knock_out(room, "p0", "p1")
    with pytest.raises(Refused, match="only roll forward"):
        pit.cancel(room.tournament, pb.CANCEL_MODE_ROLL_BACK)


def test_a_roll_forward_before_the_money_leaves_the_guarantee_out():
    room = started(100, buy_in_cents=90_00, bounty_cents=5_00, guarantee_cents=20_000_00)
    others = {f"p{n}": 2_500 if n < 94 else 5_000 for n in range(1, 100)}
    room.set_stacks({"p0": 37_500, **others})
    room.wait(1_000)
    room.do(pit.cancel(room.tournament, pb.CANCEL_MODE_ROLL_FORWARD))
    assert room.won("p0") == 607_50 + 10_00 + 5_00
    assert room.tournament.ended and room.paid[""] == 0


def test_a_roll_forward_in_the_money_is_a_deal_by_chips(three_left):
    room = three_left
    room.wait(1_000)
    room.do(pit.cancel(room.tournament, pb.CANCEL_MODE_ROLL_FORWARD))
    assert [room.won(f"p{number}") for number in range(3)] == [410_00, 330_00, 290_00]
