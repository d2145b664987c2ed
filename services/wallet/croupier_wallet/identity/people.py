"""Names, card numbers and the hashes of PINs and passwords, which stay out of the journal."""

import asyncio
import json
import secrets
from typing import NamedTuple

from croupier.card_numbers import plain_card_number
from croupier.durations import MINUTE_MS
from croupier.journal import Connection, Journal
from croupier.names import plain_words
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_wallet.books.personal_data import (
    Erasure,
    NewCard,
    NewDetails,
    NewNickname,
    NewPerson,
    NewSecret,
    PersonalDataChange,
)
from croupier_wallet.identity import search_keys
from croupier_wallet.identity.details import nickname_key

MAX_TRIES = 5
LOCK_OUT_MS = 15 * MINUTE_MS
# How far beyond its usual length a lock-out may end and still bind. Tries reach the database out of
# order, and two wallets' clocks differ a little.
CLOCK_SLACK_MS = MINUTE_MS

_CARD_DIGITS = 12
_NAMES_AT_ONCE = 250

# A try is counted before it is checked, so that tries made all at once gain nothing. A lock-out
# that ends too far ahead was timed by a clock that has since been set back, and does not bind.
_COUNT_TRY = """
    UPDATE croupier.people SET
        failed_tries = mod(failed_tries + 1, %(most)s),
        locked_until_ms = CASE WHEN failed_tries + 1 = %(most)s THEN %(until)s ELSE 0 END
    WHERE id = %(id)s AND (locked_until_ms <= %(now)s OR locked_until_ms > %(until)s + %(slack)s)
    RETURNING secret_hash, secret_tag, locked_until_ms > 0
"""

_COLUMNS = "id, coalesce(card_number, ''), name, birth_date, document, coalesce(nickname, '')"
_DETAILS = f"SELECT {_COLUMNS} FROM croupier.people"

# The inner query is materialized so that Postgres uses the index of keys. It would otherwise be
# tempted to walk the index of names, which reads every row when few match.
_SEARCH = f"""
    WITH found AS MATERIALIZED (
        SELECT id, search_name, CASE
            WHEN search_keys @@ %(exact)s::tsquery THEN 0
            WHEN search_keys @@ %(words)s::tsquery THEN 1
            WHEN search_keys @@ %(beginnings)s::tsquery THEN 2
            ELSE 3 END AS distance
        FROM croupier.people WHERE card_number IS NOT NULL AND search_keys @@ %(any)s::tsquery
    ), page AS (
        SELECT * FROM found ORDER BY distance, search_name, id LIMIT %(limit)s OFFSET %(skip)s
    )
    SELECT {_COLUMNS}, distance FROM page JOIN croupier.people USING (id)
    ORDER BY distance, page.search_name, id
"""

_WITHOUT_KEYS = """
    SELECT id, xmin::text, name, birth_date, document, coalesce(nickname, '')
    FROM croupier.people WHERE search_keys IS NULL LIMIT %s
"""
# It skips a row that has changed since it was read, which is then read again. A nickname has no key
# only where a migration gave it to a demo player. If two of those clash, the first gets the key.
_FILL_KEYS = """
    WITH new AS (
        SELECT *, row_number() OVER (PARTITION BY nickname ORDER BY id) = 1 AS is_first
        FROM json_to_recordset(%s::json)
            AS new (id text, version text, words text, nickname text, keys text[])
    )
    UPDATE croupier.people SET
        search_name = new.words,
        search_keys = array_to_tsvector(new.keys),
        nickname_key = coalesce(nickname_key, CASE WHEN is_first AND NOT EXISTS (
            SELECT FROM croupier.people WHERE nickname_key = new.nickname
        ) THEN new.nickname END)
    FROM new WHERE people.id = new.id AND people.xmin::text = new.version
"""

# A nickname that is taken changes nothing, since an error would fail the ledger's whole commit.
_SET_NICKNAME = """
    UPDATE croupier.people SET
        nickname = nullif(%(nickname)s, ''), nickname_key = nullif(%(key)s, ''), search_keys = NULL
    WHERE id = %(id)s
        AND NOT EXISTS (SELECT FROM croupier.people WHERE nickname_key = %(key)s AND id <> %(id)s)
"""


class Try(NamedTuple):
    secret_hash: str
    secret_tag: bytes
    is_last: bool


async def apply_change(connection: Connection, personal_change: PersonalDataChange) -> None:
    match personal_change:
        case NewPerson(nickname=nickname):
            await connection.execute(
                "INSERT INTO croupier.people"
                " (id, name, secret_hash, card_number, birth_date, document)"
                " VALUES (%s, %s, %s, %s, %s, %s)",
                personal_change[:-1],
            )
            if nickname:
                await apply_change(connection, NewNickname(personal_change.id, nickname))
        case NewDetails():
            await connection.execute(
                "UPDATE croupier.people SET name = %(name)s, birth_date = %(birth_date)s,"
                " document = %(document)s, search_keys = NULL WHERE id = %(id)s",
                personal_change._asdict(),
            )
        case NewCard():
            await connection.execute(
                "UPDATE croupier.people SET card_number = %(card_number)s WHERE id = %(id)s",
                personal_change._asdict(),
            )
        case NewNickname(nickname=nickname):
            values = personal_change._asdict() | {"key": nickname_key(nickname)}
            await connection.execute(_SET_NICKNAME, values)
        case NewSecret():
            await connection.execute(
                "UPDATE croupier.people SET secret_hash = %s, failed_tries = 0, locked_until_ms = 0"
                " WHERE id = %s",
                (personal_change.secret_hash, personal_change.id),
            )
        case Erasure():
            await connection.execute("DELETE FROM croupier.people WHERE id = %s", personal_change)


