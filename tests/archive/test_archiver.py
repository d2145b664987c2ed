"""The archiver, on journals whose every entry the test knows."""

import asyncio
import os
import signal
import sys
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from croupier.bus import MARKER_PREFIX, NatsBus
from croupier.bus.markers import encode_marker
from croupier.durations import DAY_MS
from croupier.journal import LOGS, BlockingJournal, Journal
from croupier.journal.archive import catalogue, checks, moving
from croupier.runtime.wall_clock import now_ms
from croupier.v1.events_pb2 import TableEvent
from croupier_cli.floor_variables import given_variables
from croupier_ops.archiving import archiver, cuts, drafts, schedule
from croupier_ops.archiving.archiver import Site, archive_until
from croupier_ops.backup.surviving_files import carry_archive
from croupier_ops.errors import UsageError
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder
from tests.auditor.test_review import RealWallet
from tests.support.archiving import as_archiver
from tests.support.commands import croupier

TAMPER = "ALTER TABLE croupier.journal DISABLE TRIGGER append_only;"


class Floor:
    """A journal from long ago, so NATS would no longer hold any of it."""

    def __init__(self, database, nats, keys, folder):
        self.database, self.builder = database, JournalBuilder(keys, folder / "checkpoints")
        self.site = Site(
            as_archiver(database.dsn()),
            nats.url("replay"),
            keys,
            folder / "checkpoints",
            folder / "archive",
            is_running=False,
        )
        self.stored = {log: [] for log in LOGS}

    def store(self):
        self.builder.sign()
        for log, entries in self.builder.logs.items():
            self.stored[log] += entries
        self.builder.store(self.database)

    def archive(self, until_ms=None, **changes):
        return archive_until(replace(self.site, **changes), until_ms)

    def hands_in_database(self, table_id):
        query = "SELECT body FROM croupier.journal WHERE stream = %s AND kind = 'hand'"
        return {
            TableEvent.FromString(body).hand for (body,) in self.database.run(query, [table_id])
        }

    def check_whole(self):
        with psycopg.connect(self.database.dsn("auditor")) as connection:
            journal = BlockingJournal(connection, self.site.archive)
            assert {log: journal.read(log, 0, 10**6) for log in LOGS} == self.stored
            checks.check_records(files := journal.files(), self.site.keys.checkpoint_public_keys())
            for listed in files[-1:]:
                checks.check_kept(connection, listed)
                checks.check_file(connection, journal.archive, listed)
        return files


@pytest.fixture
def floor(database, nats, keys, tmp_path):
    return Floor(database, nats, keys, tmp_path)


def play(floor, table, hands):
    table.play(hands)
    floor.builder.settle()
    floor.store()


def test_history_leaves_by_its_age_and_in_files_of_a_bounded_size(floor, monkeypatch):
    table, days = floor.builder.open(HOLDEM), []
    for _ in range(6):
        play(floor, table, 2)
        days.append(floor.builder.now_ms)
        floor.builder.now_ms += DAY_MS

    assert floor.archive(days[0] - 1).files == []
    [first] = floor.archive(days[1]).files
    assert (first.record.hands, floor.hands_in_database(HOLDEM)) == (4, set(range(5, 13)))
    assert floor.archive(days[1]) == archiver.Outcome()

    monkeypatch.setattr(cuts, "FILE_ENTRIES", 1)
    assert [file.record.hands for file in floor.archive().files] == [2] * 4
    assert floor.hands_in_database(HOLDEM) == set()
    assert sorted(os.listdir(floor.site.archive)) == [file.name for file in floor.check_whole()]


def test_a_hand_stays_while_it_is_in_play_or_unsettled(floor):
    table = floor.builder.open(HOLDEM)
    play(floor, table, 3)
    table.play(1).begin()
    floor.store()
    assert (floor.archive().held_hands, floor.hands_in_database(HOLDEM)) == (2, {4, 5})

    play(floor, table, 1)
    assert (floor.archive().held_hands, floor.hands_in_database(HOLDEM)) == (0, set())
    floor.check_whole()


