"""Names, card numbers and the hashes of PINs and passwords, which stay out of the journal."""

import re
from typing import NamedTuple

from croupier.durations import MINUTE_MS
from croupier.journal import Connection, Journal
from croupier.names import plain_words
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_wallet.books.personal_data import Erasure, NewPerson, NewSecret, PersonalDataChange

MAX_TRIES = 5
LOCK_OUT_MS = 15 * MINUTE_MS
# How far beyond its usual length a lock-out may end and still bind. Tries reach the database out of
# order, and two wallets' clocks differ a little.
CLOCK_SLACK_MS = MINUTE_MS

_NAMES_AT_ONCE = 1_000

# A try is counted before it is checked, so that tries made all at once gain nothing. A lock-out
# that ends too far ahead was timed by a clock that has since been set back, and does not bind.
_COUNT_TRY = """
    UPDATE croupier.people SET
        failed_tries = mod(failed_tries + 1, %(most)s),
        locked_until_ms = CASE WHEN failed_tries + 1 = %(most)s THEN %(until)s ELSE 0 END
    WHERE id = %(id)s AND (locked_until_ms <= %(now)s OR locked_until_ms > %(until)s + %(slack)s)
    RETURNING secret_hash, locked_until_ms > 0
"""

_DETAILS = "SELECT id, coalesce(card_number, ''), name, birth_date, document FROM croupier.people"


class Try(NamedTuple):
    secret_hash: str
    is_last: bool


def plain_card_number(text: str) -> str:
    return re.sub(r"[\s-]", "", text)


async def apply_change(connection: Connection, personal_change: PersonalDataChange) -> None:
    match personal_change:
        case NewPerson():
            await connection.execute(
                "INSERT INTO croupier.people"
                " (id, name, secret_hash, card_number, birth_date, document, search_name)"
                " VALUES (%s, %s, %s, %s, %s, %s, %s)",
                (*personal_change, _search_name(personal_change.name)),
            )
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

    async def details(self, person_id: str) -> PlayerDetails | None:
        return _first(await self._rows(f"{_DETAILS} WHERE id = %s", (person_id,)))

    async def holder_of(self, card_number: str) -> PlayerDetails | None:
        card = plain_card_number(card_number)
        return _first(await self._rows(f"{_DETAILS} WHERE card_number = %s", (card,)))

    async def named(self, words: list[str], limit: int) -> list[PlayerDetails]:
        await self._fill_search_names()
        rows = await self._rows(
            f"{_DETAILS} WHERE card_number IS NOT NULL AND search_name LIKE ALL(%s)"
            " ORDER BY search_name, id LIMIT %s",
            ([f"%{word}%" for word in words], limit),
        )
        return list(map(_details, rows))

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

    async def _fill_search_names(self) -> None:
        """Fills in the search names that a migration has cleared."""
        lacking = "SELECT id, name FROM croupier.people WHERE search_name IS NULL LIMIT %s"
        while names := dict(await self._rows(lacking, (_NAMES_AT_ONCE,))):
            await self._rows(
                "UPDATE croupier.people SET search_name = new.words"
                " FROM unnest(%s::text[], %s::text[]) AS new (id, words) WHERE people.id = new.id",
                (list(names), list(map(_search_name, names.values()))),
            )


def _search_name(name: str) -> str:
    return " ".join(plain_words(name))


def _details(row: tuple[str, ...]) -> PlayerDetails:
    player_id, card_number, name, birth_date, document = row
    return PlayerDetails(
        player_id=player_id,
        card_number=card_number,
        name=name,
        birth_date=birth_date,
        document=document,
    )


def _first(rows: list[tuple[str, ...]]) -> PlayerDetails | None:
    return _details(rows[0]) if rows else None
