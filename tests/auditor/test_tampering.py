"""Each way of changing history, and the entry that the audit names first."""

import json
from copy import copy

import pytest

from croupier.journal import LEDGER_LOG, Chain, Entry, table_log
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import AuditEvent, CheckpointsKept
from croupier_auditor.checkpoints.files import CheckpointFolder, new_checkpoint, record_restore
from croupier_auditor.checks.audit import WalletBooks
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder

LOG = table_log(HOLDEM)


def first_fault(casino, **options):
    found = casino.verify(**options).findings[0]
    return found.check, found.log, found.position


def rehash(casino, log):
    chain = Chain(log)
    casino.logs[log] = [
        chain.add(e.kind, e.time_ms, e.body, e.private, e.request, e.stream, e.version)
        for e in casino.logs[log]
    ]


def only_file(casino):
    [file] = casino.checkpoints.path.iterdir()
    return file


def test_an_honest_evening_is_clean_and_its_books_balance(evening):
    verdict = evening.verify()
    assert verdict.findings == []
    assert (verdict.hands, verdict.blind_hands, verdict.unsigned_events) == (24, 0, 0)
    assert verdict.events == sum(map(len, evening.logs.values()))
    assert verdict.cage_cents == -6 * 10**9
    assert verdict.owed_to_players_cents + verdict.house_cents == 6 * 10**9


@pytest.mark.parametrize("log", [LOG, LEDGER_LOG])
@pytest.mark.parametrize("column", Entry._fields[2:])
def test_an_edit_of_any_column_is_named(evening, log, column):
    entry = evening.logs[log][20]
    value = getattr(entry, column)
    changed = value + {int: 1, str: "x", bytes: b"\x00"}[type(value)]
    evening.logs[log][20] = entry._replace(**{column: changed})
    assert first_fault(evening) == ("chain", log, 21)


def test_a_deleted_entry_is_named(evening):
    del evening.logs[LOG][30]
    assert first_fault(evening) == ("chain", LOG, 31)


def test_a_deleted_beginning_is_named(evening):
    del evening.logs[LOG][:5]
    assert first_fault(evening) == ("chain", LOG, 1)


def test_two_entries_that_changed_places_are_named(evening):
    entries = evening.logs[LOG]
    entries[30], entries[31] = entries[31]._replace(position=31), entries[30]._replace(position=32)
    assert first_fault(evening) == ("chain", LOG, 31)


@pytest.mark.parametrize("log", [LOG, LEDGER_LOG])
def test_a_cut_tail_is_named(evening, log):
    cut = evening.logs[log].pop()
    assert first_fault(evening) == ("checkpoint", log, cut.position)


def test_a_missing_log_is_named(evening):
    evening.logs[LOG].clear()
    assert first_fault(evening) == ("checkpoint", LOG, 1)
    assert evening.verify().findings[0].actual == "the log is missing"


def test_a_log_that_does_not_belong_is_named(evening):
    evening.logs["tables-9"] = [Chain("tables-9").add("refusal", 1, b"")]
    assert first_fault(evening) == ("chain", "tables-9", 1)


def test_a_rewrite_with_fresh_hashes_is_named_between_its_checkpoints(evening):
    evening.logs[LOG][30] = evening.logs[LOG][30]._replace(request="someone/else")
    rehash(evening, LOG)
    found = evening.verify().findings[0]
    first, last = (int(word) for word in found.actual.split() if word.isdigit())
    assert (found.check, found.log) == ("checkpoint", LOG)
    assert 1 < first <= 31 <= last < len(evening.logs[LOG])


def test_a_whole_other_history_fails_the_checkpoints(evening, tmp_path):
    forged = JournalBuilder(evening.keys, tmp_path / "other")
    forged.open(HOLDEM).play(30)
    forged.open(GRAND_PRIX).play(30)
    forged.close().checkpoints = evening.checkpoints
    assert {found.check for found in forged.verify().findings} == {"checkpoint"}


def test_checkpoints_signed_with_another_key_do_not_count(evening, tmp_path):
    only_file(evening).unlink()
    forger = Keys.create(tmp_path / "forger")
    evening.checkpoints.add(new_checkpoint(1, evening.now_ms, evening.heads), forger)
    assert "unknown key" in evening.verify().findings[0].actual


def test_deleting_all_checkpoints_fails(evening):
    only_file(evening).unlink()
    [found] = evening.verify().findings
    assert (found.check, found.expected) == ("checkpoint", "checkpoint 1")


def test_deleting_one_checkpoint_fails(evening):
    lines = only_file(evening).read_bytes().splitlines(keepends=True)
    only_file(evening).write_bytes(b"".join(lines[:1] + lines[2:]))
    assert [found.expected for found in evening.verify().findings] == ["checkpoint 2"]


def test_deleting_the_last_checkpoints_fails_by_the_count_in_the_audit_log(evening):
    evening.add("audit", "checkpoints_kept", AuditEvent(checkpoints_kept=CheckpointsKept(count=4)))
    lines = only_file(evening).read_bytes().splitlines(keepends=True)
    only_file(evening).write_bytes(b"".join(lines[:2]))
    assert [found.expected for found in evening.verify().findings] == ["checkpoints 3 to 4"]


