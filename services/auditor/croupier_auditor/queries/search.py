"""Finding finished hands in the index."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Any, LiteralString

from croupier.durations import MINUTE_MS
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.v1.auditor_pb2 import FindHandsRequest
from croupier_auditor.index.batch import HandRow
from croupier_auditor.queries.history import LATEST, POLL_S

DEFAULT_PAGE, MAX_PAGE = 50, 1_000

# Machines' clocks may differ by this much without a hand counting as dated in the future.
_SKEW_MS = 5 * MINUTE_MS
_PAGE_TOKEN = re.compile(r"(\d{1,18})\.(\d{1,18})\.(\d{1,18})", re.ASCII)
_PLAYED = "player_ids @> ARRAY[%(player_id)s]::text[]"
_OF_PLAYER = f"""
    SELECT * FROM croupier.audit_hands
    WHERE {_PLAYED} AND number > %(known)s AND number <= %(newest)s AND ended_ms < %(until_ms)s
        AND (ended_ms, number) > (%(ended_ms)s, %(number)s)
    ORDER BY ended_ms, number LIMIT {MAX_PAGE}
"""


def page_size(asked: int) -> int:
    if asked > MAX_PAGE:
        raise Refused(CallReason.BAD_FIELD, f"page_size is at most {MAX_PAGE}")
    return asked or DEFAULT_PAGE


async def find_hands(
    journal: Journal, request: FindHandsRequest, now_ms: int
) -> tuple[list[HandRow], str]:
    """A page of matching hands, the latest first, and the token of the next page.

    Hands that a fast clock dated in the future come last, or they would hide the latest for long.
    """
    size = page_size(request.page_size)
    conditions: dict[str, LiteralString] = {
        "table_id": "table_id = %(table_id)s",
        "player_id": _PLAYED,
        "from_ms": "ended_ms >= %(from_ms)s",
        "until_ms": "ended_ms < %(until_ms)s",
        "min_size_cents": "size_cents >= %(min_size_cents)s",
    }
    given = {name: value for name in conditions if (value := getattr(request, name))}
    where = " AND ".join(
        [
            "(ended_ms, number) < (%(ms)s, %(number)s) AND ended_ms >= %(least_ms)s",
            *(conditions[n] for n in given),
        ]
    )
    query = (
        f"SELECT * FROM croupier.audit_hands WHERE {where}"
        " ORDER BY ended_ms DESC, number DESC LIMIT %(limit)s"
    )
    ms, number, future_ms = _place(request.page_token, now_ms + _SKEW_MS)
    spans = [(ms, number, -LATEST), (LATEST, 0, future_ms)]
    rows: list[tuple[Any, ...]] = []
    async with journal.pool.connection() as connection:
        for span in spans if (ms, number) <= (future_ms, 0) else [(ms, number, future_ms)]:
            params = given | dict(zip(("ms", "number", "least_ms"), span, strict=True))
            params["limit"] = size + 1 - len(rows)
            # Which index is best depends on the values, so the plan is not kept.
            found = await connection.execute(query, params, binary=True, prepare=False)
            rows += await found.fetchall()
    hands = [HandRow._make(row[1:]) for row in rows[:size]]
    if len(rows) <= size:
        return hands, ""
    return hands, f"{hands[-1].ended_ms}.{rows[size - 1][0]}.{future_ms}"


async def hands_of(
    journal: Journal, player_id: str, from_ms: int, until_ms: int, *, follow: bool
) -> AsyncIterator[HandRow]:
    """A player's hands in the order of their ending, and with `follow` each new one after."""
    known = 0
    while True:
        [(newest,)] = await journal.rows(
            "SELECT coalesce(max(number), 0) FROM croupier.audit_hands"
        )
        span = {"player_id": player_id, "known": known, "newest": newest, "until_ms": until_ms}
        after = {"ended_ms": from_ms, "number": 0}
        while newest > known and (rows := await journal.rows(_OF_PLAYER, span | after)):
            for number, *columns in rows:
                yield (hand := HandRow._make(columns))
                after = {"ended_ms": hand.ended_ms, "number": number}
        if not follow:
            return
        known = newest
        await asyncio.sleep(POLL_S)


def _place(page_token: str, future_ms: int) -> tuple[int, int, int]:
    """The time and number of the last hand that was given, and where this search's future began."""
    if not page_token:
        return future_ms, 0, future_ms
    if not (token := _PAGE_TOKEN.fullmatch(page_token)):
        raise Refused(CallReason.BAD_FIELD, "page_token is not one that FindHands gave")
    return int(token[1]), int(token[2]), int(token[3])
