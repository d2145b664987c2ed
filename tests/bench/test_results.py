import json

import pytest

from bench.report import as_json, as_markdown, goals_sheet
from bench.results import Comparison, percentile
from bench.rounds import RunLength, interleave


def test_the_ratio_is_the_median_of_each_rounds_own():
    row = Comparison("work", "peer", [100, 900, 400], [50, 100, 400])
    assert row.ratios == [2, 9, 1]
    assert row.ratio == 2


@pytest.mark.parametrize(
    ("terms", "met"),
    [
        ({"goal": 2}, True),
        ({"goal": 2.1}, False),
        ({"goal": 2, "is_latency": True}, True),
        ({"goal": 3, "is_latency": True}, True),
        ({"goal": 1.9, "is_latency": True}, False),
        ({"goal": 1, "shortfalls": ["settlement fell behind"]}, False),
        ({}, None),
    ],
)
def test_a_rate_must_reach_its_goal_and_a_latency_stay_within_it(terms, met):
    assert Comparison("work", "peer", [10], [5], **terms).met is met


def test_sides_take_turns_to_go_first_and_the_warm_up_is_not_counted():
    order = []

    def side(name):
        return lambda number: order.append(f"{name}{number}") or number

    assert interleave(RunLength(repeats=2), side("a"), side("b")) == [[1, 2], [1, 2]]
    assert order == ["b0", "a0", "a1", "b1", "b2", "a2"]


def test_a_percentile_is_a_figure_that_was_measured():
    assert percentile(range(200, 0, -1), 99) == 198
    assert percentile([7], 99) == 7


def test_the_reports_give_the_ratio_with_its_spread_and_the_verdict():
    row = Comparison("work", "peer", [3000.0, 1000.0, 1500.0], [1000.0] * 3, goal=2)
    last_line = as_markdown(goals_sheet([row])).splitlines()[-1]
    cells = [cell.strip() for cell in last_line.strip("|").split("|")]
    assert cells == ["work", "1,500", "peer", "1,000", "1.50x (1.00 to 3.00)", "2x", "NO"]
    [written] = json.loads(as_json(RunLength(), [row], []))["comparisons"]
    assert (written["ratio"], written["met"]) == (1.5, False)
