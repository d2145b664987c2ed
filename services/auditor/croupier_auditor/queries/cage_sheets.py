"""The report's sheets of drawers, the vault, and the cash that they tie to."""

from collections import Counter, defaultdict

from croupier.journal import Journal
from croupier.v1.reports_pb2 import CashFigures, DrawerFigures, VaultFigures
from croupier_auditor.index.batch import DRAWERS
from croupier_auditor.queries.day_books import DayBooks
from croupier_auditor.queries.days import Days

# A clock that was set back can date a drawer's close before its opening.
_DRAWERS = """
    SELECT own.number, own.cashier_id, own.opened_ms, own.closed_ms, own.approver_id, own.reason,
        next.cashier_id
    FROM croupier.audit_drawers AS own
    LEFT JOIN croupier.audit_drawers AS next ON next.number = own.handed_to
    WHERE least(own.opened_ms, own.closed_ms) < %(end)s
        AND (own.closed_ms IS NULL OR greatest(own.opened_ms, own.closed_ms) >= %(start)s)
    ORDER BY 1
"""
_SUMS = """
    SELECT subject, figure, amount FROM croupier.audit_tallies
    WHERE sheet = %s AND quarter_ms = 0 AND subject = ANY(%s)
"""
_HOLDERS = ("drawers", "vault", "no_drawer")


async def read_drawers(journal: Journal, days: Days) -> list[DrawerFigures]:
    """Works out what each drawer should hold from its own entries, not from the wallet's word."""
    found = await journal.rows(_DRAWERS, days.params)
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    numbers = [str(number) for number, *_ in found]
    for number, figure, amount in await journal.rows(_SUMS, (DRAWERS, numbers)):
        sums[number][figure] = int(amount)
    drawers = []
    for number, cashier_id, opened_ms, closed_ms, approver_id, reason, handed_to in found:
        own = sums[str(number)]
        expected = own["float"] + own["fills"] + own["deposits"] - own["drops"] - own["payouts"]
        is_open = closed_ms is None
        figures = DrawerFigures(
            day=days.name_of(opened_ms),
            drawer=number,
            cashier_id=cashier_id,
            opened_ms=opened_ms,
            closed_ms=closed_ms,
            float_cents=own["float"],
            fills_cents=own["fills"],
            drops_cents=own["drops"],
            deposits_cents=own["deposits"],
            payouts_cents=own["payouts"],
            expected_cents=expected,
            counted_cents=None if is_open else own["counted"],
            variance_cents=None if is_open else own["counted"] - expected,
            corrected_cents=own["corrected"],
            approver_id=approver_id,
            reason=reason,
            handed_to=handed_to,
        )
        drawers.append(figures)
    return drawers


def vault_figures(books: DayBooks) -> VaultFigures:
    day, moved, opening, closing = books
    return VaultFigures(
        day=day,
        opening_cents=opening["vault"],
        from_bank_cents=moved["from_bank"],
        to_bank_cents=moved["to_bank"],
        to_drawers_cents=moved["to_drawers"],
        from_drawers_cents=moved["from_drawers"],
        variance_cents=moved["vault_variance"],
        closing_cents=closing["vault"],
    )


def cash_figures(books: DayBooks) -> CashFigures:
    day, moved, opening, closing = books
    opening_cents = sum(opening[holder] for holder in _HOLDERS)
    in_cents = moved["deposits"] + moved["from_bank"] + moved["variance"]
    expected_cents = opening_cents + in_cents - moved["payouts"] - moved["to_bank"]
    return CashFigures(
        day=day,
        opening_cents=opening_cents,
        deposits_cents=moved["deposits"],
        payouts_cents=moved["payouts"],
        from_bank_cents=moved["from_bank"],
        to_bank_cents=moved["to_bank"],
        variance_cents=moved["variance"],
        expected_cents=expected_cents,
        drawers_cents=closing["drawers"],
        vault_cents=closing["vault"],
        no_drawer_cents=closing["no_drawer"],
        difference_cents=sum(closing[holder] for holder in _HOLDERS) - expected_cents,
    )
