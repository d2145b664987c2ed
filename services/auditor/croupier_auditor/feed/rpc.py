"""The feed's gRPC call."""

import asyncio
from collections.abc import AsyncIterator

from croupier.client.feed import Mark
from croupier.journal import LOGS, Journal, JournalError
from croupier.runtime.security.identity import Caller
from croupier.v1.feed_pb2 import ReadFeedRequest, ReadFeedResponse
from croupier_auditor.feed.cursors import check_cursor, places_in
from croupier_auditor.feed.entries import page_of

PAGE_ENTRIES = 1_000
_POLL_S = 0.25


class FeedServicer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def ReadFeed(
        self, request: ReadFeedRequest, caller: Caller
    ) -> AsyncIterator[ReadFeedResponse]:
        cursor = {log: Mark(mark.position, mark.time_ms) for log, mark in request.after.items()}
        places = places_in(cursor)
        check_cursor(cursor, await self._journal.at(places) if places else ())
        positions, told = dict.fromkeys(LOGS, 0) | dict(places), None
        while True:
            # The heads are of one moment, so the reader gets every entry that another cites.
            heads = await self._journal.heads()
            for log in LOGS:
                async for page in self._pages(log, positions[log], heads[log].position):
                    positions[log] = page.entries[-1].position
                    yield page
            if told != (told := dict(positions)):
                yield ReadFeedResponse(caught_up=True)
            if not request.follow:
                return
            await asyncio.sleep(_POLL_S)

    async def _pages(self, log: str, after: int, last: int) -> AsyncIterator[ReadFeedResponse]:
        while (count := min(last - after, PAGE_ENTRIES)) > 0:
            entries = await self._journal.read(log, after, count)
            if not entries or entries[-1].position != after + len(entries):
                raise JournalError(f"{log} lacks an entry after {after}")
            yield page_of(entries)
            after += len(entries)
