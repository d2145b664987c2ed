"""The rules for drawers and the vault, judged by the auditor's own balances."""

from croupier.ledger import accounts
from croupier.ledger.receipts import CASH_KINDS
from croupier.plurals import counted
from croupier.v1.ledger_pb2 import CashCounted, LedgerEvent
from croupier_auditor.checks.cage_state import DrawerRegister
from croupier_auditor.checks.ledger_state import LedgerProjection

_NEED_A_DRAWER = (
    "drawer_opened",
    "drawer_filled",
    "drawer_dropped",
    "drawer_closed",
    "count_corrected",
)
_MAY_HAVE_A_DRAWER = (*CASH_KINDS, *_NEED_A_DRAWER, "receipt_reversed", "count_differed")


def drawer_objection(projection: LedgerProjection, event: LedgerEvent, name: str) -> str | None:
    """Why the rules for drawers and the vault forbid this ledger event now, or None."""
    register = projection.drawers
    if register.handed_from != event.drawer_opened.handed_from:
        return "one that is not the other half of a handover"
    if event.drawer:
        objection = _wrong_drawer(register, event, name)
    else:
        objection = _missing_drawer(register, event, name)
    return objection or _wrong_figure(projection, event, name)


def _is_at_the_window(event: LedgerEvent, name: str) -> bool:
    """Whether cash changes hands now. Otherwise the entry puts an earlier one right."""
    return name in CASH_KINDS and not event.original_ms


def _missing_drawer(register: DrawerRegister, event: LedgerEvent, name: str) -> str | None:
    # Cash had no drawer in release 0.1.0, whose entries all come before the first drawer.
    is_due = name in _NEED_A_DRAWER or (register.last_number and _is_at_the_window(event, name))
    return "one with no drawer" if is_due or event.opens_drawer_for else None


def _wrong_drawer(register: DrawerRegister, event: LedgerEvent, name: str) -> str | None:
    number, drawer = event.drawer, register.open.get(event.drawer)
    if name not in _MAY_HAVE_A_DRAWER:
        return f"one that names drawer {number}"
    if cashier_id := event.opens_drawer_for:
        if number != register.last_number + 1 or event.corrects_drawer:
            return f"one that opens drawer {number}, when the next is {register.last_number + 1}"
        if any(each.cashier_id == cashier_id for each in register.open.values()):
            return f"one that opens a second drawer for {cashier_id}"
    elif name == "drawer_opened" or number > register.last_number:
        return f"one for drawer {number}, which was not opened for anyone"
    elif drawer is None:
        may_correct = name in ("receipt_reversed", "count_corrected") or (
            name in CASH_KINDS and event.original_ms
        )
        is_correction = may_correct and event.corrects_drawer
        return None if is_correction else f"one for drawer {number}, which is closed"
    elif event.corrects_drawer:
        return f"a correction to drawer {number}, which is open"
    elif event.drawer_previous != drawer.last_position:
        return f"one that leaves entry {drawer.last_position} off drawer {number}'s list"
    else:
        cashier_id = drawer.cashier_id
    if _is_at_the_window(event, name) and cashier_id != event.actor_id:
        return f"one by {event.actor_id} in the drawer of {cashier_id}"
    return None


def _wrong_figure(projection: LedgerProjection, event: LedgerEvent, name: str) -> str | None:
    fact, register = getattr(event, name), projection.drawers
    match name:
        case "drawer_filled" | "drawer_dropped" if fact.amount_cents <= 0:
            return f"one of {counted(fact.amount_cents, 'cent')}"
        case "drawer_opened" if fact.amount_cents < 0:
            return f"one of {counted(fact.amount_cents, 'cent')}"
        case "drawer_opened" if fact.handed_from:
            cents, number = register.standing_counts[fact.handed_from]
            if (fact.amount_cents, event.drawer) != (cents, number):
                return f"one that is not the {cents} handed to drawer {number}"
        case "drawer_closed":
            return _wrong_count(projection, accounts.drawer(event.drawer), fact, event.reason)
        case "vault_counted":
            return _wrong_count(projection, accounts.VAULT, fact, event.reason)
        case "count_corrected":
            before = fact.counted_cents - fact.change_cents, fact.handed_to
            if register.standing_counts.get(event.drawer) != before or fact.counted_cents < 0:
                return f"one that does not start from drawer {event.drawer}'s standing count"
    return None


def _wrong_count(
    projection: LedgerProjection, account: str, count: CashCounted, reason: str
) -> str | None:
    held_cents = -projection.balances.get(account, 0)
    if count.expected_cents != held_cents:
        return f"one that expects {count.expected_cents}, and {account} holds {held_cents}"
    if count.counted_cents < 0:
        return f"a count of {counted(count.counted_cents, 'cent')}"
    if count.counted_cents != held_cents and not reason.strip():
        return f"a variance of {count.counted_cents - held_cents} with no reason"
    return None
