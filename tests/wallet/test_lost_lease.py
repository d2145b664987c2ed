"""A wallet that has lost the ledger unawares starts afresh, and trusts nothing of its successor."""

import psycopg
import pytest

from croupier.journal import CONTROL_LOG, LEDGER_LOG, Chain, Journal, Writer
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter


async def test_a_successors_entries_are_not_taken_for_a_damaged_journal(database):
    dsn = database.dsn("wallet")
    async with (
        Journal.connect(dsn) as journal,
        Writer.connect(dsn, database.keys) as first,
        Writer.connect(dsn, database.keys) as second,
    ):
        (ledger,) = await first.take([LEDGER_LOG], now_ms=1)
        await first.release(LEDGER_LOG)
        await second.take([LEDGER_LOG], now_ms=2)

        with pytest.raises(StaleBooks):
            await WalletWriter.begin(
                PostgresStore(journal, first, database.keys), ledger, Chain(CONTROL_LOG)
            )


async def test_saved_records_are_not_read_once_the_session_has_ended(database):
    dsn = database.dsn("wallet")
    async with Journal.connect(dsn) as journal:
        async with Writer.connect(dsn, database.keys) as writer:
            store = PostgresStore(journal, writer, database.keys)
            assert await store.records(["floor"]) == {}

        with pytest.raises(psycopg.OperationalError):
            await store.records(["floor"])
