"""Runs the auditor's queries, which are written for Postgres, on SQLite.

They keep to the SQL that both have, but for the few forms that `_REWRITES` lists. An array is JSON
text here, and a number too large for 64 bits is decimal text.
"""

import json
import re
import sqlite3
from bisect import bisect_right
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, NamedTuple, Self, cast

from croupier.journal import Entry, Journal, queries
from croupier.journal.reader import ConnectionSource

Row = tuple[Any, ...]

_PARAMETER = r"(\?|:\w+)"


def _unnested(found: re.Match[str]) -> str:
    first, *others = arrays = found[1].split(", ")
    columns = ", ".join(f"a{number}.value" for number in range(len(arrays)))
    joins = (f"JOIN json_each({array}) AS a{n} USING (key)" for n, array in enumerate(others, 1))
    return f"SELECT {columns} FROM json_each({first}) AS a0 {' '.join(joins)}"


_REWRITES: Sequence[tuple[str, str | Callable[[re.Match[str]], str]]] = (
    (r"\bcroupier\.", ""),
    (r"::\w+(\[\])?", ""),
    (r"%\((\w+)\)s", r":\1"),
    (r"%s", "?"),
    (rf"= ANY\({_PARAMETER}\)", r"IN (SELECT value FROM json_each(\1))"),
    (rf"<> ALL\({_PARAMETER}\)", r"NOT IN (SELECT value FROM json_each(\1))"),
    (
        rf"(\w+) @> {_PARAMETER}",
        r"NOT EXISTS (SELECT value FROM json_each(\2) EXCEPT SELECT value FROM json_each(\1))",
    ),
    (r"SELECT \* FROM unnest\(([^()]+)\)", _unnested),
    (rf"\bposition\({_PARAMETER} IN (\w+)\)", r"instr(\2, \1)"),
    (r"\bstrpos\(", "instr("),
    (r"\bcardinality\(", "json_array_length("),
    (r"\bbool_or\(", "max("),
    # Passes the parameter's name, since its value would be copied and parsed for every row.
    (r"\bwidth_bucket\((\w+), :(\w+)\)", r"width_bucket(\1, '\2')"),
    # This one fills only the table's first columns.
    (r"INTO audit_drawers VALUES", "INTO audit_drawers (number, cashier_id, opened_ms) VALUES"),
)

sqlite3.register_converter("BOOLEAN", lambda text: text != b"0")
sqlite3.register_converter("LIST", json.loads)


class _Found(NamedTuple):
    """The part of a psycopg cursor that readers use."""

    rows: list[Row]
    rownumber: int = 0

    async def fetchall(self) -> list[Row]:
        return self.rows


class _ExactSum:
    """SQLite's own sum fails past 64 bits, which a pay table's variance can reach."""

    total = 0

    def step(self, number: int | str) -> None:
        self.total += int(number)

    def finalize(self) -> Any:
        return _stored(self.total)


class SqliteDatabase:
    """One SQLite file. It is also its own pool and connection, as far as a `Journal` needs."""

    def __init__(self, uri: str) -> None:
        self._params: Any = None
        self.raw = raw = sqlite3.connect(uri, uri=True, detect_types=sqlite3.PARSE_DECLTYPES)
        raw.create_aggregate("sum", 1, cast(Any, _ExactSum))
        raw.create_function("plus", 2, lambda one, other: _stored(int(one) + int(other)))
        raw.create_function("width_bucket", 2, lambda x, name: bisect_right(self._params[name], x))
        # Unlike SQLite's min and max, these pass over a NULL.
        raw.create_function("least", -1, lambda *some: min(_known(some), default=None))
        raw.create_function("greatest", -1, lambda *some: max(_known(some), default=None))

    def close(self) -> None:
        self.raw.close()

    def write(self, statement: str, rows: Iterable[Row]) -> None:
        self.raw.executemany(_in_sqlite(statement), (list(map(_stored, row)) for row in rows))

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Self]:
        yield self

    async def execute(self, query: str, params: Any, **options: object) -> _Found:
        self._params = params
        given = (
            {name: _stored(value) for name, value in params.items()}
            if isinstance(params, Mapping)
            else list(map(_stored, params))
        )
        return _Found(self.raw.execute(_in_sqlite(query), given).fetchall())


class SqliteJournal(Journal):
    """It has every entry itself, so it never looks in an archive."""

    def __init__(self, database: SqliteDatabase) -> None:
        super().__init__(cast(ConnectionSource, database))

    async def read(self, log: str, after: int, limit: int = 2_000) -> list[Entry]:
        return await self.entries(queries.OF_LOG, (log, after, limit))

    async def stream(self, stream: str, after: int, limit: int = 2_000) -> list[Entry]:
        return await self.entries(queries.OF_STREAM, (stream, after, limit))


@lru_cache(256)
def _in_sqlite(query: str) -> str:
    for pattern, replacement in _REWRITES:
        query = re.sub(pattern, replacement, query)
    return query


def _stored(value: object) -> Any:
    if isinstance(value, list | tuple):
        return json.dumps(value)
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _known(values: Iterable[int | None]) -> list[int]:
    return [value for value in values if value is not None]
