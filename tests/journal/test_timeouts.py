import asyncio

import psycopg
import pytest

from croupier.journal import TABLE_LOGS, timeouts


async def test_a_writer_gives_up_on_a_commit_that_gets_no_answer(database, monkeypatch):
    async with database.writer("dealer") as writer:
        await writer.renew()
        [chain] = await writer.take(TABLE_LOGS[:1], 0)
        monkeypatch.setattr(timeouts, "SILENCE_SECONDS", 0.1)
        with psycopg.connect(database.dsn()) as blocker:
            blocker.execute("LOCK croupier.journal")
            with pytest.raises(psycopg.OperationalError):
                await asyncio.wait_for(writer.append([chain.add("bet", 0, b"")]), 60)
