"""Cashiers' drawers and the vault: floats, fills, drops, counts and handovers.

Nothing is refused because a drawer or the vault holds too little. Such a refusal would tell the
counter what the ledger expects, and would stop a cashier whose drawer opened by itself, empty.
"""

from collections.abc import Callable
from typing import NamedTuple

from croupier.ledger import accounts
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused
from croupier.roles import APPROVER_ROLES
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier.v1.drawers_pb2 import (
    CloseDrawerRequest,
    CorrectCountRequest,
    CountVaultRequest,
    TransferWithBankRequest,
)
from croupier.v1.ledger_pb2 import CashCounted, CountCorrected, LedgerEvent, VaultTransfer
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import Drawer, LedgerState
from croupier_wallet.books.roster import STAFF
from croupier_wallet.books.state import Books


class Asker(NamedTuple):
    """Who is asking about a drawer."""

    staff_id: str
    role: int


def at_window(
    decide: Callable[[str, int, Books, int], list[LedgerEvent]],
    cashier_id: str,
    player_id: str,
    cents: int,
    books: Books,
    now_ms: int,
) -> list[LedgerEvent]:
    """Decides a deposit or a payout, and puts it in the cashier's drawer."""
    events = decide(player_id, cents, books, now_ms)
    put_in_own_drawer(books.floor, cashier_id, events[0])
    return events


def put_in_own_drawer(floor: LedgerState, cashier_id: str, event: LedgerEvent) -> None:
    """Names the cashier's open drawer in an event. If they have none, the event opens one."""
    if number := floor.drawer_numbers.get(cashier_id):
        event.drawer = number
    else:
        event.drawer, event.opens_drawer_for = floor.last_drawer + 1, cashier_id


def put_in_drawer(floor: LedgerState, number: int, event: LedgerEvent) -> None:
    """Names the drawer that earlier cash went through, if any. A closed one gets a correction."""
    event.drawer = number
    event.corrects_drawer = bool(number) and number not in floor.open_drawers


def held_cents(floor: LedgerState, number: int) -> int:
    """What an open drawer should hold, or the vault if `number` is 0."""
    return -floor.balances.get(accounts.drawer(number) if number else accounts.VAULT, 0)


def find(books: Books, asker: Asker, number: int) -> Drawer:
    """The drawer of that number, or the asker's open one if it is 0."""
    if not (number := number or books.floor.drawer_numbers.get(asker.staff_id, 0)):
        raise Refused(WalletReason.NO_OPEN_DRAWER, f"{asker.staff_id} has none")
    drawer = books.drawer(number)
    if asker.role == ROLE_CASHIER and drawer.cashier_id != asker.staff_id:
        raise Refused(WalletReason.NOT_YOUR_DRAWER)
    return drawer


def cashier_named(floor: LedgerState, username: str) -> str:
    """The id of a member of staff who works here, and may handle cash."""
    staff_id = STAFF + username.strip().lower().removeprefix(STAFF)
    member = floor.staff.get(staff_id)
    if member is None or member.revoked or member.role not in (ROLE_CASHIER, *APPROVER_ROLES):
        raise Refused(WalletReason.NO_SUCH_STAFF, "no cashier or supervisor has that username")
    return staff_id


def open_drawer(cashier_id: str, cents: int, books: Books, now_ms: int) -> list[LedgerEvent]:
    return [_opening(books.floor, cashier_id, VaultTransfer(amount_cents=_check_count(cents)))]


def fill_or_drop(
    fact: str, asker: Asker, number: int, cents: int, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    event = LedgerEvent(drawer=_find_open(books, asker, number).number, approver_id=approver_id)
    getattr(event, fact).amount_cents = check_amount(cents)
    return [event]


def close(
    asker: Asker, request: CloseDrawerRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    floor, drawer = books.floor, _find_open(books, asker, request.drawer)
    handover = []
    if request.hand_to:
        cash = VaultTransfer(amount_cents=request.counted_cents, handed_from=drawer.number)
        if (cashier_id := cashier_named(floor, request.hand_to)) == drawer.cashier_id:
            raise Refused(CallReason.BAD_FIELD, "a drawer is handed to someone else")
        handover = [_opening(floor, cashier_id, cash)]
    event = _count(floor, drawer.number, request, approver_id)
    if event.HasField("count_differed"):
        return [event]
    for opening in handover:
        event.drawer_closed.handed_to, opening.approver_id = opening.drawer, approver_id
    return [event, *handover]


def correct_count(
    asker: Asker, request: CorrectCountRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    drawer = find(books, asker, request.drawer)
    event = corrected_count(books.floor, drawer, _check_count(request.counted_cents))
    event.approver_id, event.reason = approver_id, request.reason
    return [event]


def corrected_count(floor: LedgerState, drawer: Drawer, cents: int) -> LedgerEvent:
    if drawer.number in floor.open_drawers:
        raise Refused(WalletReason.DRAWER_STILL_OPEN)
    # A later count of the same cash has already booked the difference, as its own variance.
    if drawer.handed_to and drawer.handed_to not in floor.open_drawers:
        raise Refused(WalletReason.COUNTED_SINCE, f"in drawer {drawer.handed_to}")
    if not drawer.handed_to and drawer.vault_counts != floor.vault_counts:
        raise Refused(WalletReason.COUNTED_SINCE, "in the vault")
    if not (change_cents := cents - drawer.counted_cents):
        raise Refused(CallReason.BAD_AMOUNT, "that is the count on record")
    fact = CountCorrected(
        counted_cents=cents, change_cents=change_cents, handed_to=drawer.handed_to
    )
    return LedgerEvent(drawer=drawer.number, corrects_drawer=True, count_corrected=fact)


def transfer_with_bank(
    request: TransferWithBankRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    check_amount(abs(request.amount_cents))
    cash = VaultTransfer(amount_cents=request.amount_cents)
    return [LedgerEvent(approver_id=approver_id, reason=request.reason, bank_transferred=cash)]


def count_vault(
    request: CountVaultRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    return [_count(books.floor, 0, request, approver_id)]


def _count(
    floor: LedgerState,
    number: int,
    request: CloseDrawerRequest | CountVaultRequest,
    approver_id: str,
) -> LedgerEvent:
    """A count of a drawer, or of the vault if `number` is 0.

    One that differs and has no reason is still recorded, so that nobody can try figures unseen.
    """
    count = CashCounted(
        counted_cents=_check_count(request.counted_cents), expected_cents=held_cents(floor, number)
    )
    event = LedgerEvent(drawer=number, approver_id=approver_id, reason=request.reason.strip())
    if count.counted_cents != count.expected_cents and not event.reason:
        event.count_differed.CopyFrom(count)
    else:
        (event.drawer_closed if number else event.vault_counted).CopyFrom(count)
    return event


def _find_open(books: Books, asker: Asker, number: int) -> Drawer:
    drawer = find(books, asker, number)
    if drawer.number not in books.floor.open_drawers:
        raise Refused(WalletReason.NO_OPEN_DRAWER, f"drawer {number} is closed")
    return drawer


def _opening(floor: LedgerState, cashier_id: str, cash: VaultTransfer) -> LedgerEvent:
    if number := floor.drawer_numbers.get(cashier_id):
        detail = f"{cashier_id} has drawer {number}, which can be filled or closed"
        raise Refused(WalletReason.DRAWER_ALREADY_OPEN, detail)
    event = LedgerEvent(drawer_opened=cash)
    put_in_own_drawer(floor, cashier_id, event)
    return event


def _check_count(cents: int) -> int:
    return cents and check_amount(cents)
