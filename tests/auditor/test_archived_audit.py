"""A routine audit starts from the archive's signed state, and finds what a full one does."""

import copy
import shutil

import pytest

from croupier.journal import LEDGER_LOG
from croupier.journal.archive import ArchiveFile
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checkpoints import files as checkpoint_files
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checks.inputs import WalletBooks
from croupier_auditor.offline import archive_step, state_part
from croupier_auditor.offline.archive_step import NotAudited
from tests.auditor.archiving import StoredJournal
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder
from tests.auditor.test_acknowledgements import PAST, acknowledge, cheat, journal
from tests.auditor.test_clocks import folding, work
from tests.auditor.test_dishonest_cage import Shift
from tests.auditor.test_omissions import BAR, play_for, play_one_with, set_threshold
from tests.auditor.test_staff import deposit_by, pause_and_resume, restore


@pytest.fixture
def stored(builder, database):
    return StoredJournal(builder, database)


@pytest.fixture
def table(builder):
    return builder.open(HOLDEM)


def write_history(builder, stored, table):
    """Three files, and more hands after them."""
    files = []
    for _ in range(4):
        table.play(3)
        builder.deposit("ann", 100)
        builder.settle()
        files += [stored.archive()] if len(files) < 3 else []
    builder.deposit("ann", 100)
    stored.store()
    return files


@pytest.fixture
def files(builder, stored, table):
    return write_history(builder, stored, table)


@pytest.fixture(scope="module")
def original(postgres, keys, tmp_path_factory):
    builder = JournalBuilder(keys, tmp_path_factory.mktemp("original") / "checkpoints")
    with postgres.database() as database:
        stored = StoredJournal(builder, database)
        stored.files = write_history(builder, stored, builder.open(HOLDEM))
        yield stored


@pytest.fixture
def copied(original, postgres, tmp_path):
    """The history of `files` at less cost, for a test that may spoil it but adds nothing."""
    copied = copy.copy(original)
    copied.builder = None
    copied.checkpoints = shutil.copytree(original.checkpoints, tmp_path / "checkpoints")
    copied.folder = shutil.copytree(original.folder, tmp_path / "archive")
    copied.files = [copied.folder / file.name for file in original.files]
    with postgres.database(original.database.name) as copied.database:
        yield copied


def checks(findings):
    return [found.check for found in findings]


def faults(stored):
    stored.builder.settle()
    stored.store()
    return stored.findings()


def flip_a_byte(file, offset=40):
    content = bytearray(file.read_bytes())
    content[offset] ^= 1
    file.chmod(0o600)
    file.write_bytes(content)


@pytest.mark.usefixtures("preloaded_workers")
@pytest.mark.parametrize(
    ("processes", "cuts_after"),
    [
        (1, [1, 4]),
        (2, [3]),
        pytest.param(1, range(1, 6), marks=pytest.mark.long),
        pytest.param(2, range(1, 6), marks=pytest.mark.long),
    ],
)
def test_a_cut_may_fall_within_a_hand_and_before_its_settlement(
    builder, stored, processes, cuts_after
):
    tables = [builder.open(HOLDEM), builder.open(GRAND_PRIX)]
    for moves in cuts_after:
        for table in tables:
            table.play(1).begin()
            for _ in range(moves):
                table.table.hand and table.move()
        stored.archive()
        assert stored.findings(processes=processes) == []
    for table in tables:
        table.play(1)
    builder.settle()
    stored.store()
    verdict = stored.verdict(processes=processes)
    assert verdict.findings == []
    assert verdict.hands == sum(table.table.hand_number for table in tables)
    assert (verdict.unsettled, verdict.unsigned_events) == (0, 0)
    assert len(verdict.relied_on) == len(cuts_after)


def test_a_routine_audit_reads_no_archived_entry_and_no_earlier_checkpoint(copied, monkeypatch):
    monkeypatch.setattr(ArchiveFile, "_blocks", lambda *_: pytest.fail("A block was read"))
    [file] = copied.checkpoints.iterdir()
    file.write_bytes(b"spoilt\n" + file.read_bytes().partition(b"\n")[2])
    verdict = copied.verify()
    assert (verdict.findings, verdict.hands) == ([], 12)
    assert [(span.file, span.hands) for span in verdict.relied_on] == [
        (f.name, 3) for f in copied.files
    ]
    monkeypatch.undo()
    assert checks(copied.verify(full=True).findings) == ["checkpoint"]


