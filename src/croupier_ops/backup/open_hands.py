"""Voiding the hands that a backup caught in play, since their cards may have been seen since.

It is done before any dealer starts, because a dealer would at once go on with a hand that waits
for nobody. The dealer tells a tournament of its tables' voids when it loads it.
"""

from itertools import filterfalse
from typing import NamedTuple

from croupier.games.events import Fact
from croupier.games.table import play
from croupier.journal import TABLE_LOGS, Chain, Entry, Journal
from croupier.roles import OWNER
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.tournament_ids import is_own_stream
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE, TablePrivate
from croupier_dealer.storage.recovery import DamagedTable, Recovered, recover
from croupier_dealer.storage.snapshots import Snapshots
from croupier_dealer.tables.entries import EntryBuilder


class Voids(NamedTuple):
    entries: list[Entry]
    # The dealer will quarantine these as well, so their hands cannot go on either.
    damaged_tables: list[str]


async def void_open_hands(journal: Journal, keys: Keys, reason: str) -> Voids:
    """Gives the entries that void every hand in play, for the caller to append."""
    dealer_seal, auditor_seal = keys.dealer_seal(), keys.auditor_seal()
    voids, heads = Voids([], []), await journal.heads()
    for log in TABLE_LOGS:
        entries = EntryBuilder(Chain(log, heads[log]), dealer_seal, auditor_seal)
        table_ids = sorted(filterfalse(is_own_stream, await journal.streams(log)))
        snapshots = await Snapshots(journal, keys).load(table_ids)
        for table_id in table_ids:
            try:
                recovered = await recover(journal, dealer_seal, table_id, snapshots.get(table_id))
            except DamagedTable:
                voids.damaged_tables.append(table_id)
                continue
            if recovered.table.hand is not None:
                voids.entries.append(_void(recovered, entries, reason))
    return voids


def _void(recovered: Recovered, entries: EntryBuilder, reason: str) -> Entry:
    table, deck, _ = recovered
    event = play.void_hand(table, table.hand_number, deck, VOID_CAUSE_RESTORE).event
    fact = Fact(event, TablePrivate(staff_id=OWNER, reason=reason))
    _name, entry = entries.apply(table, deck, fact, now_ms())
    return entry
