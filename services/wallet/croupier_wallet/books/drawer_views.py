"""Drawers and the vault as callers see them. No view tells a counter what is expected."""

from collections.abc import Iterable

from croupier.ledger import accounts
from croupier.ledger.postings import cash_account, posted
from croupier.ledger.receipts import receipt_number
from croupier.v1 import drawers_pb2 as pb
from croupier_wallet.books import drawers
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.books.records import Drawer, LedgerState


def drawer(floor: LedgerState, record: Drawer, asker_id: str) -> pb.Drawer:
    view = pb.Drawer(
        number=record.number,
        cashier_id=record.cashier_id,
        open=record.number in floor.open_drawers,
        opened_ms=record.opened_ms,
        closed_ms=record.closed_ms,
        float_cents=record.float_cents,
        counted_cents=record.counted_cents,
        variance_cents=record.first_variance_cents + record.corrections_cents,
        reason=record.reason,
        approver_id=record.approver_id,
        earlier_counts_cents=record.earlier_counts,
        corrections_cents=record.corrections_cents,
        handed_from=record.handed_from,
        handed_to=record.handed_to,
    )
    if not view.open:
        view.expected_cents = view.counted_cents - view.variance_cents
    elif asker_id != record.cashier_id:
        view.expected_cents = drawers.held_cents(floor, record.number)
    return view


def as_opened(opening: LedgerRecord) -> pb.Drawer:
    entry, event = opening
    return pb.Drawer(
        number=event.drawer,
        cashier_id=event.opens_drawer_for,
        open=True,
        opened_ms=entry.time_ms,
        float_cents=event.drawer_opened.amount_cents,
    )


def as_closed(view: pb.Drawer, closing: LedgerRecord) -> pb.Drawer:
    """Takes later corrections out of a view, so that a retry gets its first answer."""
    count = closing.event.drawer_closed
    view.counted_cents, view.expected_cents = count.counted_cents, count.expected_cents
    view.variance_cents, view.corrections_cents = count.counted_cents - count.expected_cents, 0
    return view


def drawer_line(record: LedgerRecord) -> pb.CashLine:
    entry, event = record
    if entry.kind in ("drawer_closed", "count_corrected"):
        # What left the drawer is what was counted.
        cents = -event.drawer_closed.counted_cents - event.count_corrected.change_cents
        return _line(record, cents)
    return _line(record, _cash_into(cash_account(event), record))


def vault_line(record: LedgerRecord) -> pb.CashLine:
    is_count = record.entry.kind == "vault_counted"
    return _line(record, 0 if is_count else _cash_into(accounts.VAULT, record))


def vault_lines(records: Iterable[LedgerRecord]) -> list[pb.CashLine]:
    return [vault_line(record) for record in records if _is_the_vaults(record)]


def _is_the_vaults(record: LedgerRecord) -> bool:
    """Leaves out a handover, whose cash stays at the window, and a drawer's recount."""
    entry, event = record
    if entry.kind == "count_differed":
        return not event.drawer
    handed_to = event.drawer_closed.handed_to or event.count_corrected.handed_to
    return not (handed_to or event.drawer_opened.handed_from)


def _cash_into(account: str, record: LedgerRecord) -> int:
    return -dict(posted(record.event)).get(account, 0)


def _line(record: LedgerRecord, cents: int) -> pb.CashLine:
    entry, event = record
    line = pb.CashLine(
        time_ms=event.original_ms or entry.time_ms,
        kind=entry.kind,
        amount_cents=cents,
        drawer=event.drawer,
        receipt_number=receipt_number(entry, event) if event.player_id else 0,
        player_id=event.player_id,
        reverses=event.receipt_reversed.receipt_number,
        correction=event.corrects_drawer,
        actor_id=event.actor_id,
        approver_id=event.approver_id,
        reason=event.reason,
    )
    fact = getattr(event, entry.kind)
    if entry.kind in ("drawer_closed", "vault_counted", "count_differed", "count_corrected"):
        line.counted_cents = fact.counted_cents
    if entry.kind in ("drawer_closed", "vault_counted"):
        line.variance_cents = fact.counted_cents - fact.expected_cents
    return line
