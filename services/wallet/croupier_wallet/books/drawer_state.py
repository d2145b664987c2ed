"""How ledger events change the drawers. What each holds is its account's balance."""

from croupier.ledger import accounts
from croupier.ledger.postings import Postings
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.records import Drawer
from croupier_wallet.books.state import Books

FACTS = frozenset(
    {
        *("drawer_opened", "drawer_filled", "drawer_dropped", "drawer_closed", "count_corrected"),
        *("bank_transferred", "vault_counted", "count_differed"),
    }
)


def last_position(books: Books, event: LedgerEvent) -> int:
    """The position of the latest entry of the drawer that an event is about to join."""
    return 0 if event.opens_drawer_for else books.drawer(event.drawer).last_position


def follow(
    books: Books, event: LedgerEvent, postings: Postings, position: int, now_ms: int
) -> None:
    """Adds an event to its drawer, which it may open or correct."""
    floor, number = books.floor, event.drawer
    if cashier_id := event.opens_drawer_for:
        floor.open_drawers[number] = Drawer(number, cashier_id, now_ms)
        floor.drawer_numbers[cashier_id] = floor.last_drawer = number
    drawer = books.drawer(number)
    drawer.last_position = position
    if event.corrects_drawer:
        drawer.corrections_cents += dict(postings).get(accounts.VARIANCES, 0)
        books.keep(accounts.drawer(number), drawer)


def evolve(books: Books, fact: str, event: LedgerEvent, now_ms: int) -> None:
    """Applies one of `FACTS`, after its postings and `follow`."""
    floor = books.floor
    match fact:
        case "drawer_opened":
            drawer, opened = books.drawer(event.drawer), event.drawer_opened
            drawer.float_cents, drawer.handed_from = opened.amount_cents, opened.handed_from
        case "count_differed" if event.drawer:
            books.drawer(event.drawer).earlier_counts.append(event.count_differed.counted_cents)
        case "drawer_closed":
            _close(books, event, now_ms)
        case "count_corrected":
            corrected = event.count_corrected
            books.drawer(event.drawer).counted_cents = corrected.counted_cents
            if corrected.handed_to:
                books.drawer(corrected.handed_to).float_cents += corrected.change_cents
        case "vault_counted":
            floor.vault_counts += 1


def _close(books: Books, event: LedgerEvent, now_ms: int) -> None:
    floor, count, account = books.floor, event.drawer_closed, accounts.drawer(event.drawer)
    drawer = floor.open_drawers.pop(event.drawer)
    del floor.drawer_numbers[drawer.cashier_id]
    floor.balances.pop(account, None)
    drawer.closed_ms, drawer.vault_counts = now_ms, floor.vault_counts
    drawer.counted_cents, drawer.handed_to = count.counted_cents, count.handed_to
    drawer.first_variance_cents = count.counted_cents - count.expected_cents
    drawer.reason, drawer.approver_id = event.reason, event.approver_id
    books.keep(account, drawer)
