"""Which tables of other dealers a croupier has, by the journal."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from croupier.games.events import Fact
from croupier.journal import Journal
from croupier.journal.queries import COLUMNS

_LATEST = f"""
    SELECT DISTINCT ON (stream) {COLUMNS} FROM croupier.journal
    WHERE kind = 'croupier' AND log = ANY(%s) ORDER BY stream DESC, version DESC
"""


@asynccontextmanager
async def tables_taken_by(
    journal: Journal, staff_id: str, logs: Collection[str]
) -> AsyncIterator[list[str]]:
    """Until the block ends, no other dealer can ask this about the croupier.

    So of two dealers that are asked for a table at once, the second sees the first one's commit.
    """
    if not logs:
        yield []
        return
    async with journal.exclusively(f"croupier/{staff_id}"):
        latest = await journal.entries(_LATEST, (list(logs),))
        yield [
            event.table_id
            for event, private in (Fact.decode(entry.body, entry.private) for entry in latest)
            if event.croupier_changed.present and private and private.croupier_id == staff_id
        ]
