"""Which tables of other dealers a croupier has, by the journal."""

from collections.abc import Collection

from croupier.games.events import Fact
from croupier.journal import Journal
from croupier.journal.queries import COLUMNS

_LATEST = f"""
    SELECT DISTINCT ON (stream) {COLUMNS} FROM croupier.journal
    WHERE kind = 'croupier' AND log = ANY(%s) ORDER BY stream DESC, version DESC
"""


async def tables_taken_by(journal: Journal, staff_id: str, logs: Collection[str]) -> list[str]:
    latest = await journal.entries(_LATEST, (list(logs),)) if logs else []
    return [
        event.table_id
        for event, private in (Fact.decode(entry.body, entry.private) for entry in latest)
        if event.croupier_changed.present and private and private.croupier_id == staff_id
    ]
