"""The floor's throughput, and the arithmetic behind the drawings."""

import asyncio
import math
from itertools import combinations

import pytest

from croupier.bus import Published
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.reports_pb2 import PayTableReturn
from croupier_console.data import throughput as throughput_module
from croupier_console.data.charts import ReturnAxis, curve
from croupier_console.data.throughput import Throughput
from croupier_console.games.registry import PRESENTERS
from croupier_console.web.paging import Page
from tests.support.waiting import eventually

HOLDEM = {"holdem": {"pots": [{"amount_cents": 7_00}, {"amount_cents": 3_00}]}}
GRAND_PRIX = {
    "grand_prix": {"players": [{"bet_cents": 5_00, "bets_in_play": 2, "five_card_bonus_cents": 1}]}
}


def showdown(position, time_ms, game=HOLDEM, log="tables-0"):
    body = TableEvent(time_ms=time_ms, showdown=game).SerializeToString()
    return Published("table", "showdown", log, position, body)


def test_a_hand_counts_once_in_the_minute_after_its_own_time():
    now_ms = 0
    throughput = Throughput(lambda: now_ms)
    now_ms = 120_000
    for hand in (showdown(1, 59_000), showdown(1, 59_000), showdown(1, 61_000, GRAND_PRIX, "t-1")):
        throughput.count(hand)

    rates = throughput.rates()

    assert rates.hands == [0] * 11 + [1] + [2] * 11 + [1]
    assert rates.staked_cents[-2:] == [20_01, 10_01]
    assert throughput.delay_ms == 59_000


def test_a_tournaments_hand_counts_and_its_chips_do_not():
    now_ms = 0
    throughput = Throughput(lambda: now_ms)
    now_ms = 60_000
    throughput.count(showdown(2, 59_000)._replace(table_id="sunday-3_1"))
    throughput.count(showdown(1, 59_000))

    rates = throughput.rates()

    assert (rates.hands[-1], rates.staked_cents[-1]) == (2, 10_00)


def test_the_first_seconds_are_scaled_to_a_minute_and_only_15_minutes_are_kept():
    now_ms = 0
    throughput = Throughput(lambda: now_ms)
    throughput.count(showdown(1, 0))
    now_ms = 10_000
    assert throughput.rates().hands == [12, 6]

    for position in range(2, 3_600):
        throughput.count(showdown(position, now_ms := position * 1000))
    assert throughput.rates().hands == [60] * 180


def test_the_charts_recover_from_a_clock_that_was_fast():
    now_ms = 10**10
    throughput = Throughput(lambda: now_ms)
    for position in range(1, 3_600):
        throughput.count(showdown(position, now_ms := 10**10 + position * 1000))

    for second in range(121):
        throughput.count(showdown(3_600 + second, now_ms := second * 1000))

    assert throughput.rates().hands[-1:] == [60]


async def test_the_throughput_stops_listening_when_nobody_looks_until_somebody_does(
    nats, monkeypatch
):
    monkeypatch.setattr(throughput_module, "MAX_UNSEEN_HANDS", 2)
    throughput = Throughput(lambda: 0)
    listening = asyncio.create_task(throughput.listen(nats.url("console")))

    def is_listening():
        return any(task.get_coro().__name__ == "watch" for task in asyncio.all_tasks())

    await eventually(is_listening)
    for position in (1, 2, 3):
        throughput.count(showdown(position, 0))
    await eventually(lambda: not is_listening())
    assert throughput.rates().hands == []
    await eventually(is_listening)
    listening.cancel()


def test_a_curve_ends_at_the_right_edge_under_a_round_top():
    assert curve([0, 15, 30])[:4] == (30, 40, 1, "500.0,120.0 550.0,75.0 600.0,30.0")
    assert curve([]).line == ""


def test_a_wide_band_is_cut_and_an_actual_return_never_is():
    wide = PayTableReturn(actual_return=0.75, band_low=-3, band_high=28)
    axis = ReturnAxis.around([wide])
    assert [axis.percent_along(mark) for mark in (-3, 0.75, 28)] == [0, 37.5, 100]
    assert ReturnAxis.around([wide, PayTableReturn(actual_return=15)]).high > 15


@pytest.mark.parametrize(("game", "most"), [("holdem", 10), ("grand_prix", 7)])
def test_seats_stay_on_a_tile_and_off_each_other(game, most):
    radius = 45
    for seats in range(1, most + 1):
        drawn = PRESENTERS[game].places(seats).values()
        assert all(radius <= x <= 1200 - radius and radius <= y <= 700 - radius for x, y in drawn)
        assert all(math.dist(a, b) > 2 * radius for a, b in combinations(drawn, 2))


def test_a_thousand_tables_come_a_page_at_a_time_and_none_is_lost():
    pages = [Page(range(1000), number, 48) for number in range(1, 22)]
    assert [table for page in pages for table in page.shown] == list(range(1000))
    assert (Page(range(1000), 99, 48).number, Page([], 0, 48).number) == (21, 1)
