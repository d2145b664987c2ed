"""Entries, rebuys, add-ons, the clock and the start."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from croupier.refusals import Refused
from croupier.tournaments import pit, purchases
from croupier.tournaments.settings import check_settings, successor
from croupier.tournaments.state import Phase
from croupier.v1.tournament_pb2 import TournamentSettings
from tests.tournaments.room import HOUR_MS, START_MS, Room, level, payouts, settings_of


def scheduled(**fields):
    usual = {"starts_ms": START_MS + HOUR_MS, "min_entries": 2, "max_entries": 100}
    return Room(settings_of(**usual | fields))


def reason(decide, *arguments, **options):
    with pytest.raises(Refused) as refused:
        decide(*arguments, **options)
    return refused.value.reason


def bust(room, loser, winner):
    room.set_stacks({loser: 100})
    room.wait(1_000)
    room.rig(**{loser: "Qs Qd", winner: "As Ad"})
    room.play_hand(room.table_of(loser), all_in=(loser, winner))


def test_pressing_register_twice_makes_one_entry_and_one_charge():
    room = scheduled()
    request = room.do(purchases.register(room.tournament, "a"))
    assert reason(purchases.register, room.tournament, "a") == "PURCHASE_PENDING"
    room.do(purchases.answer(room.tournament, request.version, granted=True))
    assert reason(purchases.register, room.tournament, "a") == "ALREADY_ENTERED"
    assert room.paid["a"] == 110_00


def test_a_sit_and_go_starts_when_its_last_seat_is_paid_for():
    room = Room(settings_of(max_entries=2))
    room.enter("a")
    request = room.do(purchases.register(room.tournament, "b"))
    assert reason(purchases.register, room.tournament, "c") == "TOURNAMENT_FULL"
    room.do(purchases.answer(room.tournament, request.version, granted=False))
    assert not room.tournament.has_started
    room.enter("c")
    assert sorted(room.players_at()) == ["a", "c"]
    assert reason(purchases.unregister, room.tournament, "a") == "TOURNAMENT_STARTED"


def test_unregistering_and_a_start_with_too_few_refund_everything():
    room = scheduled(bounty_cents=5_00)
    room.enter("a", "b")
    room.do(purchases.unregister(room.tournament, "a"))
    assert room.paid == {"": 0, "a": 0, "b": 115_00}
    room.wait(HOUR_MS)
    assert room.facts("cancelled")[0].too_few and room.tournament.ended
    assert room.paid == {"": 0, "a": 0, "b": 0}


def test_a_payment_that_the_wallet_takes_after_the_close_goes_back():
    room = scheduled()
    room.enter("a", "b")
    request = room.do(purchases.register(room.tournament, "late"))
    room.wait(HOUR_MS)
    answer = room.do(purchases.answer(room.tournament, request.version, granted=True))
    assert answer.purchase_answered.too_late
    assert (room.paid["late"], room.entrant("late")) == (0, None)


def test_the_house_makes_up_a_guarantee_and_keeps_its_fees():
    room = scheduled(guarantee_cents=10_000_00)
    room.enter(*map(str, range(80)))
    room.wait(HOUR_MS)
    assert [each.amount_cents for each in room.facts("overlay_changed")] == [2_000_00]
    assert (sum(room.tournament.prizes_cents), room.tournament.fees_cents) == (10_000_00, 800_00)


def test_late_entries_and_re_entries_count_in_the_field_and_each_has_a_place():
    room = scheduled(late_level=1, re_entries=1)
    room.enter("a", "b", "c")
    room.wait(HOUR_MS)
    bust(room, "a", "b")
    room.enter("a", "d")
    bust(room, "a", "b")
    assert reason(purchases.register, room.tournament, "a") == "NO_RE_ENTRY"
    assert not room.facts("placed")
    room.wait(HOUR_MS)
    assert reason(purchases.register, room.tournament, "e") == "ENTRIES_CLOSED"
    assert [each.place for each in room.facts("placed")[0].places] == [5, 4]
    assert room.tournament.prizes_cents == [325_00, 175_00]


def test_entries_close_early_once_the_paid_places_are_reached():
    room = scheduled(late_level=1, min_entries=3, payouts=payouts(60, 40))
    room.enter("a", "b", "c")
    room.wait(HOUR_MS)
    bust(room, "a", "b")
    assert reason(purchases.register, room.tournament, "d") == "ENTRIES_CLOSED"


@pytest.fixture
def with_rebuys():
    sales = {
        "rebuy_cents": 50_00,
        "rebuy_chips": 1_000,
        "add_on_cents": 30_00,
        "add_on_chips": 2_000,
    }
    levels = [level(5, 10, break_ms=60_000), level(10, 20)]
    room = Room(settings_of(rebuy_level=1, rebuy_ms=30_000, levels=levels, **sales))
    room.enter("a", "b", "c")
    return room


def test_a_player_with_no_chips_keeps_their_seat_while_they_may_rebuy(with_rebuys):
    room = with_rebuys
    bust(room, "a", "b")
    assert reason(purchases.rebuy, room.tournament, "b") == "NO_REBUY"
    room.wait(29_000)
    assert len(room.table_of("a").hand.places) == 2
    room.buy(purchases.rebuy, "a")
    room.wait(60_000)
    assert (room.entrant("a").chips, room.tournament.pool_cents) == (1_000, 350_00)


@pytest.mark.parametrize("declines", [True, False])
def test_without_a_rebuy_they_go_out(with_rebuys, declines):
    room = with_rebuys
    bust(room, "a", "b")
    assert not room.facts("eliminated")
    room.do(purchases.decline_rebuy(room.tournament, "a")) if declines else room.wait(30_000)
    assert reason(purchases.rebuy, room.tournament, "a") == "NOT_ENTERED"


def test_a_break_waits_for_the_last_hand_and_sells_one_add_on(with_rebuys):
    room = with_rebuys
    assert reason(purchases.add_on, room.tournament, "a") == "NO_ADD_ON"
    room.wait(HOUR_MS - 1)
    room.wait(10_000)
    assert room.tournament.phase == Phase.BREAK_DUE
    room.play_hand(room.table_of("a"))
    room.wait(59_999)
    before = room.entrant("a").chips
    room.buy(purchases.add_on, "a")
    assert room.sitting("a").stack_cents == (before + 2_000) * 100
    assert reason(purchases.add_on, room.tournament, "a") == "NO_ADD_ON"
    assert room.table_of("a").hand is None
    room.wait(1)
    assert (room.tournament.level, room.tournament.prizes_cents) == (2, [330_00])


def test_the_clock_stops_for_a_pause_and_an_outage_and_follows_a_step():
    room = Room(settings_of())
    room.enter("a", "b", "c")
    room.do(pit.set_paused(room.tournament, paused=True))
    room.wait(5 * HOUR_MS)
    assert reason(pit.set_paused, room.tournament, paused=False, for_floor=True)
    room.do(pit.set_paused(room.tournament, paused=False))
    room.now_ms += 3 * HOUR_MS
    room.do(pit.restart_clock(room.tournament, 3 * HOUR_MS, room.now_ms))
    room.now_ms -= HOUR_MS
    room.do(pit.step_clock(-HOUR_MS))
    assert (room.tournament.level, room.tournament.phase_ends_ms) == (1, room.now_ms + HOUR_MS)


def test_a_recurring_event_keeps_its_local_hour_and_skips_days_that_have_passed():
    def at(day):
        return int(
            datetime(2027, 3, day, 20, tzinfo=ZoneInfo("America/Montreal")).timestamp() * 1000
        )

    daily = settings_of(starts_ms=at(13), repeat_days=1, time_zone="America/Montreal")
    assert successor(daily, at(13)).starts_ms == at(14) == at(13) + 23 * HOUR_MS
    assert successor(daily, at(16) + 1).starts_ms == at(17)
    assert successor(settings_of(starts_ms=at(13)), at(13)) is None
    assert successor(settings_of(), 0) == settings_of()


def test_a_start_that_the_clocks_skip_puts_off_only_that_days_event():
    zone = ZoneInfo("America/Montreal")
    starts_ms = int(datetime(2027, 3, 13, 2, 30, tzinfo=zone).timestamp() * 1000)
    settings, times = settings_of(starts_ms=starts_ms, repeat_days=1, time_zone=zone.key), []
    for _ in range(2):
        settings = successor(settings, settings.starts_ms)
        times.append(f"{datetime.fromtimestamp(settings.starts_ms / 1000, zone):%d %H:%M}")
    assert times == ["14 03:30", "15 02:30"]


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"max_entries": 10_001}, "max_entries"),
        ({"progressive": True}, "progressive"),
        ({"late_level": 1}, "late_level"),
        ({"levels": [level(10, 20), level(5, 10)]}, "levels.2.big_blind_chips"),
        ({"add_on_cents": 1}, "add_on_cents"),
        ({"payouts": payouts(50, 30)}, "payouts.1.basis_points"),
        ({"payouts": payouts(40, 30, 20, 10)}, "payouts.1.basis_points"),
        ({"payouts": [TournamentSettings.Payouts(from_entries=4)]}, "payouts.1.from_entries"),
        ({"starts_ms": 1, "min_entries": 2, "time_zone": "../x"}, "time_zone"),
    ],
)
def test_a_bad_setting_is_named(fields, key):
    with pytest.raises(Refused) as refused:
        check_settings(settings_of(**fields))
    assert refused.value.metadata["key"] == key
