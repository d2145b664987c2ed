"""Voiding the hands that a backup caught in play, since their cards may have been seen since.

It is done before any dealer starts, because a dealer would at once go on with a hand that waits
for nobody.
"""

from typing import NamedTuple

from croupier.games.events import KINDS, seal_context
from croupier.games.table import play
from croupier.journal import TABLE_LOGS, Chain, Entry, Journal
from croupier.runtime.security.identity import now_ms
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.roles import OWNER
from croupier.runtime.security.seals import AuditorSeal
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE, TablePrivate
from croupier_dealer.storage.recovery import DamagedTable, Recovered, recover
from croupier_dealer.storage.snapshots import Snapshots


class Voids(NamedTuple):
    entries: list[Entry]
    # The dealer will quarantine these as well, so their hands cannot go on either.
    damaged_tables: list[str]


async def void_open_hands(journal: Journal, keys: Keys, reason: str) -> Voids:
    """Gives the entries to append."""
    dealer_seal = keys.dealer_seal()
    voids, heads, seal = Voids([], []), await journal.heads(), keys.auditor_seal()
    for log in TABLE_LOGS:
        chain, table_ids = Chain(log, heads[log]), await journal.streams(log)
        snapshots = await Snapshots(journal).load(table_ids)
        for table_id in table_ids:
            try:
                recovered = await recover(journal, dealer_seal, table_id, snapshots.get(table_id))
            except DamagedTable:
                voids.damaged_tables.append(table_id)
                continue
            if recovered.table.hand is not None:
                voids.entries.append(_void(recovered, chain, seal, reason))
    return voids


def _void(recovered: Recovered, chain: Chain, seal: AuditorSeal, reason: str) -> Entry:
    table, deck, _ = recovered
    fact = play.void_hand(table, table.hand_number, deck, VOID_CAUSE_RESTORE)
    kind = KINDS[table.apply(fact, now_ms())]
    sealed = seal.seal(deck.secret, seal_context(table.id, table.hand_number))
    private = TablePrivate(sealed_secret=sealed, staff_id=OWNER, reason=reason)
    parts = fact.event.SerializeToString(), private.SerializeToString()
    return chain.add(kind, table.time_ms, *parts, stream=table.id, version=table.version)
