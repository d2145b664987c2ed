from dataclasses import fields

from croupier_auditor.checks.audit import AuditCursor
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.index.batch import LAYOUT


def names(stored):
    return " ".join(field.name for field in fields(stored))


def test_the_stored_fields_change_only_with_the_layout():
    """A renamed field would load as its default, so raise `LAYOUT` when these change."""
    assert LAYOUT.startswith("6/")
    assert names(AuditCursor) == (
        "heads projection activity delays roster restored_until ledger_taken_at open_entries"
        " staff_acts outdated_release"
    )
    assert names(LedgerProjection) == (
        "balances owners freezes released demo cash_threshold_cents clock_offsets barred_until_ms"
        " bans shut entered_receipts last_receipt drawers reversals"
    )
