"""A wall clock that is set wrongly, and then right again, does no harm at a table."""

import time

import pytest

from croupier_dealer.tables.clock import Clock
from tests.dealer.harness import HOUR_MS, holdem
from tests.support.waiting import eventually

YEAR_MS = 365 * 24 * HOUR_MS


class Machine:
    def __init__(self):
        self.elapsed_ms, self.error_ms = 0, 0

    def clock(self, last_event_ms=0):
        return Clock(
            lambda: YEAR_MS + self.elapsed_ms + self.error_ms,
            lambda: self.elapsed_ms / 1000,
            last_event_ms,
        )


def test_a_table_keeps_the_time_of_the_machine():
    machine = Machine()
    clock = machine.clock()
    machine.elapsed_ms = 5_000
    assert (clock.now_ms(), clock.take_step()) == (YEAR_MS + 5_000, 0)


@pytest.mark.parametrize("error_ms", [-HOUR_MS, HOUR_MS])
def test_a_table_goes_on_from_its_own_time_until_it_takes_the_step(error_ms):
    machine = Machine()
    clock = machine.clock()
    machine.elapsed_ms, machine.error_ms = 20, error_ms
    assert (clock.now_ms(), clock.take_step()) == (YEAR_MS + 20, error_ms)
    assert (clock.now_ms(), clock.take_step()) == (YEAR_MS + 20 + error_ms, 0)


def test_a_table_that_is_loaded_ahead_of_the_clock_steps_back_to_it():
    assert Machine().clock(last_event_ms=YEAR_MS + HOUR_MS).take_step() == -HOUR_MS


async def test_a_turn_outlasts_a_wrong_clock_and_later_events_have_the_true_time(
    dealer_clock, harness
):
    await harness.deal(holdem(action_ms=HOUR_MS // 2))
    for dealer_clock.error_ms in (-YEAR_MS, -HOUR_MS, YEAR_MS, 0):
        (turn,) = await harness.has_turn()
        assert HOUR_MS // 4 < turn.time_left_ms <= HOUR_MS // 2 + 500
        before_ms = time.time() * 1000 + dealer_clock.error_ms - 1
        version = (await harness.act()).version
        after_ms = time.time() * 1000 + dealer_clock.error_ms
        assert before_ms <= harness.events()[version - 1].time_ms <= after_ms
    await harness.finish_hand()
    assert not harness.facts("sat_out")
    harness.check_replay()


@pytest.mark.parametrize("restart", [False, True])
async def test_turns_run_out_after_the_clock_was_ahead(dealer_clock, harness, restart):
    dealer_clock.error_ms = YEAR_MS
    await harness.pit("OpenTable", table_id="t", settings=holdem(action_ms=300))
    if restart:
        await harness.stop("dealer")
    dealer_clock.error_ms = 0
    if restart:
        await harness.start("dealer")
    for key in "ab":
        await harness.join(key)
    await eventually(lambda: harness.facts("showdown"))
    assert harness.events()[-1].time_ms <= time.time() * 1000
    harness.check_replay()
