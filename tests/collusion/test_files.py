"""`croupier audit collusion` on hand histories."""

import pytest

from bench.cheats.floors import least_raise_trial
from tests.phh.histories import many
from tests.support.commands import croupier, croupier_json

TRIAL = list(least_raise_trial("files").hands)


def test_files_are_read_as_one_and_a_file_named_twice_counts_once(tmp_path):
    first, second = tmp_path / "a.phhs", tmp_path / "b.phhs"
    first.write_text(many(*TRIAL[:7]))
    second.write_text(many(*TRIAL[7:]))
    report = croupier_json("audit", "collusion", first, second, first)
    assert ([pair["players"] for pair in report["flagged"]], report["hands"]) == (
        [["giver", "taker"]],
        14,
    )


def test_a_hand_that_cannot_be_used_is_named_and_spoils_no_other(tmp_path):
    unusable = [
        TRIAL[0] | {"actions": [*TRIAL[0]["actions"][:2], "p1 f"]},
        TRIAL[0] | {"players": ["giver", "giver"]},
        TRIAL[0] | {"variant": "PO"},
    ]
    (path := tmp_path / "hands.phhs").write_text(many(*unusable, *TRIAL))
    done = croupier("audit", "collusion", path)
    assert "giver and taker: dumping" in done.stdout and f"Look at {path} " in done.stdout
    assert f"Hands left out: 3. The first is {path}, hand 1: action 3" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (many({k: v for k, v in TRIAL[0].items() if k != "players"}), "must list who played"),
        ("PokerStars Hand #1", "not valid TOML"),
        (None, "No such file"),
    ],
    ids=["nameless", "prose", "missing"],
)
def test_a_file_with_nothing_to_analyse_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "hands").write_text(text)
    done = croupier("audit", "collusion", tmp_path / "hands", "--json", status=2)
    assert cause in done.stderr and not done.stdout
