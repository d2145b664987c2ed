import re
from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

from croupier_auditor.checks.audit import AuditCursor
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.index.batch import LAYOUT


def names(stored):
    return " ".join(field.name for field in fields(stored))


def test_the_stored_fields_change_only_with_the_layout():
    """A renamed field would load as its default, so raise `LAYOUT` when these change."""
    assert LAYOUT.startswith("17/")
    assert names(AuditCursor) == (
        "heads projection activity delays roster restored_until ledger_taken_at open_entries"
        " staff_acts tournaments outdated_release"
    )
    assert names(LedgerProjection) == (
        "balances owners freezes released demo cash_threshold_cents clock_offsets barred_until_ms"
        " bans shut entered_receipts last_receipt drawers reversals shortfalls jackpots"
        " jackpot_register"
    )


def test_the_layout_is_past_that_of_release_0_1_0():
    """So a released floor makes its index again."""
    with ZipFile(Path(__file__).parents[1] / "released" / "0.1.0" / "floor.zip") as floor:
        dump = floor.read("database.sql").decode()
    [stored] = re.findall(r"INTO croupier.audit_place VALUES \('(\d+)/", dump)
    assert int(stored) < int(LAYOUT.partition("/")[0])
