"""The cage's ledger entries as the index's rows: receipts, drawers, the vault and corrections."""

from functools import partial

from croupier.journal import Entry
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.ledger.receipts import receipt_number
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.index.batch import (
    DRAWERS,
    FLOOR,
    CashRow,
    CorrectionRow,
    DrawerClose,
    DrawerOpening,
    IndexBatch,
)
from croupier_auditor.index.columns import bigint, fit_cents, storable

_FIGURES = {"cash_deposited": "deposits", "cash_paid": "payouts", "balance_adjusted": "adjustments"}


def add_cage_entry(batch: IndexBatch, entry: Entry, event: LedgerEvent, name: str) -> None:
    """Adds an entry to the floor's and its drawer's figures. Other kinds of entry add nothing."""
    number = bigint(event.drawer)
    if event.opens_drawer_for:
        cashier_id = storable(event.opens_drawer_for)
        batch.openings.append(DrawerOpening(number, cashier_id, entry.time_ms))
    correction = _correction(entry, event, name)
    if correction:
        batch.corrections.append(correction)
        _tally_drawer(batch, number, **{correction.figure: correction.cents})
        _tally_drawer(batch, event.count_corrected.handed_to, float=correction.cents)
    else:
        _tally_move(batch, entry, event, name)
    variance_cents = sum(cents for account, cents in posted(event) if account == accounts.VARIANCES)
    if event.corrects_drawer or name == "count_corrected":
        _tally_drawer(batch, number, corrected=variance_cents)
    if not correction:
        batch.tally(entry.time_ms, FLOOR, "", variance=variance_cents)


def cash_row(entry: Entry, event: LedgerEvent, name: str, projection: LedgerProjection) -> CashRow:
    moved = getattr(event, name)
    ago_ms = entry.time_ms - event.original_ms if moved.lost_receipt or moved.replaces else 0
    return CashRow(
        position=entry.position,
        time_ms=event.original_ms if moved.replaces else entry.time_ms,
        steady_ms=bigint(projection.steady_ms(entry) - ago_ms),
        kind=name,
        player_id=storable(event.player_id),
        amount_cents=fit_cents(moved.amount_cents),
        staff_id=storable(event.actor_id),
        receipt_number=bigint(receipt_number(entry, event)),
        flagged=moved.flagged,
        threshold_cents=projection.cash_threshold_cents,
    )


def _correction(entry: Entry, event: LedgerEvent, name: str) -> CorrectionRow | None:
    def row(figure: str, cents: int, *undone_at: int) -> CorrectionRow:
        drawer = bigint(event.drawer)
        return CorrectionRow(
            entry.position, figure, fit_cents(cents), drawer, *map(bigint, undone_at)
        )

    fact = getattr(event, name)
    match name:
        case "receipt_reversed" if fact.kind in _FIGURES:
            cents = fact.amount_cents if fact.kind == "cash_paid" else -fact.amount_cents
            return row(_FIGURES[fact.kind], cents, fact.receipt_number, fact.position)
        case "cash_deposited" | "cash_paid" if fact.replaces:
            return row(_FIGURES[name], fact.amount_cents, fact.replaces)
        case "count_corrected":
            return row("counted", fact.change_cents)
    return None


def _tally_move(batch: IndexBatch, entry: Entry, event: LedgerEvent, name: str) -> None:
    fact = getattr(event, name)
    floor = partial(batch.tally, entry.time_ms, FLOOR, "")
    drawer = partial(_tally_drawer, batch, event.drawer)
    match name:
        case "cash_deposited" | "cash_paid" | "balance_adjusted":
            floor(**{_FIGURES[name]: fact.amount_cents})
            drawer(**{_FIGURES[name]: fact.amount_cents})
        case "play_money_given":
            floor(play_money=fact.amount_cents)
        # The ledger posts a handover through the vault, but its cash never goes there.
        case "drawer_opened":
            floor(to_drawers=0 if fact.handed_from else fact.amount_cents)
            drawer(float=fact.amount_cents)
        case "drawer_closed":
            floor(from_drawers=0 if fact.handed_to else fact.counted_cents)
            drawer(counted=fact.counted_cents)
            order = storable(event.approver_id), storable(event.reason)
            numbers = bigint(fact.handed_to), bigint(event.drawer)
            batch.closes.append(DrawerClose(entry.position, entry.time_ms, *order, *numbers))
        case "drawer_filled":
            floor(to_drawers=fact.amount_cents)
            drawer(fills=fact.amount_cents)
        case "drawer_dropped":
            floor(from_drawers=fact.amount_cents)
            drawer(drops=fact.amount_cents)
        case "bank_transferred":
            floor(from_bank=max(fact.amount_cents, 0), to_bank=max(-fact.amount_cents, 0))
        case "vault_counted":
            floor(vault_variance=fact.counted_cents - fact.expected_cents)


def _tally_drawer(batch: IndexBatch, number: int, **figures: int) -> None:
    if number:
        batch.tally(0, DRAWERS, str(number), **figures)
