"""Finding finished hands in the index, both in the database and in archive files."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import LiteralString

from croupier.durations import MINUTE_MS
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.tournament_ids import SEPARATOR
from croupier.v1.auditor_pb2 import FindHandsRequest
from croupier_auditor.index.batch import HAND_COLUMNS, HandRow
from croupier_auditor.index.places import log_of
from croupier_auditor.queries.archived_index import ArchivedIndex, HandFilter
from croupier_auditor.queries.history import LATEST, POLL_S

DEFAULT_PAGE, MAX_PAGE = 50, 1_000

# Machines' clocks may differ by this much without a hand counting as dated in the future.
_SKEW_MS = 5 * MINUTE_MS
_PAGE_TOKEN = re.compile(r"(\d{1,18})\.(\d{1,18})\.(\d{1,18})", re.ASCII)
_MATCHING = "(ended_ms, place) >= (%(ms)s, %(place)s) AND (ended_ms, place) < (%(end_ms)s, %(end)s)"
_CONDITIONS: dict[str, LiteralString] = {
    "table_id": "table_id = %(table_id)s",
    "player_ids": "player_ids @> %(player_ids)s::text[]",
    "min_size_cents": "size_cents >= %(min_size_cents)s",
    "cash_only": f"strpos(table_id, '{SEPARATOR}') = 0",
    "known": "number > %(known)s",
    "newest": "number <= %(newest)s",
}


def page_size(asked: int) -> int:
    if asked > MAX_PAGE:
        raise Refused(CallReason.BAD_FIELD, f"page_size is at most {MAX_PAGE}")
    return asked or DEFAULT_PAGE


async def find_hands(
    journal: Journal, archived: ArchivedIndex, request: FindHandsRequest, now_ms: int
) -> tuple[list[HandRow], str]:
    """A page of matching hands, the latest first, and the token of the next page.

    Hands that a fast clock dated in the future come last, or they would hide the latest for long.
    """
    size = page_size(request.page_size)
    ms, place, future_ms = _place(request.page_token, now_ms + _SKEW_MS)
    start, end = (request.from_ms or -LATEST, 0), (request.until_ms or LATEST, 0)
    last, future = (ms, place), (future_ms, 0)
    player_ids = [each for each in (request.player_id, *request.with_player_ids) if each]
    asked = request.table_id, player_ids, request.min_size_cents or None
    rows: list[HandRow] = []
    for least, below in [(start, last), (future, end)] if last <= future else [(future, last)]:
        wanted, limit = HandFilter(max(least, start), min(below, end), *asked), size + 1 - len(rows)
        found = await _stored_hands(journal, wanted, limit, "DESC")
        rows += await archived.add_hands(found, wanted, limit, latest_first=True)
    if len(rows) <= size:
        return rows, ""
    return rows[:size], f"{rows[size - 1].ended_ms}.{rows[size - 1].place}.{future_ms}"


async def hands_of(
    journal: Journal,
    archived: ArchivedIndex,
    player_id: str,
    span_ms: tuple[int, int],
    *,
    follow: bool,
) -> AsyncIterator[HandRow]:
    """A player's hands in the order of their ending, and with `follow` each new one after."""
    known = known_files = 0
    # The last place given in each log. A new file has hands that the database gave before.
    given: dict[str, int] = {}
    while True:
        [(newest,)] = await journal.rows(
            "SELECT coalesce(max(number), 0) FROM croupier.audit_hands"
        )
        files, before = len(await archived.files()), dict(given)
        wanted = HandFilter((span_ms[0], 0), (span_ms[1], 0), player_ids=[player_id])
        while newest > known or files > known_files:
            found = await _stored_hands(journal, wanted, MAX_PAGE, "", known=known, newest=newest)
            hands = await archived.add_hands(
                found, wanted, MAX_PAGE, latest_first=False, skip_files=known_files
            )
            for hand in hands:
                if hand.place > before.get(log := log_of(hand.place), 0):
                    given[log] = max(hand.place, given.get(log, 0))
                    yield hand
            if len(hands) < MAX_PAGE:
                break
            wanted = wanted._replace(least=(hands[-1].ended_ms, hands[-1].place + 1))
        if not follow:
            return
        known, known_files = max(known, newest), files
        await asyncio.sleep(POLL_S)


async def _stored_hands(
    journal: Journal, wanted: HandFilter, limit: int, direction: LiteralString, **numbers: int
) -> list[HandRow]:
    asked = wanted._asdict() | {"cash_only": wanted.cash_only}
    given = {name: value for name, value in asked.items() if value} | numbers
    where = " AND ".join([_MATCHING, *(_CONDITIONS[name] for name in _CONDITIONS if name in given)])
    query = (
        f"SELECT {HAND_COLUMNS} FROM croupier.audit_hands WHERE {where}"
        f" ORDER BY ended_ms {direction}, place {direction} LIMIT %(limit)s"
    )
    names = "ms", "place", "end_ms", "end", "limit"
    params = given | dict(zip(names, (*wanted.least, *wanted.below, limit), strict=True))
    async with journal.pool.connection() as connection:
        # Which index is best depends on the values, so the plan is not kept.
        found = await connection.execute(query, params, binary=True, prepare=False)
        return list(map(HandRow._make, await found.fetchall()))


def _place(page_token: str, future_ms: int) -> tuple[int, int, int]:
    """The time and place of the last hand that was given, and where this search's future began."""
    if not page_token:
        return future_ms, 0, future_ms
    if not (token := _PAGE_TOKEN.fullmatch(page_token)):
        raise Refused(CallReason.BAD_FIELD, "page_token is not one that FindHands gave")
    return int(token[1]), int(token[2]), int(token[3])
