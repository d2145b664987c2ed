"""Backs up a wallet's tables, and restores them under a new wallet."""

from contextlib import AsyncExitStack
from functools import partial

import pytest
from psycopg import AsyncConnection

from croupier.client.reopening import Reopening
from croupier.client.reversals import Reversals
from croupier.journal import TABLE_LOGS, Journal
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.carry_over import carry_over
from tests.support.services import Services
from tests.wallet.harness import WalletHarness

TABLES = ("croupier.journal", "croupier.people", "croupier.wallet_books")
PASSWORD = "correct horse battery"


async def backup(harness):
    await harness.flush()
    copies = {}
    async with await AsyncConnection.connect(harness.services.database.dsn()) as connection:
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for table in TABLES:
            async with connection.cursor().copy(f"COPY {table} TO STDOUT") as rows:
                copies[table] = b"".join([bytes(row) async for row in rows])
    return copies


@pytest.fixture
async def restore(harness, postgres, nats, keys, tmp_path, monkeypatch):
    """Restores a backup into a new database, and gives the harness that runs on it."""
    harnesses = [harness]

    async def restore(copies, old=None):
        if harness.host:
            await harness.check_books()
        if harnesses[-1].host:
            await harnesses[-1].stop()
            harnesses[-1].host = None
        for module in ("carry_over", "lost_history"):
            monkeypatch.setattr(f"croupier_ops.backup.{module}.now_ms", harnesses[-1].now_ms)
        database = cleanup.enter_context(postgres.database())
        async with AsyncExitStack() as stack:

            async def connect(database):
                return await stack.enter_async_context(
                    await AsyncConnection.connect(database.dsn())
                )

            connection = await connect(database)
            for table, copy in copies.items():
                async with connection.cursor().copy(f"COPY {table} FROM STDIN") as rows:
                    await rows.write(copy)
            survivor = old and Journal.in_transaction(
                await connect(old.services.database), keys=keys
            )
            carried = await carry_over(connection, survivor, keys, checkpoint=1)
        services = Services(database, nats, keys, tmp_path)
        cleanup.push_async_callback(services.close)
        writer = await cleanup.enter_async_context(database.writer("dealer"))
        await writer.renew()
        new = WalletHarness(services, writer, await writer.take(TABLE_LOGS, now_ms()))
        new.ahead_ms, new.wrong_ms = harnesses[-1].ahead_ms, harnesses[-1].wrong_ms
        new.carried, new.reopening = carried, Reopening(new.connection)
        new.enter_paper = partial(new.reopening.enter_paper, cashier="")
        new.reversals = Reversals(new.connection)
        new._numbers = harness._numbers
        new.patch_clocks(monkeypatch)
        await new.start(demo=False)
        harnesses.append(new)
        return new

    async with AsyncExitStack() as cleanup:
        yield restore
        for each in harnesses[1:]:
            assert await each.ledger_findings() == []
        if len(harnesses) > 1 and harnesses[-1].host:
            await harnesses[-1].check_books()


async def listed(harness):
    items = (await harness.reopening.status()).items
    return [(item.cash.receipt_number, item.cash.amount_cents, item.entered) for item in items]


async def enter_all_and_reopen(harness, **confirmed):
    for number, _, entered in await listed(harness):
        if not entered:
            await harness.reopening.enter_listed(number)
    await harness.reopening.reopen(**confirmed)


async def sign_in_cashier(harness, username, password=PASSWORD):
    session = await harness.under("").identity.sign_in_staff(username, password)
    return harness.under(session.token)
