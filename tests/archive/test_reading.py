"""The journal's readers give the same answers after archiving, and notice a changed file."""

import random
from unittest.mock import patch

import psycopg
import pytest

from croupier.journal import (
    START,
    ArchiveError,
    BlockingJournal,
    Chain,
    Head,
    Journal,
    JournalError,
)
from croupier.journal.archive import checks, writing
from croupier.journal.archive.blocks import decode_block, encode_block
from croupier.journal.queries import COLUMNS
from croupier.services import SERVICES
from tests.support.archiving import archive_all, as_archiver

LOG, TABLES = "tables-0", ("a", "b", "c")


class History:
    """Three files, and then entries that are only in the database."""

    def __init__(self, database, folder, keys):
        self.database, self.folder, self.entries = database, folder, []
        self._chain, self._versions, self._random = Chain(LOG), {}, random.Random(1)
        self.files = []
        for tables in (TABLES, TABLES[:2], TABLES[:2]):
            self.add(45, tables)
            self.files.append(
                archive_all(
                    database.dsn(), folder, keys, {"index": b"rows"}, lambda e: e.position == 20
                )
            )
        self.add(20, TABLES[:1])

    def add(self, count, tables):
        with psycopg.connect(self.database.dsn()) as connection:
            for _ in range(count):
                table = self._random.choice(tables)
                version = self._versions[table] = self._versions.get(table, 0) + 1
                kind, body = self._random.choice(("bet", "sat_down")), self._random.randbytes(9)
                request = f"p/{self._chain.position + 1}"
                entry = self._chain.add(kind, body[0], body, b"", request, table, version)
                marks = ", ".join(["%s"] * len(entry))
                connection.execute(
                    f"INSERT INTO croupier.journal ({COLUMNS}) VALUES ({marks})", entry
                )
                self.entries.append(entry)


@pytest.fixture(scope="module")
def history(postgres, tmp_path_factory, keys):
    """Every test leaves it as it was."""
    with postgres.database() as database:
        with patch.object(writing, "BLOCK_ENTRIES", 10):
            history = History(database, tmp_path_factory.mktemp("history") / "archive", keys)
        yield history


@pytest.fixture
def files_put_back(history):
    contents = {path: path.read_bytes() for path in history.folder.iterdir()}
    yield
    for path, content in contents.items():
        path.write_bytes(content)


@pytest.fixture
async def journal(history):
    async with Journal.connect(history.database.dsn("dealer"), archive=history.folder) as journal:
        yield journal


@pytest.fixture
def connection(history):
    with psycopg.connect(history.database.dsn("auditor"), autocommit=True) as connection:
        yield connection


def test_only_openings_held_entries_and_the_last_head_stay(history):
    openings = [entry.position for entry in history.entries if entry.version == 1]
    rows = history.database.run("SELECT position FROM croupier.journal ORDER BY 1")
    assert [position for (position,) in rows] == sorted({*openings, 20, *range(135, 156)})


@pytest.mark.parametrize("limits", [(7,), pytest.param((1, 60, 2_000), marks=pytest.mark.long)])
async def test_a_log_and_its_streams_read_as_before(history, journal, connection, limits):
    blocking = BlockingJournal(connection, history.folder)
    assert await journal.read(LOG, 0, 2_000) == blocking.read(LOG, 0, 2_000) == history.entries
    for table in TABLES:
        own = [entry for entry in history.entries if entry.stream == table]
        assert await journal.stream(table, 0, 2_000) == blocking.stream(table, 0, 2_000) == own
    for limit in limits:
        for after in range(157):
            expected = history.entries[after : after + limit]
            assert await journal.read(LOG, after, limit) == expected
            assert blocking.read(LOG, after, limit) == expected
        for table in TABLES:
            own = [entry for entry in history.entries if entry.stream == table]
            for after in range(len(own) + 2):
                assert await journal.stream(table, after, limit) == own[after : after + limit]
                assert blocking.stream(table, after, limit) == own[after : after + limit]
    places = [(LOG, position) for position in range(160)]
    assert await journal.at(places) == blocking.at(places) == history.entries
    assert await journal.from_files(places) == history.entries[:135]
    assert await journal.files() == blocking.files() == history.files
    assert sorted(await journal.streams(LOG)) == list(TABLES)


