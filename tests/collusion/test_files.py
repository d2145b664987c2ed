"""`croupier audit collusion` on hand histories."""

import gzip
from zipfile import ZipFile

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


def test_a_folder_is_read_and_a_hand_in_two_files_counts_once(tmp_path):
    def unseen(hand, place):
        actions = [*hand["actions"]]
        actions[place] = f"d dh p{place + 1} ????"
        return hand | {"actions": actions}

    numbered = [hand | {"hand": number} for number, hand in enumerate(TRIAL[:4])]
    alike = unseen(unseen(TRIAL[0], 0), 1)
    (tmp_path / "march").mkdir()
    for name, hands in {
        "ann.phhs": [unseen(hand, 0) for hand in numbered],
        "bob.phhs": [unseen(hand, 1) for hand in numbered],
        "march/all.phhs": [*TRIAL[4:], alike],
        "march/copy.PHHS": [*TRIAL[10:], alike],
    }.items():
        (tmp_path / name).write_text(many(*hands))
    (tmp_path / "notes.txt").write_text("Nothing to analyse")
    done = croupier("audit", "collusion", tmp_path)
    assert done.stdout.startswith("Hands: 16 (6 with unknown cards)")
    assert "counted once: 8." in done.stderr


def test_packed_histories_and_a_folder_of_none_are_refused_for_what_they_are(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(many(*TRIAL).encode()))
    with ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("a.phhs", many(*TRIAL))
    for name, cause in ("a.gz", "Unpack it"), ("a.zip", "Unpack it"), ("", "no .phh or .phhs"):
        assert cause in croupier("audit", "collusion", tmp_path / name, status=2).stderr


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
