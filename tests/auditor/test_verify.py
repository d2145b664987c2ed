"""No false alarm, however the journal is cut, shared out or carried away."""

import random
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.audit import Audit, AuditCursor, PriorState
from croupier_auditor.checks.control import ControlHistory
from croupier_auditor.checks.observer import AuditObserver
from croupier_auditor.checks.table import CheckContext
from croupier_auditor.offline.journal_file import write_export
from croupier_cli.connect.journal import verify_file
from croupier_ops.errors import UsageError
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, InMemory, seeds


@pytest.mark.parametrize("hidden_cards", [True, False])
@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_every_moment_of_play_is_clean(builder, game, hidden_cards):
    table, dice = builder.open(game, players=4), random.Random(1)
    builder.sign()
    for moment in range(60):
        table.begin()
        if moment % 25 == 24:
            table.wait(table.table.settings.action_ms + table.table.settings.time_bank_ms)
        elif table.table.hand:
            table.move()
        if dice.random() < 0.1:
            builder.settle()
        assert builder.verify(hidden_cards=hidden_cards).findings == []
    assert table.table.hand_number > 1


@pytest.mark.parametrize("seed", [name for name in seeds() if name.startswith("holdem")])
def test_holdem_is_clean_without_the_auditors_key(builder, seed):
    table = builder.open(seed, players=0)
    for number in range(5):
        builder.deposit(f"p{number}", 10**9)
        table.join(f"p{number}", table.table.settings.min_buy_in_cents, post_blind=True)
    table.play(40)
    verdict = builder.close().verify(hidden_cards=False)
    assert (verdict.findings, verdict.blind_hands) == ([], 40)


@pytest.mark.parametrize("hidden_cards", [True, False])
@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_a_voided_hand_is_clean(builder, game, hidden_cards):
    table = builder.open(game).play(1)
    table.begin()
    table.move()
    table.void()
    table.play(1)
    assert builder.close().verify(hidden_cards=hidden_cards).findings == []


def test_several_processes_give_the_verdict_of_one(played):
    del played.logs["ledger"][25]
    assert played.verify(processes=2) == played.verify(processes=1)


def test_what_waits_in_memory_does_not_grow_with_the_hands(builder):
    tables = [builder.open(HOLDEM, f"t{number}") for number in range(4)]
    for table in tables:
        table.play(30)
    source = InMemory(builder.close().logs, builder.heads, builder.checkpoints, 1)
    findings = []
    context = CheckContext(findings.append, ControlHistory(), builder.seal.open, AuditObserver())
    audit = Audit(context, AuditCursor(), PriorState())
    waiting = [len(audit.cursor().open_entries) for _ in audit.run(source.pages, last=True)]
    assert (findings, context.hands) == ([], 120)
    assert max(waiting) <= 3 * len(tables)


@pytest.fixture
def export(played, tmp_path):
    source = InMemory(played.logs, played.heads, played.checkpoints, 4)
    with (tmp_path / "journal.zip").open("wb") as out:
        write_export(out, source, played.keys, played.now_ms, lambda events: None)
    return tmp_path / "journal.zip"


def repack(path, change):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def test_an_export_verifies_with_the_public_key_alone(export, played, tmp_path):
    (tmp_path / "public").mkdir()
    name = "checkpoint.1.pub"
    (tmp_path / "public" / name).write_bytes((played.keys.folder / name).read_bytes())
    verdict = verify_file(export, Keys(tmp_path / "public"))
    assert (verdict.findings, verdict.hands, verdict.blind_hands) == ([], 24, 12)
    assert verdict.owed_to_players_cents == played.verify().owed_to_players_cents


def test_an_export_shows_its_hidden_cards_to_the_auditors_key(export, played):
    assert verify_file(export, played.keys) == played.verify()


def test_another_floors_export_fails(export, tmp_path):
    [found] = verify_file(export, Keys.create(tmp_path / "other")).findings
    assert "unknown key" in found.actual


def test_a_flipped_byte_in_any_part_of_an_export_fails(export, played):
    sound = export.read_bytes()
    with ZipFile(export) as archive:
        parts = [part for part in archive.infolist() if part.file_size]
    for part in parts:
        at = part.header_offset + 50 + len(part.filename) + part.compress_size // 3
        export.write_bytes(sound[:at] + bytes([sound[at] ^ 0x10]) + sound[at + 1 :])
        assert not verify_file(export, played.keys).clean, part.filename


def test_an_export_that_was_cut_short_fails(export, played):
    export.write_bytes(export.read_bytes()[:-100])
    assert verify_file(export, played.keys).findings[0].check == "file"


@pytest.mark.parametrize("part", ["logs/ledger", "checkpoints.jsonl", "seal.json"])
def test_an_export_with_a_part_emptied_or_left_out_fails(export, played, part):
    repack(export, lambda parts: parts.update({part: b""}))
    assert not verify_file(export, played.keys).clean
    repack(export, lambda parts: parts.pop(part))
    assert not verify_file(export, played.keys).clean


@pytest.mark.parametrize(
    "page", [b"\xff" * 8, (2_002).to_bytes(4) + b"\x0a\x00" * 1_001], ids=["bytes", "entries"]
)
def test_a_huge_page_is_refused(export, played, page):
    repack(export, lambda parts: parts.update({"logs/ledger": page}))
    assert "a page of" in verify_file(export, played.keys).findings[0].actual


def test_large_entries_are_exported_in_pages_that_can_be_read(played, tmp_path):
    for _ in range(13):
        played.add("tables-0", "refusal", Finding(), private=bytes(1 << 20))
    source = InMemory(played.logs, played.heads, played.checkpoints, 4)
    with (tmp_path / "journal.zip").open("wb") as out:
        write_export(out, source, played.keys, played.now_ms, lambda events: None)
    assert verify_file(tmp_path / "journal.zip", played.keys).findings == []


def test_a_file_that_is_no_export_is_bad_usage(played, tmp_path):
    (tmp_path / "hands.phhs").write_text("[1]\n")
    with pytest.raises(UsageError, match="--format journal"):
        verify_file(tmp_path / "hands.phhs", played.keys)


def test_the_manuals_own_verifier_agrees_with_the_format(export, played):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")
    program = manual.split("```python\n")[1].split("```")[0]
    key = played.keys.folder / "checkpoint.1.pub"
    printed = subprocess.check_output([sys.executable, "-c", program, export, key], text=True)
    assert printed.splitlines() == [
        f"{log} is sound" for log in sorted(played.logs) if played.logs[log]
    ]
