"""A damaged file is read, or refused with the cause."""

import shutil
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from croupier.client.receipts import CheckedReceipt
from croupier.games.grand_prix.receipt import DealReceipt
from croupier.journal import LOGS
from croupier.phh.faults import Unreadable
from croupier.phh.files import parse_hands
from croupier.phh.replay import Verdict, replay_hand
from croupier.refusals import Refused
from croupier.seeds import load_demo_players, load_tables, packaged_seeds
from croupier_auditor.checkpoints.format import (
    BadCheckpoint,
    new_checkpoint,
    read_line,
    signed_line,
)
from croupier_auditor.offline.journal_file import ExportFile, write_export
from croupier_cli.connect.journal import verify_file
from croupier_ops.errors import UsageError
from tests.auditor.journal_builder import GRAND_PRIX, InMemory, JournalBuilder
from tests.fuzz.damage import MAX_MESSAGE_CHARS, damaged, read_or_refused, seeded
from tests.phh.histories import ALL_IN, BOARD, DEAL, hand, many

SHOWN_DOWN = hand(actions=[*DEAL, *ALL_IN, "p3 sm QsQh", "p1 sm AsAh", *BOARD])
RECEIPT = DealReceipt("t", 1, bytes(32), bytes(32), (1,), (bytes(16),), {1: b"\1\2\3"}, b"\4\5")

few_or_many = pytest.mark.parametrize("examples", [40, pytest.param(150, marks=pytest.mark.long)])


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("tables/grand-prix-5.toml", load_tables),
        ("tables/holdem-1-2.toml", load_tables),
        ("pay_tables.toml", load_tables),
        ("demo_players.toml", load_demo_players),
    ],
)
@few_or_many
def test_a_seed_file(tmp_path, name, load, examples):
    (tmp_path / "tables").mkdir()
    for needed in ("pay_tables.toml", "tables/grand-prix-5.toml"):
        shutil.copy(packaged_seeds() / needed, tmp_path / needed)
    lines = (packaged_seeds() / name).read_text("utf-8").splitlines(keepends=True)
    # This works out the odds, which takes far longer while memory is traced.
    assert load(packaged_seeds())

    @settings(seeded, max_examples=examples)
    @given(damaged("".join(line for line in lines if not line.startswith("#"))))
    def check(text):
        (tmp_path / name).write_text(text, "utf-8")
        with read_or_refused(Refused):
            assert load(tmp_path)

    check()


@seeded
@given(damaged(many(hand()), many(SHOWN_DOWN, hand(variant="FT", small_bet=2, big_bet=4))))
def test_a_hand_history(text):
    with read_or_refused(Unreadable):
        for entry in parse_hands(text):
            verdict, _, reason = replay_hand(entry.fields)
            assert verdict == Verdict.AGREES or 0 < len(reason) <= MAX_MESSAGE_CHARS


@seeded
@given(damaged(RECEIPT.to_json()))
def test_a_receipt_of_a_false_commitment_is_never_fair(text):
    with read_or_refused(Refused):
        assert not CheckedReceipt.from_json(text).check.fair


@seeded
@given(data=st.data())
def test_a_checkpoint_that_passes_is_the_one_that_was_signed(keys, data):
    signed = new_checkpoint(7, 1_000, {})
    text = signed_line(signed, keys).decode()
    place, spare = data.draw(st.tuples(st.integers(0, 150), damaged("AA==", '", "')))
    line = text[:place] + spare + text[place + len(spare) :]
    with read_or_refused(BadCheckpoint):
        assert read_line(line.encode(), keys.checkpoint_public_keys()) == signed


@pytest.fixture(scope="module")
def export(keys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    builder = JournalBuilder(keys, folder / "checkpoints")
    builder.open(GRAND_PRIX, players=1).play(1)
    builder.close()
    with (folder / "export.zip").open("wb") as out:
        source = InMemory(builder.logs, builder.heads, builder.checkpoints, 1)
        write_export(out, source, keys, builder.now_ms, lambda events: None)
    assert verify_file(folder / "export.zip", keys).clean
    return folder / "export.zip"


def entries_in(path, keys):
    file = ExportFile.read(path, keys.checkpoint_public_keys())
    with file.open() as pages:
        return [entry for log in LOGS for page in pages(log, 0) for entry in page]


@few_or_many
def test_an_export_that_passes_holds_what_was_exported(export, keys, tmp_path, examples):
    with ZipFile(export) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    exported = entries_in(export, keys)

    @settings(seeded, max_examples=examples)
    @given(
        st.sampled_from([name for name, part in parts.items() if part]),
        st.integers(0, 10_000),
        st.integers(0, 9),
        st.binary(max_size=8) | damaged("[1]").map(str.encode),
    )
    def check(name, place, length, spare):
        place %= len(parts[name])
        spoilt = parts[name][:place] + spare + parts[name][place + length :]
        with ZipFile(path := tmp_path / "damaged.zip", "w") as archive:
            for each, part in (parts | {name: spoilt}).items():
                archive.writestr(each, part)
        with read_or_refused(UsageError):
            assert verify_file(path, keys).findings or entries_in(path, keys) == exported

    check()
