"""A copier that a test steps by hand, on a floor of which only Postgres runs."""

import asyncio
import os
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from croupier.journal import Head
from croupier.journal.vouchers import vouch
from croupier_ops.backup.tables import load_tables
from croupier_ops.backup.take import floor_files
from croupier_ops.mirror import generation
from croupier_ops.mirror.copier import Copier
from croupier_ops.mirror.generation import Origin
from croupier_ops.mirror.layout import generations
from croupier_ops.mirror.source import read_mirror

_ADD_ENTRIES = """
    INSERT INTO croupier.journal
        (log, position, stream, version, kind, time_ms, request, body, private, hash, voucher)
    SELECT %(log)s, n, %(log)s, n, 'filler', 0, '', %(body)s, '',
        %(hash)s, CASE n WHEN %(last)s THEN %(voucher)s ELSE ''::bytea END
    FROM generate_series(%(first)s::bigint, %(last)s::bigint) AS n
"""
ADD_PERSON = """
    INSERT INTO croupier.people (id, name, secret_hash, birth_date, document, search_keys)
    VALUES (%s, %s, '', '', '', 'a:1 b')
"""
_ROWS = " UNION ALL ".join(
    f"SELECT '{table}', array(SELECT t::text FROM croupier.{table} t)"
    for table in ("journal", "people", "key_ids", "set_aside")
)


class MirrorHarness:
    def __init__(self, floor, dsn, mirror, key, empty_dsn=None):
        """`restored` loads into the migrated database at `empty_dsn`, and leaves it empty."""
        self.empty_dsn, self._connection = empty_dsn, psycopg.connect(dsn, autocommit=True)
        self.floor, self.dsn, self.mirror, self.key = floor, dsn, mirror, key
        self.copier = self.new_copier()
        self.ends = Counter()

    def new_copier(self):
        return Copier(Origin(self.floor.path, self.dsn), self.mirror)

    async def restart(self):
        await self.copier.close()
        self.copier = self.new_copier()

    async def copy(self):
        """Copies all that there is. Gives a moment at which the mirror held just that."""
        await self.copier.catch_up()
        assert not self.copier.status.trouble
        while generation.now_ms() <= self.copier.status.copied_ms:
            await asyncio.sleep(0)
        return self.copier.status.copied_ms

    def run(self, statement, values=None):
        self._connection.execute(statement, values)

    def add_entries(self, count=1, log="ledger", size=20):
        first, head = self.ends[log] + 1, Head(self.ends[log] + count, os.urandom(32))
        self.ends[log] = head.position
        self._insert(log, first, head, size, vouch(self.floor.keys, log, head))

    def forge(self, position):
        self._insert("ledger", position, Head(position, os.urandom(32)), 20, b"")

    def _insert(self, log, first, head, size, voucher):
        span = {"log": log, "first": first, "last": head.position, "hash": head.hash}
        self.run(_ADD_ENTRIES, {**span, "body": os.urandom(size), "voucher": voucher})

    def add_person(self, name):
        self.run(ADD_PERSON, (name, name))

    def generations(self):
        return [each.path for each in generations(self.mirror)]

    def changes(self):
        return sorted(self.generations()[-1].glob("changes-*"))

    def state(self):
        """What a restore of the floor as it is now should give."""
        return _state(self._connection.execute(_ROWS), self.floor.path)

    def read(self, moment_ms=0):
        return read_mirror(self.mirror, moment_ms, self.key)

    async def restored(self, moment_ms=0):
        """The rows and files that the mirror gives a restore."""
        with self.read(moment_ms) as (backup, _), TemporaryDirectory() as folder:
            backup.unpack_files(Path(folder))
            async with (
                await psycopg.AsyncConnection.connect(self.empty_dsn) as connection,
                connection.transaction(force_rollback=True),
            ):
                await load_tables(connection, backup)
                found = await (await connection.execute(_ROWS)).fetchall()
            return _state(found, Path(folder))

    async def close(self):
        self.copier.wait_for_job(60)
        await self.copier.close()
        self._connection.close()


def _state(rows, folder):
    files = [*floor_files(folder), *folder.glob("checkpoints/*")]
    state = {str(file.relative_to(folder)): file.read_bytes() for file in files}
    return state | {table: sorted(texts) for table, texts in rows}
