"""Each way of changing history, and the entry that the audit names first."""

import json
from copy import copy

import pytest

from croupier.journal import LEDGER_LOG, Chain, Entry, table_log
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import AuditEvent, CheckpointsKept
from croupier_auditor.checkpoints.files import CheckpointFolder, record_restore
from croupier_auditor.checkpoints.format import new_checkpoint
from croupier_auditor.checks.inputs import WalletBooks
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder

LOG = table_log(HOLDEM)


def first_fault(builder, **options):
    found = builder.verify(**options).findings[0]
    return found.check, found.log, found.position


def rehash(builder, log):
    chain = Chain(log)
    builder.logs[log] = [
        chain.add(e.kind, e.time_ms, e.body, e.private, e.request, e.stream, e.version)
        for e in builder.logs[log]
    ]


def only_file(builder):
    [file] = builder.checkpoints.path.iterdir()
    return file


def test_an_honest_journal_is_clean_and_its_books_balance(played):
    verdict = played.verify()
    assert verdict.findings == []
    assert (verdict.hands, verdict.blind_hands, verdict.unsigned_events) == (24, 0, 0)
    assert verdict.events == sum(map(len, played.logs.values()))
    assert verdict.cage_cents == -6 * 10**9
    assert verdict.owed_to_players_cents + verdict.house_cents == 6 * 10**9


@pytest.mark.parametrize("log", [LOG, LEDGER_LOG])
@pytest.mark.parametrize("column", Entry._fields[2:])
def test_an_edit_of_any_column_is_named(played, log, column):
    entry = played.logs[log][20]
    value = getattr(entry, column)
    changed = value + {int: 1, str: "x", bytes: b"\x00"}[type(value)]
    played.logs[log][20] = entry._replace(**{column: changed})
    assert first_fault(played) == ("chain", log, 21)


def test_a_deleted_entry_is_named(played):
    del played.logs[LOG][30]
    assert first_fault(played) == ("chain", LOG, 31)


def test_a_deleted_beginning_is_named(played):
    del played.logs[LOG][:5]
    assert first_fault(played) == ("chain", LOG, 1)


def test_two_entries_that_changed_places_are_named(played):
    entries = played.logs[LOG]
    entries[30], entries[31] = entries[31]._replace(position=31), entries[30]._replace(position=32)
    assert first_fault(played) == ("chain", LOG, 31)


@pytest.mark.parametrize("log", [LOG, LEDGER_LOG])
def test_a_cut_tail_is_named(played, log):
    cut = played.logs[log].pop()
    assert first_fault(played) == ("checkpoint", log, cut.position)


def test_a_missing_log_is_named(played):
    played.logs[LOG].clear()
    assert first_fault(played) == ("checkpoint", LOG, 1)
    assert played.verify().findings[0].actual == "the log is missing"


def test_a_log_that_does_not_belong_is_named(played):
    played.logs["tables-9"] = [Chain("tables-9").add("refusal", 1, b"")]
    assert first_fault(played) == ("chain", "tables-9", 1)


def test_a_rewrite_with_fresh_hashes_is_named_between_its_checkpoints(played):
    played.logs[LOG][30] = played.logs[LOG][30]._replace(request="someone/else")
    rehash(played, LOG)
    found = played.verify().findings[0]
    first, last = (int(word) for word in found.actual.split() if word.isdigit())
    assert (found.check, found.log) == ("checkpoint", LOG)
    assert 1 < first <= 31 <= last < len(played.logs[LOG])


def test_a_whole_other_history_fails_the_checkpoints(played, tmp_path):
    forged = JournalBuilder(played.keys, tmp_path / "other")
    forged.open(HOLDEM).play(30)
    forged.open(GRAND_PRIX).play(30)
    forged.close().checkpoints = played.checkpoints
    assert {found.check for found in forged.verify().findings} == {"checkpoint"}


def test_checkpoints_signed_with_another_key_do_not_count(played, tmp_path):
    only_file(played).unlink()
    forger = Keys.create(tmp_path / "forger")
    played.checkpoints.add(new_checkpoint(1, played.now_ms, played.heads), forger)
    assert "unknown key" in played.verify().findings[0].actual


def test_deleting_all_checkpoints_fails(played):
    only_file(played).unlink()
    [found] = played.verify().findings
    assert (found.check, found.expected) == ("checkpoint", "checkpoint 1")


def test_deleting_one_checkpoint_fails(played):
    lines = only_file(played).read_bytes().splitlines(keepends=True)
    only_file(played).write_bytes(b"".join(lines[:1] + lines[2:]))
    assert [found.expected for found in played.verify().findings] == ["checkpoint 2"]


def test_deleting_the_last_checkpoints_fails_by_the_count_in_the_audit_log(played):
    played.add("audit", "checkpoints_kept", AuditEvent(checkpoints_kept=CheckpointsKept(count=4)))
    lines = only_file(played).read_bytes().splitlines(keepends=True)
    only_file(played).write_bytes(b"".join(lines[:2]))
    assert [found.expected for found in played.verify().findings] == ["checkpoints 3 to 4"]