def test_a_hand_stays_while_its_table_is_frozen_or_its_win_is_held(floor):
    wallet = RealWallet(floor.builder)
    with pytest.MonkeyPatch.context() as patch:
        wallet.freeze(patch)
    floor.store()
    assert floor.archive().failure == ""
    assert floor.hands_in_database(GRAND_PRIX) == set(range(1, 9))

    wallet.record(wallet.release())
    while wins := wallet.books.floor.held_wins:
        floor.store()
        assert floor.archive().failure == ""
        assert floor.hands_in_database(GRAND_PRIX) == {win.hand for win in wins.values()}
        wallet.record(wallet.decide(approve={}))
    floor.store()
    assert len(floor.archive().files) == 1
    assert floor.hands_in_database(GRAND_PRIX) == set()
    assert len(floor.check_whole()) > 2


def test_nothing_leaves_before_nats_has_it(floor, nats):
    def mark(position, hash_):
        async def publish():
            async with NatsBus(nats.url("dealer")).open() as publisher:
                marker = encode_marker(position, hash_)
                await publisher.publish(
                    [(f"{MARKER_PREFIX}.{table.log}", hash_.hex(), marker)], False
                )

        asyncio.run(publish())

    floor.builder.now_ms = now_ms() - DAY_MS
    table = floor.builder.open(HOLDEM)
    play(floor, table, 2)
    first = floor.builder.heads[table.log]
    play(floor, table, 2)
    last = floor.builder.heads[table.log]

    assert "not reached NATS" in floor.archive().failure
    mark(last.position, b"of a history that a restore lost")
    assert floor.archive().files == []
    mark(*first)
    assert "not reached NATS" in floor.archive().failure
    assert floor.hands_in_database(HOLDEM) == {3, 4}
    mark(*last)
    assert (floor.archive().failure, floor.hands_in_database(HOLDEM)) == ("", set())


def test_a_failure_is_recorded_and_loses_nothing(floor, nats):
    def no_mirror(file):
        assert floor.hands_in_database(HOLDEM) == {1, 2}
        raise UsageError("no mirror")

    def status():
        return floor.database.run("SELECT caught_up_ms > 0, failure FROM croupier.archive_status")

    play(floor, floor.builder.open(HOLDEM), 2)
    assert floor.archive(await_mirror=no_mirror).failure == "no mirror"
    assert (status(), floor.check_whole()) == ([(None, "no mirror")], [])
    nats.kill()
    assert "Cannot ask NATS" in floor.archive().failure
    nats.start()
    assert len(floor.archive().files) == 1
    assert status() == [(True, "")]


def test_history_with_a_finding_stays(floor):
    def overpay(event):
        for posting in event.postings[:1] if event.HasField("hand_settled") else ():
            posting.amount_cents += 1
        return [event]

    table = floor.builder.open(HOLDEM)
    floor.builder.wallet_cheat = overpay
    play(floor, table, 2)
    assert "open finding" in floor.archive().failure
    assert floor.check_whole() == []


def test_a_row_that_changes_after_its_audit_is_not_signed(floor, monkeypatch):
    def audit_and_tamper(*arguments):
        audited = audit_cut(*arguments)
        floor.database.run(f"{TAMPER} UPDATE croupier.journal SET time_ms = 1 WHERE version = 9")
        return audited

    audit_cut = archiver.audit_cut
    play(floor, floor.builder.open(HOLDEM), 2)
    monkeypatch.setattr(archiver, "audit_cut", audit_and_tamper)
    outcome = floor.archive()
    assert (outcome.files, "was changed while" in outcome.failure) == ([], True)


def test_a_change_to_a_row_that_stayed_is_not_signed_again(floor):
    play(floor, table := floor.builder.open(HOLDEM), 2)
    floor.archive()
    play(floor, table, 2)
    floor.database.run(f"{TAMPER} DELETE FROM croupier.journal WHERE kind = 'cash_deposited'")
    assert floor.archive().failure
    assert floor.hands_in_database(HOLDEM) == {3, 4}


def test_a_database_that_is_not_migrated_is_named_as_the_cause(floor):
    floor.database.run("DELETE FROM croupier.migrations WHERE number > 4")
    # Release 0.1.0 has no role for the archiver.
    no_role = make_conninfo(floor.site.dsn, options="-c role=croupier_nobody")
    failure = floor.archive(dsn=no_role, owner_dsn=floor.database.dsn()).failure
    assert "Start the floor with this one first" in failure


