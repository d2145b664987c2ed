"""python warehouse.py FILE [--follow]: copies the floor's feed into SQLite, each entry once."""

import asyncio
import json
import os
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from croupier.client.connection import Connection
from croupier.client.feed import Feed, Mark
from croupier.plain_json import as_json
from croupier.refusals import Refused

TABLE = """
    CREATE TABLE IF NOT EXISTS entries (
        log TEXT, position INTEGER, time_ms INTEGER, fact TEXT, entry TEXT,
        PRIMARY KEY (log, position)
    )
"""
# The cursor is read from the rows themselves, so a crash can neither lose an entry nor repeat one.
CURSOR = "SELECT log, max(position), time_ms FROM entries GROUP BY log"
STEP_BACK = 1_000


async def load(database: sqlite3.Connection, feed: Feed, *, follow: bool) -> None:
    database.execute(TABLE)
    while True:
        cursor = {log: Mark(at, time_ms) for log, at, time_ms in database.execute(CURSOR)}
        try:
            async for page in feed.read(cursor, follow=follow):
                rows = [
                    (each.log, each.position, each.time_ms, each.fact, json.dumps(as_json(each)))
                    for each in page.entries
                ]
                with database:
                    database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            return
        except Refused as refused:
            if refused.reason != "HISTORY_CHANGED":
                raise
            # A restore lost the end of this log. Go back until the floor has the last entry too.
            with database:
                database.execute(
                    "DELETE FROM entries WHERE log = :log AND position > "
                    "(SELECT max(position) FROM entries WHERE log = :log) - :step",
                    {"log": refused.metadata["log"], "step": STEP_BACK},
                )


async def main(file: str, *options: str) -> None:
    address, token = os.environ["CROUPIER_AUDITOR"], os.environ["CROUPIER_TOKEN"]
    ca = Path(os.environ["CROUPIER_TLS_CA"]) if "CROUPIER_TLS_CA" in os.environ else None
    async with Connection(address, token, ca=ca) as connection:
        with closing(sqlite3.connect(file)) as database:
            await load(database, Feed(connection), follow="--follow" in options)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main(*sys.argv[1:]))
