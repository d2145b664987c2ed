"""Blinds, antes, the button and absent players at a tournament's table."""

import pytest

from croupier.games.table import chips, pit, seating
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Action
from croupier.v1.holdem_pb2 import FORCED_BET_ANTE, FORCED_BET_BIG_BLIND, FORCED_BET_SMALL_BLIND
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from tests.tournaments.room import CALL, CHECK, FOLD, HOUR_MS, Room, level, settings_of


def seated(count=3, **fields):
    """A room before its first hand, and its players by seat: the button, the blinds, the rest."""
    room = Room(settings_of(max_entries=count, **fields))
    room.enter(*"abcdefghi"[:count])
    return room, room.players_at()


def deal(room):
    room.table_events.clear()
    room.wait(1_000)
    return room.tables["test-1_1"]


def pots(room):
    return [pot.amount_cents // 100 for pot in room.table_facts("showdown")[-1].holdem.pots]


def posted(room, table, kind):
    events = [each for each in room.table_events if each.blind_posted.kind == kind]
    return [table.sittings[each.sitting].player_id for each in events]


@pytest.mark.parametrize(("stack", "expected"), [(1_400, [3_400]), (600, [1_800, 800])])
def test_the_big_blind_is_paid_before_its_ante(stack, expected):
    room, (button, small, big) = seated(
        levels=[level(500, 1_000, 1_000)], big_blind_ante=True, starting_chips=10_000
    )
    room.set_stacks({big: stack})
    table = deal(room)
    assert posted(room, table, FORCED_BET_ANTE) == [big] * (stack > 1_000)
    room.play_hand(table, callers=(button, small))
    assert pots(room) == expected


def test_a_stack_below_the_ante_is_dealt_in_and_wins_what_it_matched():
    room, (short, small, big) = seated(levels=[level(50, 100, 20)])
    room.set_stacks({short: 19})
    table = deal(room)
    room.rig(**{short: "As Ad", small: "Ks Kd", big: "Qs Qd"})
    room.play_hand(table, callers=(small, big))
    assert pots(room) == [3 * 19, 2 * 101]
    assert room.entrant(short).chips == 3 * 19


@pytest.mark.parametrize("short", [0, 1])
def test_heads_up_is_played_with_one_chip(short):
    room, players = seated(2)
    room.set_stacks({players[short]: 1, players[1 - short]: 100})
    room.wait(1_000)
    assert pots(room) == [2]


def test_when_the_big_blind_busts_the_next_hand_has_no_small_blind():
    room, (button, small, big, next_up) = seated(4)
    room.set_stacks({big: 100})
    table = deal(room)
    room.rig(**{big: "Qs Qd", button: "As Ad"})
    room.play_hand(table, all_in=(big, button))
    deal(room)
    assert posted(room, table, FORCED_BET_BIG_BLIND) == [next_up]
    assert posted(room, table, FORCED_BET_SMALL_BLIND) == []
    assert table.hand.start.button_seat == room.entrant(small).seat


@pytest.mark.parametrize("loser", range(3))
def test_when_three_become_two_nobody_has_the_big_blind_twice(loser):
    room, players = seated()
    out, winner = players[loser], players[loser - 1]
    room.set_stacks({out: 100})
    table = deal(room)
    room.rig(**{out: "Qs Qd", winner: "As Ad"})
    room.play_hand(table, all_in=(out, winner))
    deal(room)
    [small] = posted(room, table, FORCED_BET_SMALL_BLIND)
    assert posted(room, table, FORCED_BET_BIG_BLIND) != [players[2]]
    assert table.hand.start.button_seat == room.entrant(small).seat


def test_a_player_who_timed_out_pays_blinds_and_plays_again_on_returning():
    room, (away, small, big) = seated(levels=[level(5, 10, length_ms=9 * HOUR_MS)])
    table = deal(room)
    room.wait(HOUR_MS)
    assert room.sitting(away).sitting_out
    room.play_hand(table, callers=(big,))

    deal(room)
    assert posted(room, table, FORCED_BET_BIG_BLIND) == [away]
    room.play_hand(table, callers=(small,))
    assert room.table_facts("player_acted")[-1].kind == FOLD
    assert room.entrant(away).chips == 990

    room.at_table(table, seating.sit_in(table, room.sitting(away).id))
    deal(room)
    room.play_hand(table, all_in=(away,))
    assert room.entrant(away).chips == 1_000


def test_a_time_out_checks_where_that_is_free():
    room, (button, _) = seated(2, levels=[level(5, 10, length_ms=9 * HOUR_MS)])
    table = deal(room)
    room.act(table, Action(kind=CALL))
    room.wait(HOUR_MS)
    assert [each.kind for each in room.table_facts("player_acted")[1:]] == [CHECK, FOLD]
    assert room.entrant(button).chips == 1_010


def test_a_field_of_absent_players_is_blinded_off_to_a_winner():
    room, players = seated(levels=[level(5, 10, length_ms=5_000)])
    for player in players:
        room.sit_out(player)
    while not room.tournament.ended:
        room.wait(1_000)
    assert sorted(room.entrant(player).place for player in players) == [1, 2, 3]


def test_a_new_level_applies_from_the_next_hand():
    room, _ = seated(levels=[level(5, 10, length_ms=5_000), level(10, 20)])
    table = deal(room)
    room.wait(5_000)
    assert (room.tournament.level, table.settings.holdem.big_blind_cents) == (2, 10_00)
    room.play_hand(table)
    deal(room)
    assert table.settings.holdem.big_blind_cents == 20_00


def test_nobody_sits_leaves_or_buys_at_the_table_and_the_pit_does_not_run_it():
    room, (player, *_) = seated()
    table, sitting = room.table_of(player), room.sitting(player).id
    for command in (
        lambda: seating.sit(table, "x"),
        lambda: seating.leave(table, sitting),
        lambda: seating.move(table, sitting, "other"),
        lambda: chips.request_buy_in(table, sitting, 100, room.now_ms),
        lambda: pit.set_status(table, TABLE_STATUS_CLOSING),
        lambda: pit.change_settings(table, table.settings),
    ):
        with pytest.raises(Refused) as refused:
            command()
        assert refused.value.reason == "TOURNAMENT_TABLE"