def test_a_floor_does_not_start_with_an_age_that_its_archiver_cannot_read(tmp_path):
    said = croupier("up", data=tmp_path / "floor", status=2, CROUPIER_ARCHIVE_KEEP="30").stderr
    assert "CROUPIER_ARCHIVE_KEEP: '30' is not a length of time" in said
    assert not (tmp_path / "floor").exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [("ARCHIVE_COPY", "/mnt/copy"), ("ARCHIVE_COPY", "s3://"), ("CURRENCY", "eur")],
)
def test_a_bad_value_is_not_given_to_the_floor_to_remember(monkeypatch, name, value):
    monkeypatch.setenv(f"CROUPIER_{name}", value)
    with pytest.raises(UsageError, match=f"CROUPIER_{name}: "):
        given_variables()


def test_a_restore_takes_the_sound_files_that_survive(floor, tmp_path):
    async def restore():
        async with Journal.connect(floor.database.dsn(), 1, floor.site.archive) as journal:
            await carry_archive(journal, tmp_path / "restored")

    table = floor.builder.open(HOLDEM)
    for _ in range(2):
        play(floor, table, 2)
        floor.archive()
    sound, damaged = sorted(floor.site.archive.iterdir())
    content = bytearray(damaged.read_bytes())
    content[40] ^= 1
    damaged.unlink()
    damaged.write_bytes(content)
    asyncio.run(restore())
    [taken] = (tmp_path / "restored").iterdir()
    assert (taken.name, taken.read_bytes()) == (sound.name, sound.read_bytes())


def test_a_folder_without_the_earlier_files_is_refused(floor, tmp_path):
    play(floor, table := floor.builder.open(HOLDEM), 2)
    floor.archive()
    play(floor, table, 2)
    assert "is missing" in floor.archive(archive=tmp_path / "unmounted").failure


ADDING = archiver._Run._add_file, drafts.put_in_place, drafts.clear_up
REST = archive_until, moving.write_file, moving.add_file, catalogue.CatalogueRows.insert


@pytest.mark.parametrize(
    ("functions", "lines"),
    [
        pytest.param(ADDING, 25, id="adding"),
        pytest.param(ADDING + REST, 60, id="all", marks=pytest.mark.long),
    ],
)
def test_a_kill_at_every_step_loses_nothing(floor, functions, lines):
    steps = {function.__code__ for function in functions}
    table, killed_at = floor.builder.open(HOLDEM), set()
    # No run may remove a file that the catalogue has never listed.
    floor.site.archive.mkdir()
    (stranger := floor.site.archive / "00000009-000000000000.archive").touch()
    play(floor, table, 1)
    while line := _archive_until_killed(floor, steps, killed_at):
        killed_at.add(line)
        floor.check_whole()
        if not floor.hands_in_database(HOLDEM):
            play(floor, table, 1)

    files = floor.check_whole()
    assert len(killed_at) > lines
    assert len(files) > 2
    assert floor.hands_in_database(HOLDEM) == set()
    assert set(os.listdir(floor.site.archive)) == {stranger.name, *(file.name for file in files)}


def _archive_until_killed(floor, steps, passed):
    """Archives in a child, which is killed at the first line not yet passed. Gives that line."""
    reading, writing = os.pipe()

    def trace(frame, event, argument):
        line = f"{frame.f_code.co_name}:{frame.f_lineno}"
        if event == "line" and line not in passed:
            os.write(writing, line.encode())
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    if not (child := os.fork()):
        try:
            sys.settrace(lambda frame, *_: trace if frame.f_code in steps else None)
            os._exit(bool(floor.archive().failure))
        finally:
            os._exit(2)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        line = pipe.read()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (-signal.SIGKILL if line else 0)
    return line


def test_by_itself_it_archives_whole_days(monkeypatch):
    clock = SimpleNamespace(ms=100 * DAY_MS + 5)
    clock.sleep = lambda seconds: setattr(clock, "ms", clock.ms + int(seconds * 1000))
    monkeypatch.setattr(schedule, "time", clock)
    monkeypatch.setattr(schedule, "now_ms", lambda: clock.ms)
    assert sorted(set(islice(schedule.runs(30 * DAY_MS), 150))) == [70 * DAY_MS, 71 * DAY_MS]