@pytest.mark.parametrize("number", [0, 2])
def test_a_missing_or_shortened_file_fails_both_audits_by_name(copied, number):
    file = copied.files[number]
    content = file.read_bytes()
    verify = copied.verifier()
    for spoil in file.unlink, lambda: file.write_bytes(content[:-1]):
        spoil()
        for full in False, True:
            [found] = verify(full=full).findings
            assert (found.check, file.name in found.actual) == ("archive", True)
    file.write_bytes(content)
    assert copied.findings() == []


@pytest.mark.parametrize(
    ("number", "stride"), [(1, 2_999), (2, 997), pytest.param(1, 997, marks=pytest.mark.long)]
)
def test_a_changed_byte_fails_the_full_audit_by_name(copied, number, stride):
    file, verify = copied.files[number], copied.verifier()
    for offset in range(0, file.stat().st_size, stride):
        flip_a_byte(file, offset)
        [found] = verify(full=True).findings
        assert (found.check, file.name in found.actual) == ("archive", True)
        assert verify().findings in ([], [found])
        flip_a_byte(file, offset)


def test_a_missing_file_cannot_be_acknowledged(builder, stored, table):
    table.play(1)
    first = stored.archive()
    table.play(1)
    stored.archive()
    first.unlink()
    acknowledge(builder, stored.verify().findings)
    stored.store()
    assert checks(stored.verify().findings) == ["archive"]


@pytest.mark.parametrize(
    ("statements", "check"),
    [
        ("DELETE FROM croupier.archive_files WHERE number = 3", "chain"),
        ("DELETE FROM croupier.archive_files WHERE number = 2", "archive"),
        ("DELETE FROM croupier.archive_files", "chain"),
        ("UPDATE croupier.archive_files SET signed = 'x' WHERE number = 3", "archive"),
        ("UPDATE croupier.archive_files SET name = '../keys' WHERE number = 3", "archive"),
        ("DELETE FROM croupier.journal WHERE kind = 'hand_settled'", "chain"),
        ("DELETE FROM croupier.journal WHERE kind = 'staff_added'", "archive"),
        ("UPDATE croupier.journal SET time_ms = 1 WHERE kind = 'floor_opened'", "archive"),
        (
            "INSERT INTO croupier.journal SELECT log, 0, stream, version, kind, time_ms, request,"
            " body, private, hash FROM croupier.journal WHERE kind = 'floor_opened'",
            "archive",
        ),
    ],
)
def test_a_routine_audit_finds_what_a_superuser_changed(copied, statements, check):
    copied.tamper(statements)
    verify = copied.verifier()
    assert check in checks(verify().findings)
    assert not verify(full=True).clean


def test_a_file_that_another_key_signed_is_not_relied_on(builder, stored, table, tmp_path):
    table.play(1)
    stored.archive()
    table.play(1)
    other = Keys.create(tmp_path / "other")
    stored.keys = Keys(builder.keys.folder)
    stored.keys.sign_checkpoint = other.sign_checkpoint
    stored.archive()
    verdict = stored.verify()
    assert (checks(verdict.findings), verdict.relied_on) == (["archive"], [])


def test_checkpoints_kept_outside_bind_archived_history(builder, stored, files, tmp_path):
    outside, kept = CheckpointFolder(tmp_path / "outside"), builder.checkpoints
    for checkpoint in checkpoint_files.readable(kept.lines()):
        if checkpoint.number in (1, 3):
            [head] = [head for head in checkpoint.heads if head.log == LEDGER_LOG]
            head.hash = bytes(32)
        outside.add(checkpoint, builder.keys)

    def named(**options):
        return [f.expected[-19:] for f in stored.verify(outside.path, **options).findings]

    assert named() == ["checkpoint 3 signed"]
    assert named(full=True) == ["checkpoint 1 signed", "checkpoint 3 signed"]
    shutil.rmtree(outside.path)
    assert named() == ["checkpoint 3"]


def test_a_secret_that_an_archived_hand_had_is_named(builder, stored, table):
    play_one_with(table.play(1), bytes(range(32)))
    builder.settle()
    stored.archive()
    table.play(1)
    stored.archive()
    play_one_with(builder.open(GRAND_PRIX, "twin").play(1), bytes(range(32)))
    [found] = faults(stored)
    assert (found.check, found.table_id) == ("secret", "twin")
    assert found.actual == f"that of hand 2 at {HOLDEM}"
    with pytest.raises(NotAudited, match="expected a new secret"):
        stored.archive()


def test_an_archived_showdown_must_still_be_settled_once_and_rightly(builder, stored, table):
    folding(table).play(2)
    stored.archive()
    assert stored.verify().unsettled == 2
    del builder.unsettled[table.log][-2]
    builder.wallet_cheat = lambda event: [event, event]
    found = faults(stored)
    assert {each.expected for each in found if each.check == "citation"} == {
        "a ledger entry for this showdown",
        "a cause that waits for the wallet",
    }


