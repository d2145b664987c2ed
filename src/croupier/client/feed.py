"""The feed for a data warehouse: every entry of the journal, from a cursor."""

import math
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import NamedTuple

from croupier.client.connection import Connection, Unanswered
from croupier.client.retries import TRANSIENT, Backoff
from croupier.refusals import Refused
from croupier.v1.feed_pb2 import FeedMark, ReadFeedRequest, ReadFeedResponse
from croupier.v1.feed_pb2_grpc import FeedServiceStub


class Mark(NamedTuple):
    """The last entry that a reader has of one log."""

    position: int
    time_ms: int


# By log. A log that is left out is read from its start.
Cursor = Mapping[str, Mark]


class Feed:
    """It needs a connection to the auditor, with an analyst's or an auditor's token."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, FeedServiceStub(connection.channel)

    async def read(
        self, after: Cursor | None = None, *, follow: bool = False
    ) -> AsyncGenerator[ReadFeedResponse, None]:
        """Pages of all that follows the cursor. After a break it goes on where it was.

        With `follow`, once it has been answered, it waits out an outage of any length.
        """
        cursor, patience_s, backoff = dict(after or {}), self._connection.patience_s, None
        while True:
            marks = {log: FeedMark(position=at, time_ms=ms) for log, (at, ms) in cursor.items()}
            request = ReadFeedRequest(after=marks, follow=follow)
            try:
                async with aclosing(self._connection.stream(self._stub.ReadFeed, request)) as pages:
                    async for page in pages:
                        cursor |= cursor_after(page)
                        backoff, patience_s = None, math.inf if follow else patience_s
                        yield page
                return
            except (Refused, Unanswered) as error:
                may_clear = isinstance(error, Unanswered) or error.reason in TRANSIENT
                backoff = backoff or Backoff(patience_s)
                if not (may_clear and await backoff.wait()):
                    raise


def cursor_after(page: ReadFeedResponse) -> dict[str, Mark]:
    """What a page changes in its reader's cursor."""
    return {last.log: Mark(last.position, last.time_ms) for last in page.entries[-1:]}