@pytest.mark.parametrize("span", [1, 19, 45, 2_000])
async def test_a_tail_goes_through_the_files_and_on_into_the_database(history, journal, span):
    read, cursor, caught_up = [], START, False
    while not caught_up:
        entries, cursor, caught_up = (await journal.tail({LOG: cursor}, ["bet"], span))[LOG]
        read += entries
    assert read == [entry for entry in history.entries if entry.kind != "bet"]
    assert cursor == history.entries[-1].head
    with pytest.raises(JournalError, match="no longer holds"):
        await journal.tail({LOG: Head(30, bytes(32))})


async def test_a_request_finds_its_archived_entry(history, journal):
    requests = [*(entry.request for entry in history.entries), "p/new"]
    expected = {entry.request: entry for entry in history.entries if entry.kind != "bet"}
    assert await journal.requests(requests, [LOG]) == expected
    assert await journal.requests(requests, ["ledger"]) == {}


@pytest.mark.usefixtures("files_put_back")
async def test_a_missing_file_is_an_error_and_never_a_new_request(history, journal):
    sat_down = next(entry for entry in history.entries[50:] if entry.kind == "sat_down")
    (history.folder / history.files[1].name).unlink()
    with pytest.raises(ArchiveError, match=f"{history.files[1].name} is missing"):
        await journal.requests([sat_down.request], [LOG])
    assert await journal.read(LOG, 90) == history.entries[90:]
    async with Journal.connect(history.database.dsn("dealer")) as without_folder:
        with pytest.raises(ArchiveError, match="Set CROUPIER_ARCHIVE"):
            await without_folder.read(LOG, 0)


@pytest.mark.usefixtures("files_put_back")
def test_a_change_to_any_byte_of_a_file_is_found(history, connection):
    folder, listed = BlockingJournal(connection, history.folder).archive, history.files[0]
    checks.check_file(connection, folder, listed)
    path = history.folder / listed.name
    whole = path.read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for changed in (*flipped, whole[:-1], whole + b"\0", b""):
        path.write_bytes(changed)
        with pytest.raises(ArchiveError, match="has been changed"):
            checks.check_file(connection, folder, listed)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM croupier.archive_files WHERE number = 2",
        "UPDATE croupier.archive_files SET name = '../keys/x' WHERE number = 2",
        "UPDATE croupier.archive_files SET signed = overlay(signed PLACING 'x' FROM 20)",
        "DELETE FROM croupier.archive_ranges WHERE file = 1",
        "DELETE FROM croupier.archive_streams WHERE stream = 'c'",
        "DELETE FROM croupier.archive_requests WHERE position > 100",
        "UPDATE croupier.journal SET body = '' WHERE position = 20",
        "DELETE FROM croupier.journal WHERE position = 20",
    ],
)
def test_a_change_to_the_catalogue_or_to_a_row_that_stays_is_found(history, keys, change):
    def check_all():
        journal = BlockingJournal(connection, history.folder)
        checks.check_records(files := journal.files(), keys.checkpoint_public_keys())
        checks.check_kept(connection, files[-1])
        for listed in files:
            checks.check_file(connection, journal.archive, listed)

    with (
        psycopg.connect(history.database.dsn()) as connection,
        connection.transaction(force_rollback=True),
    ):
        check_all()
        connection.execute(f"ALTER TABLE croupier.journal DISABLE TRIGGER append_only; {change}")
        connection.execute("SET LOCAL ROLE croupier_auditor")
        with pytest.raises(ArchiveError):
            check_all()


def test_only_the_archiver_deletes_and_only_what_is_archived(history):
    database = history.database
    refused = [
        *((database.dsn(service), "DELETE FROM {} WHERE position = 20") for service in SERVICES),
        (database.dsn(), "DELETE FROM {} WHERE position = 20"),
        (as_archiver(database.dsn()), "DELETE FROM {} WHERE position = 135"),
        (as_archiver(database.dsn()), "DELETE FROM {} WHERE position = 140"),
        (as_archiver(database.dsn()), "UPDATE {} SET body = ''"),
        (as_archiver(database.dsn()), "TRUNCATE {}"),
    ]
    for dsn, statement in refused:
        with (
            psycopg.connect(dsn) as connection,
            pytest.raises(psycopg.errors.InsufficientPrivilege),
        ):
            connection.execute(statement.format("croupier.journal"))


def test_a_block_keeps_a_broken_chain_as_it_was():
    chain = Chain(LOG)
    first, second, _, fourth = (chain.add("bet", -at, b"x") for at in range(4))
    entries = [first, second._replace(body=b"changed"), fourth]
    assert decode_block(LOG, encode_block(START.hash, entries).SerializeToString()) == entries
