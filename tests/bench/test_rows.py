"""Each row checks for itself that both sides did the same work, and raises if they did not."""

from importlib import import_module

import pytest

from bench.rounds import RunLength


@pytest.mark.parametrize(
    ("module", "row", "peers", "goals"),
    [
        ("rules", "rules_alone", ["pokerkit", "pokerfast"], [15, None]),
        ("ranking", "one_hand", ["phevaluator", "pkrbot"], [2]),
        ("histories", "replay", ["pokerkit"], [10]),
    ],
)
def test_a_row_that_needs_no_floor_measures_both_sides(module, row, peers, goals):
    for peer in peers:
        pytest.importorskip(peer, reason=f"{peer} is not installed; `make bench` installs it")
    measure = getattr(import_module(f"bench.{module}"), row)
    comparisons = list(measure(RunLength(repeats=1, quick=True)))
    assert [comparison.goal for comparison in comparisons] == goals
    assert all(len(comparison.ratios) == 1 and comparison.ratio > 0 for comparison in comparisons)
