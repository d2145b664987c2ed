"""Jackpots in the wallet's books. The rules are in `croupier.jackpots`."""

from collections.abc import Iterator
from copy import deepcopy

from croupier.jackpots import pools
from croupier.jackpots.play import book_claim
from croupier.ledger import accounts
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.jackpot_pb2 import JackpotClaim
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.records import LedgerState
from croupier_wallet.books.state import Books


def after_hand(books: Books, settled: LedgerEvent) -> LedgerEvent:
    """The entry that books a settled hand's claim."""
    table_id, hand = settled.table_id, settled.hand_settled
    return book_claim(
        books.floor.jackpots, table_id, hand.hand, hand.jackpot, books.seated(table_id)
    )


def after_release(books: Books, table_id: str) -> Iterator[LedgerEvent]:
    """The entries that book the claims which a frozen table has made, in their order."""
    # Each is decided on what the one before leaves, and none has been recorded yet.
    jackpots, players = deepcopy(books.floor.jackpots), books.seated(table_id)
    for hand, claim in books.floor.frozen[table_id].jackpot_claims:
        event = book_claim(jackpots, table_id, hand, JackpotClaim.FromString(claim), players)
        pools.follow(jackpots, event.WhichOneof("fact") or "", event, 0)
        yield event


def announcement(floor: LedgerState, event: LedgerEvent) -> ControlEvent:
    """Tells the dealers the terms of the jackpot that a recorded event is about."""
    jackpot_id = event.jackpots[0].jackpot_id
    return ControlEvent(jackpot_terms=pools.terms_of(jackpot_id, floor.jackpots[jackpot_id]))


def owed_cents(floor: LedgerState) -> int:
    return sum(floor.balances.get(accounts.jackpot(each), 0) for each in floor.jackpots)
