import time
from types import SimpleNamespace

from croupier.runtime import identity
from croupier_dealer.clock import Clock
from tests.dealer.room import HOUR_MS, holdem
from tests.support.waiting import eventually


def readings(machine_ms, table_ms=0):
    clock = Clock(iter(machine_ms).__next__, table_ms)
    return [clock.now_ms() for _ in machine_ms[1:]]


def test_a_table_keeps_the_time_of_the_machine():
    assert readings([100, 100, 101, 5_000]) == [100, 101, 5_000]


def test_a_table_goes_at_half_speed_until_a_clock_that_was_set_back_catches_up():
    machine_ms = [100, 100, 60, 61, 62, 100, 140, 150]
    assert readings(machine_ms) == [100, 100, 100, 101, 120, 140, 150]


def test_a_table_that_is_loaded_ahead_of_the_clock_goes_on_from_its_own_time():
    assert readings([100, 120], table_ms=9_000) == [9_010]


async def test_turns_run_out_after_the_clock_was_ahead(room, monkeypatch):
    def time_ns():
        return time.time_ns() + HOUR_MS * 1_000_000

    with monkeypatch.context() as ahead:
        ahead.setattr(identity, "time", SimpleNamespace(**vars(time) | {"time_ns": time_ns}))
        await room.pit("OpenTable", table_id="t", settings=holdem(action_ms=300))
    for key in "ab":
        await room.join(key)

    await eventually(lambda: room.facts("showdown"))
    times_ms = [event.time_ms for event in room.events()]
    assert times_ms == sorted(times_ms) and times_ms[0] > identity.now_ms()
