"""Rebuilding a table from the journal, with the deck of its hand in play."""

from collections.abc import Mapping
from typing import NamedTuple

from croupier.games.deck import Deck
from croupier.games.events import Fact, seal_context
from croupier.games.table.state import Table
from croupier.journal import ArchiveError, Entry, Journal, UnvouchedEntry
from croupier.runtime.security.seals import BrokenSeal, DealerSeal
from croupier.v1.events_pb2 import TableEvent

_PAGE = 2_000
_MOST_IN_AN_END = 500


class DamagedTable(Exception):
    """The table's events cannot be applied."""


class Recovered(NamedTuple):
    table: Table
    deck: Deck
    # The buy-in requests that the wallet has yet to answer.
    buy_in_requests: list[Entry]


async def read_ends(
    journal: Journal, table_ids: list[str], snapshots: Mapping[str, Table]
) -> dict[str, list[Entry]]:
    """The entries after each table's snapshot, for those where many can be read at once."""
    after = {each: snapshots[each].version if each in snapshots else 0 for each in table_ids}
    try:
        return await journal.stream_ends(after, _MOST_IN_AN_END)
    except (UnvouchedEntry, ArchiveError):
        # Each table is then read by itself, so that only the damaged one is quarantined.
        return {}


async def recover(
    journal: Journal,
    seal: DealerSeal,
    table_id: str,
    snapshot: Table | None,
    end: list[Entry] | None = None,
) -> Recovered:
    """Rebuilds a table from any snapshot and the entries that follow, which `end` may have."""
    try:
        table, sealed_secret = await _replay(journal, table_id, snapshot, end)
        requests: list[Entry] = []
        for sitting in table.sittings.values():
            if sitting.buy_in_request:
                requests += await journal.stream(table_id, sitting.buy_in_request - 1, 1)
    except (UnvouchedEntry, ArchiveError) as error:
        raise DamagedTable(f"{table_id}: {error}") from error
    secret = b""
    if table.hand is not None:
        try:
            secret = seal.open(sealed_secret, seal_context(table_id, table.hand_number))
        except BrokenSeal as error:
            raise DamagedTable(f"{table_id}: the seal of its deck is broken") from error
    return Recovered(table, Deck(secret), requests)


async def _replay(
    journal: Journal, table_id: str, table: Table | None, end: list[Entry] | None
) -> tuple[Table, bytes]:
    sealed_secret = b""
    while True:
        after = table.version if table else 0
        page = await journal.stream(table_id, after, _PAGE) if end is None else end
        try:
            table = table or _opened(table_id, page[0])
            for entry in page:
                fact = Fact.decode(entry.body, entry.private)
                if fact.event.version != table.version + 1:
                    raise LookupError(f"version {table.version + 1} is missing")
                if table.evolve(fact) == "hand_started" and fact.private:
                    sealed_secret = fact.private.sealed_secret
        except Exception as error:
            raise DamagedTable(f"{table_id}: {error}") from error
        if end is not None or len(page) < _PAGE:
            return table, sealed_secret


def _opened(table_id: str, first: Entry) -> Table:
    return Table.new(table_id, TableEvent.FromString(first.body).table_opened.settings)