def test_a_wallet_neglects_a_log_across_cuts(builder, stored, table):
    folding(table).play(1)
    stored.store()
    for minutes in 5, 6:
        work(builder, minutes)
        stored.archive()
    assert [found.actual[:18] for found in stored.findings()] == ["none in 10 minutes"]


def test_an_archived_bar_binds(builder, stored, table):
    table.play(1)
    builder.control(**BAR)
    stored.archive()
    table.play(1)
    assert checks(faults(stored)) == ["control"]


def test_the_minutes_of_an_unread_ban_add_up_across_cuts(builder, stored, table):
    folding(table).seen_control = lambda: 0
    builder.control(**BAR)
    builder.sign()
    play_for(table, 9)
    table.play(1)
    stored.archive()
    builder.now_ms += 60_000
    assert [(each.check, each.hand) for each in faults(stored)] == [("control", 19)]


def test_staff_are_known_and_revoked_across_cuts(builder, stored, table):
    builder.post(LedgerEvent(actor_id="owner", revoked={"id": "staff:two"}))
    work(builder, 6)
    stored.archive()
    pause_and_resume(table, "staff:one")
    deposit_by(builder, "staff:two")
    work(builder, 6)
    assert faults(stored) == []
    deposit_by(builder, "staff:two")
    assert [found.actual for found in faults(stored)] == ["staff:two, who had been revoked"]


def test_archived_cash_counts_towards_a_flag(builder, stored):
    set_threshold(builder, 1_000)
    builder.deposit("ann", 600)
    stored.archive()
    builder.deposit("ann", 400)
    assert checks(faults(stored)) == ["cash"]


@pytest.mark.parametrize(
    ("cheat_at", "change", "due"),
    [
        ("", None, set()),
        ("late", {"receipt_reversed.made_ms": 1}, {"citation"}),
        ("close", {"drawer_closed.expected_cents": 7_280}, {"postings"}),
    ],
)
def test_drawers_and_reversals_are_checked_across_cuts(builder, stored, cheat_at, change, due):
    class Archiving(Shift):
        def step(self, name, drawer=0, **fields):
            if (
                name in ("pay", "right", "close", "recount", "late")
                and cheat_at not in self.entries
            ):
                stored.archive()
            return super().step(name, drawer, **fields)

    builder.verify = stored.store
    Archiving(builder, cheat_at, change).run()
    assert set(checks(stored.findings())) == due


def test_an_open_finding_keeps_history_in_the_database_until_it_is_acknowledged(builder, stored):
    cheat(builder)
    journal(builder, PAST)
    with pytest.raises(NotAudited) as refused:
        stored.archive()
    assert sorted(checks(refused.value.findings)) == ["citation", "staff"]
    before = builder.checkpoints.last()
    acknowledge(builder, refused.value.findings)
    stored.store()
    stored.archive(before)
    verdict = stored.verdict()
    assert (verdict.findings, verdict.clean) == ([], True)
    stored.archive()
    verdict = stored.verdict()
    assert (verdict.findings, len(verdict.acknowledgements)) == ([], 1)


def test_a_restore_is_known_after_it_is_archived(builder, stored, table):
    table.play(1)
    stored.archive()
    signed = restore(builder)
    for checkpoint in signed, None:
        stored.archive(checkpoint)
        verdict = stored.verdict()
        assert (verdict.findings, verdict.restores) == ([], [signed])


@pytest.mark.parametrize("hands_since", [0, 1])
@pytest.mark.parametrize("off_cents", [0, 1])
def test_balances_that_were_saved_by_the_cut_are_compared(
    builder, stored, table, hands_since, off_cents
):
    balances = dict(builder.balances)
    balances[f"player:{HOLDEM}-0"] += off_cents
    books = WalletBooks(builder.chains[LEDGER_LOG].position, balances)
    table.play(hands_since)
    builder.settle()
    stored.archive()
    assert checks(stored.verify(wallet_books=books).findings) == ["balance"] * off_cents


def test_a_state_of_another_layout_is_made_again_from_the_files(
    builder, stored, files, monkeypatch
):
    for module in state_part, archive_step:
        monkeypatch.setattr(module, "STATE_PART", "audit/next")
    verdict = stored.verify()
    assert (verdict.clean, verdict.relied_on, len(verdict.reread)) == (True, [], 3)
    stored.archive()
    verdict = stored.verdict()
    assert (verdict.findings, [span.hands for span in verdict.relied_on]) == ([], [3] * 4)