class People:
    def __init__(self, journal: Journal) -> None:
        self._rows = journal.rows
        self._filling = asyncio.Lock()

    async def details(self, person_id: str) -> PlayerDetails | None:
        return _first(await self._rows(f"{_DETAILS} WHERE id = %s", (person_id,)))

    async def holder_of(self, card_number: str) -> PlayerDetails | None:
        card = plain_card_number(card_number)
        return _first(await self._rows(f"{_DETAILS} WHERE card_number = %s", (card,)))

    async def details_of(self, ids: list[str]) -> dict[str, PlayerDetails]:
        rows = await self._rows(f"{_DETAILS} WHERE id = ANY(%s) AND id NOT LIKE 'staff:%%'", (ids,))
        return {row[0]: _details(row) for row in rows}

    async def born_on(self, dates: list[str]) -> list[PlayerDetails]:
        rows = await self._rows(f"{_DETAILS} WHERE birth_date = ANY(%s) ORDER BY name", (dates,))
        return list(map(_details, rows))

    async def players(self, limit: int, skip: int) -> list[PlayerDetails]:
        await self.fill_search_keys()
        query = f"{_DETAILS} WHERE card_number IS NOT NULL ORDER BY search_name, id"
        return list(map(_details, await self._rows(f"{query} LIMIT %s OFFSET %s", (limit, skip))))

    async def search(self, text: str, limit: int, skip: int) -> tuple[list[PlayerDetails], int]:
        """The matches, closest first, and how many of them are exact."""
        queries = search_keys.queries_for(text)
        if not any(queries):
            return [], 0
        await self.fill_search_keys()
        either = " | ".join(f"({each})" for each in queries if each)
        values = {name: each or None for name, each in queries._asdict().items()}
        rows = await self._rows(_SEARCH, values | {"any": either, "limit": limit, "skip": skip})
        return [_details(row[:-1]) for row in rows], sum(row[-1] == 0 for row in rows)

    async def nickname_holder(self, nickname: str) -> str:
        await self.fill_search_keys()
        query = "SELECT id FROM croupier.people WHERE nickname_key = %s"
        rows = await self._rows(query, (nickname_key(nickname),))
        return str(rows[0][0]) if rows else ""

    async def locked(self, ids: list[str], now_ms: int) -> dict[str, int]:
        """When the lock-outs of these people end, for those who have one."""
        query = (
            "SELECT id, locked_until_ms FROM croupier.people"
            " WHERE id = ANY(%s) AND locked_until_ms > %s AND locked_until_ms <= %s"
        )
        return dict(await self._rows(query, (ids, now_ms, now_ms + LOCK_OUT_MS + CLOCK_SLACK_MS)))

    async def unused_card_number(self) -> str:
        least = 10 ** (_CARD_DIGITS - 1)
        while await self.holder_of(number := str(least + secrets.randbelow(9 * least))):
            pass
        return number

    async def names(self, ids: list[str]) -> dict[str, str]:
        query = "SELECT id, name FROM croupier.people WHERE id = ANY(%s)"
        return dict(await self._rows(query, (ids,)))

    async def count_try(self, person_id: str, now_ms: int) -> Try | None:
        """Counts a try at a secret, and returns the hash to check. None while locked out."""
        values = {"id": person_id, "now": now_ms, "until": now_ms + LOCK_OUT_MS, "most": MAX_TRIES}
        rows = await self._rows(_COUNT_TRY, values | {"slack": CLOCK_SLACK_MS})
        return Try._make(rows[0]) if rows else None

    async def clear_tries(self, person_id: str) -> None:
        await self._rows(
            "UPDATE croupier.people SET failed_tries = 0, locked_until_ms = 0 WHERE id = %s",
            (person_id,),
        )

    async def still_has(self, person_id: str, secret_hash: str) -> bool:
        query = "SELECT 1 FROM croupier.people WHERE id = %s AND secret_hash = %s"
        return bool(await self._rows(query, (person_id, secret_hash)))

    async def fill_search_keys(self) -> None:
        """Works out the search keys of the people who are new or changed since the last search."""
        async with self._filling:
            while rows := await self._rows(_WITHOUT_KEYS, (_NAMES_AT_ONCE,)):
                filled = [
                    {
                        "id": person_id,
                        "version": version,
                        "words": " ".join(plain_words(name)),
                        "nickname": nickname_key(nickname) or None,
                        "keys": search_keys.keys_of(name, born, document, nickname),
                    }
                    for person_id, version, name, born, document, nickname in rows
                ]
                await self._rows(_FILL_KEYS, (json.dumps(filled),))


def _details(row: tuple[str, ...]) -> PlayerDetails:
    player_id, card_number, name, birth_date, document, nickname = row
    return PlayerDetails(
        player_id=player_id,
        card_number=card_number,
        name=name,
        birth_date=birth_date,
        document=document,
        nickname=nickname,
    )


def _first(rows: list[tuple[str, ...]]) -> PlayerDetails | None:
    return _details(rows[0]) if rows else None