def test_an_edited_checkpoint_fails(played):
    lines = [json.loads(line) for line in only_file(played).read_text().splitlines()]
    lines[1]["signature"] = lines[0]["signature"]
    only_file(played).write_text("".join(json.dumps(line) + "\n" for line in lines))
    [found] = played.verify().findings
    assert (found.expected, found.actual) == ("checkpoint 2", "a signature that does not fit")


def test_a_checkpoint_torn_by_a_crash_is_no_alarm(played):
    with only_file(played).open("ab") as file:
        file.write(b'{"key": "12')
    played.checkpoints = CheckpointFolder(played.checkpoints.path)
    played.sign()
    assert played.verify().findings == []


def test_checkpoints_of_an_older_key_still_verify(tmp_path):
    builder = JournalBuilder(Keys.create(tmp_path / "keys"), tmp_path / "checkpoints")
    table = builder.open(HOLDEM).play(2)
    builder.sign()
    builder.keys.rotate()
    builder.seal = builder.keys.auditor_seal()
    table.play(2)
    assert builder.close().verify().findings == []


def test_a_changed_derived_balance_is_named(played):
    account, end = f"player:{HOLDEM}-1", played.heads[LEDGER_LOG].position
    assert played.verify(wallet_books=WalletBooks(end, played.balances)).clean
    richer = dict(played.balances) | {account: played.balances[account] + 1}
    [found] = played.verify(wallet_books=WalletBooks(end, richer)).findings
    assert (found.check, found.expected) == ("balance", f"{account} has {richer[account] - 1}")


def test_a_restore_reports_what_was_lost_and_still_binds_the_rest(builder):
    restored = JournalBuilder(builder.keys, builder.checkpoints.path)
    restored.seal = copy(builder.seal)
    builder.open(HOLDEM).play(3)
    builder.close()
    table = restored.open(HOLDEM).play(3)
    restored.settle()
    kept = restored.heads[LOG].position
    builder.open(GRAND_PRIX).play(2)
    builder.add(LOG, "refusal", AuditEvent())
    builder.close()
    assert not restored.verify().clean

    record_restore(
        restored.checkpoints.path, builder.keys, restored.heads, "fire", builder.now_ms, 1
    )
    table.play(5)
    verdict = restored.close().verify()
    assert verdict.findings == []
    losses = {
        x.log: (x.first_position, x.last_position) for x in verdict.restores[0].restore.losses
    }
    assert losses[LOG] == (kept + 1, builder.heads[LOG].position)
    assert losses.keys() == {LOG, table_log(GRAND_PRIX), LEDGER_LOG}

    restored.logs[LOG][3] = restored.logs[LOG][3]._replace(request="someone/else")
    rehash(restored, LOG)
    assert "as checkpoint 1 signed" in restored.verify().findings[0].expected


def test_a_restore_may_go_back_to_a_history_that_an_earlier_restore_left(builder):
    builder.open(HOLDEM).play(1)
    builder.close()
    backups = {}

    def back_up(name):
        logs = {log: list(entries) for log, entries in builder.logs.items()}
        backups[name] = logs, builder.checkpoints.last().number

    def restore(name):
        logs, number = backups[name]
        builder.logs = {log: list(entries) for log, entries in logs.items()}
        builder.chains = {log: Chain(log, head) for log, head in builder.heads.items()}
        signed = record_restore(
            builder.checkpoints.path, builder.keys, builder.heads, name, 1, number
        )
        builder.checkpoints = CheckpointFolder(builder.checkpoints.path)
        assert builder.verify().findings == []
        return [(loss.first_position, loss.last_position) for loss in signed.restore.losses]

    def go_on(name, entries):
        for _ in range(entries):
            builder.add(LOG, "refusal", AuditEvent(), request=name)
            builder.sign()
        back_up(name)

    fork = builder.heads[LOG].position
    back_up("monday")
    go_on("tuesday", 3)
    assert restore("monday") == [(fork + 1, fork + 3)]
    go_on("other tuesday", 2)
    assert restore("tuesday") == [(fork + 1, fork + 2)]
    assert restore("other tuesday") == [(fork + 1, fork + 3)]

    builder.logs[LOG][fork] = builder.logs[LOG][fork]._replace(request="someone/else")
    rehash(builder, LOG)
    assert "as checkpoint 6 signed" in builder.verify().findings[0].expected


@pytest.mark.parametrize(
    ("change", "told"), [({"version": 2}, "a newer release"), ({"key": "\ud800"}, "unknown key")]
)
def test_a_checkpoint_that_this_release_cannot_check_fails_and_says_why(played, change, told):
    lines = [json.loads(line) | change for line in only_file(played).read_text().splitlines()]
    only_file(played).write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert told in played.verify().findings[0].actual
