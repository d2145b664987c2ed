"""Turns a table's event into its journal entry, for a live table and for a restore."""

from croupier.games.deck import Deck
from croupier.games.events import KINDS, Fact, seal_context
from croupier.games.table.state import Table
from croupier.journal import Chain, Entry
from croupier.runtime.security.seals import AuditorSeal, DealerSeal
from croupier.v1.events_pb2 import TablePrivate


class EntryBuilder:
    __slots__ = ("_auditor_seal", "_chain", "_dealer_seal")

    def __init__(self, chain: Chain, dealer_seal: DealerSeal, auditor_seal: AuditorSeal) -> None:
        self._chain, self._dealer_seal, self._auditor_seal = chain, dealer_seal, auditor_seal

    def apply(
        self, table: Table, deck: Deck, fact: Fact, now_ms: int, request: str = ""
    ) -> tuple[str, Entry]:
        """Applies the event to the table, and gives the event's name and its uncommitted entry.

        A hand's first entry holds the deck's secret under the dealer's seal, so that a restart can
        go on dealing. Its last holds it under the auditor's, who may see only finished hands.
        """
        event, private = fact
        name = table.apply(fact, now_ms)
        if name in ("hand_started", "showdown", "hand_voided"):
            seal = self._auditor_seal if table.hand is None else self._dealer_seal
            private = private or TablePrivate()
            if table.croupier_id:
                private.croupier_id = table.croupier_id
            private.sealed_secret = seal.seal(
                deck.secret, seal_context(table.id, table.hand_number)
            )
        return name, self._chain.add(
            KINDS[name],
            table.time_ms,
            event.SerializeToString(),
            private.SerializeToString() if private is not None else b"",
            request,
            table.id,
            table.version,
        )
