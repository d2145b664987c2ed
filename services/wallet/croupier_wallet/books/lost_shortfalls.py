"""What the house covers and is repaid, so that lost receipts give the same balances in any order.

Each cent that the house covers is dated at the receipt that would have overdrawn the player, had
they all been entered oldest first. A deposit comes before a payout of the same time.
"""

from croupier.ledger.shortfalls import Shortfalls, cover
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import cage
from croupier_wallet.books.records import EnteredAgain
from croupier_wallet.books.state import Books


def entered(books: Books, player_id: str) -> list[EnteredAgain]:
    """A player's lost receipts that stand, oldest first. There are none once the floor is open."""
    undone = books.player(player_id).reversed
    standing = (each for each in _all_entered(books, player_id) if each.number not in undone)
    return sorted(standing, key=lambda each: (each.time_ms, each.amount_cents < 0))


def covering(
    books: Books, player_id: str, time_ms: int, steady_ms: int, cents: int
) -> list[LedgerEvent]:
    """The house's cover, if one is needed, for taking `cents` from a player at a past time."""
    later = [each for each in entered(books, player_id) if each.time_ms > time_ms]
    covered = _covered_for(books, player_id, later)
    changes = [(steady_ms, 0)]
    for each in later:
        covered_cents = covered.pop(each.steady_ms, 0) if each.amount_cents < 0 else 0
        changes.append((each.steady_ms, each.amount_cents + covered_cents))
    balance_cents = books.player(player_id).available_cents - sum(change for _, change in changes)
    parts: Shortfalls = {}
    for at_ms, change_cents in changes:
        balance_cents += change_cents
        if (lacking_cents := cents - max(0, balance_cents)) > 0:
            cover(parts, at_ms, lacking_cents)
            cents -= lacking_cents
    if not parts:
        return []
    cage.check_nothing_out(books, player_id)
    event = LedgerEvent(player_id=player_id)
    for at_ms, part_cents in parts.items():
        event.shortfall_covered.amount_cents += part_cents
        event.shortfall_covered.parts.add(amount_cents=part_cents, steady_ms=at_ms)
    return [event]


def covered_since(books: Books, player_id: str, time_ms: int) -> Shortfalls:
    """What the house has covered for the lost receipts of this time or later.

    Reversed ones count, since a restore repeats a reversal before the lost cash is entered.
    """
    since = [each for each in _all_entered(books, player_id) if each.time_ms >= time_ms]
    return _covered_for(books, player_id, since)


def _all_entered(books: Books, player_id: str) -> list[EnteredAgain]:
    restore = books.floor.restore
    return restore.entered.get(player_id, []) if restore else []


def _covered_for(books: Books, player_id: str, receipts: list[EnteredAgain]) -> Shortfalls:
    unpaid = books.player(player_id).shortfalls
    times = (each.steady_ms for each in receipts if each.amount_cents < 0)
    return {at_ms: unpaid[at_ms] for at_ms in times if at_ms in unpaid}
