import asyncio

import psycopg
import pytest

from croupier.journal import (
    LOGS,
    START,
    Chain,
    Head,
    Journal,
    JournalError,
    SchemaError,
    Writer,
    leases,
    migrate,
)
from croupier.journal.schema import migrations
from tests.support.waiting import eventually

LOG = "tables-0"


@pytest.fixture
async def journal(database):
    async with Journal.connect(database.dsn("dealer")) as journal:
        yield journal


@pytest.fixture
async def held(database):
    """A writer and the chain of the log that it holds."""
    async with database.writer("dealer", "first:1") as first:
        await first.renew()
        (chain,) = await first.take([LOG], now_ms=1)
        yield first, chain


async def test_entries_come_back_as_written_and_chained(held, journal):
    first, chain = held
    added = [chain.add("bet", 2, b"body", b"private", "p/1", "t", version) for version in (1, 2)]
    await first.append(added)
    taken, *rest = await journal.read(LOG, 0)
    assert rest == added == await journal.stream("t", 0)
    assert taken.follows(START.hash) and added[0].follows(taken.hash)
    assert await journal.heads() == dict.fromkeys(LOGS, START) | {LOG: added[-1].head}


def test_the_hash_covers_every_column():
    entry = Chain(LOG).add("bet", 2, b"body", b"private", "p/1", "t", 7)
    for column, value in list(entry._asdict().items())[:-1]:
        assert not entry._replace(**{column: value * 2}).follows(START.hash)
    assert not entry._replace(body=b"bodyp", private=b"rivate").follows(START.hash)
    assert not entry.follows(b"\1" * 32)


async def test_a_stop_is_not_lost_while_a_reader_waits_for_a_connection(database):
    async with Journal.connect(database.dsn("dealer"), connections=1) as journal:
        for turns in range(8):
            async with journal.pool.connection():
                reading = asyncio.create_task(journal.rows("SELECT pg_sleep(1)"))
                await eventually(lambda: journal.pool.get_stats()["requests_waiting"])
            for _ in range(turns):
                await asyncio.sleep(0)
            reading.cancel()
            await asyncio.wait([reading])
            assert reading.cancelled()


async def test_a_tail_skips_kinds_and_still_moves_on(held, journal):
    first, chain = held
    added = [chain.add(kind, 2, b"") for kind in ("bet", "showdown", "bet", "bet")]
    await first.append(added)
    page = (await journal.tail({LOG: START}, skip=["bet", "log_taken"], span=4))[LOG]
    assert page == ([added[1]], added[2].head, False)
    page = (await journal.tail({LOG: page.cursor}, skip=["bet"], span=4))[LOG]
    assert page == ([], added[3].head, True)


@pytest.mark.parametrize("cursor", [Head(1, b"other"), Head(9, b"beyond")])
async def test_a_cursor_from_another_history_halts_its_reader(held, journal, cursor):
    with pytest.raises(JournalError, match="no longer holds"):
        await journal.tail({LOG: cursor})


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE croupier.journal SET body = ''",
        "DELETE FROM croupier.journal",
        "TRUNCATE croupier.journal",
    ],
)
async def test_not_even_a_superuser_changes_history_by_accident(held, database, change):
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="append-only"):
        database.run(f"SET session_replication_role = replica; {change}")


@pytest.mark.parametrize(
    ("service", "log"),
    [("dealer", "ledger"), ("wallet", LOG), ("auditor", "control"), ("dealer", "new")],
)
async def test_a_service_adds_only_to_its_own_logs(database, service, log):
    async with database.writer(service) as stranger:
        assert await stranger.take([log], now_ms=1) == []
    insert = f"INSERT INTO croupier.journal VALUES ({', '.join(['%s'] * 10)})"
    refused = pytest.raises(psycopg.errors.InsufficientPrivilege)
    with refused, psycopg.connect(database.dsn(service)) as connection:
        connection.execute(insert, Chain(log).add("bet", 1, b""))


async def test_a_log_has_one_writer_and_a_stale_one_is_fenced(held, database):
    first, stale = held
    async with database.writer("dealer", "second:2") as second:
        assert ("first:1", [LOG]) in [peer[1:] for peer in await second.renew()]
        assert await second.take([LOG], now_ms=2) == []
        await first.release(LOG)
        assert [chain.position for chain in await second.take([LOG], now_ms=2)] == [2]
    with pytest.raises(psycopg.errors.UniqueViolation):
        await first.append([stale.add("bet", 3, b"")])


async def test_a_writer_whose_lease_ran_out_loses_its_session(held, database, monkeypatch):
    frozen, chain = held
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0)
    async with database.writer("dealer") as second:
        await second.renew()
        await second.renew()
        await eventually(lambda: second.take([LOG], now_ms=2))
    with pytest.raises(psycopg.OperationalError):
        await frozen.append([chain.add("bet", 3, b"")])


async def test_migrations_run_once_however_many_start_together(postgres):
    with postgres.database(template="template0") as empty:
        await asyncio.gather(*(migrate(empty.dsn()) for _ in range(3)))
        numbers = [number for (number,) in empty.run("SELECT number FROM croupier.migrations")]
    assert numbers == sorted(migrations())


async def test_a_newer_database_is_refused(database):
    database.run("INSERT INTO croupier.migrations VALUES (999)")
    with pytest.raises(SchemaError, match="at migration 999"):
        await migrate(database.dsn())


async def test_a_transaction_reads_its_own_entries_before_they_are_committed(journal, database):
    entry = Chain("tables-0").add("log_taken", 1, b"")
    async with await psycopg.AsyncConnection.connect(database.dsn("dealer")) as connection:
        await Writer.in_transaction(connection, database.keys).append([entry])
        assert await Journal.in_transaction(connection).read("tables-0", 0) == [entry]
        assert await journal.read("tables-0", 0) == []


async def test_rows_come_back_even_with_no_columns(journal):
    assert await journal.rows("SELECT FROM generate_series(1, 2)") == [(), ()]
    assert await journal.rows("SELECT WHERE false") == await journal.rows("SET jit = off") == []