def test_an_edited_checkpoint_fails(evening):
    lines = [json.loads(line) for line in only_file(evening).read_text().splitlines()]
    lines[1]["signature"] = lines[0]["signature"]
    only_file(evening).write_text("".join(json.dumps(line) + "\n" for line in lines))
    [found] = evening.verify().findings
    assert (found.expected, found.actual) == ("checkpoint 2", "a signature that does not fit")


def test_a_checkpoint_torn_by_a_crash_is_no_alarm(evening):
    with only_file(evening).open("ab") as file:
        file.write(b'{"key": "12')
    evening.checkpoints = CheckpointFolder(evening.checkpoints.path)
    evening.sign()
    assert evening.verify().findings == []


def test_checkpoints_of_an_older_key_still_verify(tmp_path):
    casino = JournalBuilder(Keys.create(tmp_path / "keys"), tmp_path / "checkpoints")
    table = casino.open(HOLDEM).play(2)
    casino.sign()
    casino.keys.rotate()
    casino.seal = casino.keys.auditor_seal()
    table.play(2)
    assert casino.close().verify().findings == []


def test_a_changed_derived_balance_is_named(evening):
    account, end = f"player:{HOLDEM}-1", evening.heads[LEDGER_LOG].position
    assert evening.verify(wallet_books=WalletBooks(end, evening.balances)).clean
    richer = dict(evening.balances) | {account: evening.balances[account] + 1}
    [found] = evening.verify(wallet_books=WalletBooks(end, richer)).findings
    assert (found.check, found.expected) == ("balance", f"{account} has {richer[account] - 1}")


def test_a_restore_reports_what_was_lost_and_still_binds_the_rest(casino):
    restored = JournalBuilder(casino.keys, casino.checkpoints.path)
    restored.seal = copy(casino.seal)
    casino.open(HOLDEM).play(3)
    casino.close()
    table = restored.open(HOLDEM).play(3)
    restored.settle()
    kept = restored.heads[LOG].position
    casino.open(GRAND_PRIX).play(2)
    casino.add(LOG, "refusal", AuditEvent())
    casino.close()
    assert not restored.verify().clean

    record_restore(restored.checkpoints.path, casino.keys, restored.heads, "fire", casino.now_ms, 1)
    table.play(5)
    verdict = restored.close().verify()
    assert verdict.findings == []
    losses = {
        x.log: (x.first_position, x.last_position) for x in verdict.restores[0].restore.losses
    }
    assert losses[LOG] == (kept + 1, casino.heads[LOG].position)
    assert losses.keys() == {LOG, table_log(GRAND_PRIX), LEDGER_LOG}

    restored.logs[LOG][3] = restored.logs[LOG][3]._replace(request="someone/else")
    rehash(restored, LOG)
    assert "as checkpoint 1 signed" in restored.verify().findings[0].expected


def test_a_restore_may_go_back_to_a_history_that_an_earlier_restore_left(casino):
    casino.open(HOLDEM).play(1)
    casino.close()
    backups = {}

    def back_up(name):
        logs = {log: list(entries) for log, entries in casino.logs.items()}
        backups[name] = logs, casino.checkpoints.last().number

    def restore(name):
        logs, number = backups[name]
        casino.logs = {log: list(entries) for log, entries in logs.items()}
        casino.chains = {log: Chain(log, head) for log, head in casino.heads.items()}
        signed = record_restore(casino.checkpoints.path, casino.keys, casino.heads, name, 1, number)
        casino.checkpoints = CheckpointFolder(casino.checkpoints.path)
        assert casino.verify().findings == []
        return [(loss.first_position, loss.last_position) for loss in signed.restore.losses]

    def go_on(name, entries):
        for _ in range(entries):
            casino.add(LOG, "refusal", AuditEvent(), request=name)
            casino.sign()
        back_up(name)

    fork = casino.heads[LOG].position
    back_up("monday")
    go_on("tuesday", 3)
    assert restore("monday") == [(fork + 1, fork + 3)]
    go_on("other tuesday", 2)
    assert restore("tuesday") == [(fork + 1, fork + 2)]
    assert restore("other tuesday") == [(fork + 1, fork + 3)]

    casino.logs[LOG][fork] = casino.logs[LOG][fork]._replace(request="someone/else")
    rehash(casino, LOG)
    assert "as checkpoint 6 signed" in casino.verify().findings[0].expected


@pytest.mark.parametrize(
    ("change", "told"), [({"version": 2}, "a newer release"), ({"key": "\ud800"}, "unknown key")]
)
def test_a_checkpoint_that_this_release_cannot_check_fails_and_says_why(evening, change, told):
    lines = [json.loads(line) | change for line in only_file(evening).read_text().splitlines()]
    only_file(evening).write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert told in evening.verify().findings[0].actual
