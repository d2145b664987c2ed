"""A wallet that misuses a restore, or a step of its clock, is named by the auditor."""

import pytest

from croupier.journal import Chain
from croupier.ledger.postings import posted
from croupier.ledger.receipts import CASH_KINDS
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.books import BooksCheck, Statement
from croupier_auditor.checks.cash import CashCheck
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.state import Books

DAY_MS = 86_400_000
NOW_MS = 20_000 * DAY_MS

RESTORED = {"floor_restored": {"receipts_after": 10**14}}
REOPENED = {"floor_reopened": {}}
LOST = {"cash_lost": {"receipt_number": 9, "player_id": "ann", "amount_cents": 500}}
COVERED = {"player_id": "ann", "shortfall_covered": {"amount_cents": 500}}
EXCLUDED = {"player_id": "ann", "self_excluded": {"until_ms": NOW_MS + DAY_MS}}
SURVIVED = {"floor_restored": {"receipts_after": 10**14, "survived": True}}
LOST_ADJUSTMENT = {"cash_lost": LOST["cash_lost"] | {"adjustment": True}}
ADJUSTED = {"player_id": "ann", "balance_adjusted": {"amount_cents": 500, "lost_receipt": 9}}
LIFTED = {"player_id": "ann", "bar_lifted": {}}


def cash(kind, cents, lost_receipt=0, **fields):
    moved = {"amount_cents": cents, "lost_receipt": lost_receipt}
    return {"player_id": "ann", f"cash_{kind}": moved, **fields}


def repaid(cents, since_ms=NOW_MS):
    return {"player_id": "ann", "shortfall_repaid": {"amount_cents": cents, "since_ms": since_ms}}


def covered_in_parts(*amounts):
    parts = [{"amount_cents": cents, "steady_ms": NOW_MS - DAY_MS} for cents in amounts]
    return {"player_id": "ann", "shortfall_covered": {"amount_cents": 500, "parts": parts}}


PAID_BY_TWO = cash("paid", 500, 9, actor_id="one", approver_id="two")
PAID_BY_THE_HOUSE = RESTORED, COVERED, PAID_BY_TWO


def step(by_ms):
    return {"clock_stepped": {"boot_id": "one", "step_ms": by_ms}}


def findings(*events, spoil=lambda event: None):
    """The wallet's ledger writer writes each event as it is given, with no decision before it."""
    ledger_writer = LedgerWriter(Books(), Chain("ledger"), Chain("control"))
    ledger_writer.books.load(["player:ann"], {})
    found, standing = [], LedgerProjection()
    books = BooksCheck(found.append, standing, lambda entry: Statement())
    cash_check = CashCheck(found.append, standing, lambda entry, since_ms: ())
    opened = {"floor_opened": {"policy": {"cash_threshold_cents": 1_000}}}
    ledger_writer.begin(NOW_MS)
    for fields in (opened, {"player_id": "ann", "account_opened": {}}, *events):
        event = LedgerEvent(**fields)
        ledger_writer.now_ms += event.clock_stepped.step_ms
        entry, event = ledger_writer.record(event)
        spoil(event)
        books.check(entry, event, entry.kind, posted(event))
        if entry.kind in CASH_KINDS:
            cash_check.check(entry, event)
    books.ledger_ended(entry.position)
    return [f"{each.expected}: {each.actual}" for each in found]


def test_an_honest_reopening_is_clean():
    entered = cash("deposited", 500, 9, original_ms=NOW_MS - 2 * DAY_MS)
    paid = cash("paid", 999, 10, original_ms=NOW_MS - DAY_MS, actor_id="one", approver_id="two")
    covered = {"player_id": "ann", "shortfall_covered": {"amount_cents": 499}}

    assert findings(RESTORED, LOST, entered, covered, paid, REOPENED, cash("deposited", 600)) == []


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([RESTORED, cash("deposited", 1)], "while the floor is shut"),
        ([cash("deposited", 1, 9)], "not shut after a restore"),
        ([RESTORED, REOPENED, COVERED], "that the house covered for ann: none"),
        ([COVERED, cash("paid", 500)], "in place of the reversal"),
        ([RESTORED, cash("deposited", 1, 9), cash("deposited", 1, 9)], "a second one"),
        ([RESTORED, LOST, cash("deposited", 501, 9)], "not the +500 for ann"),
        ([RESTORED, COVERED, REOPENED], "in place of the lost payout"),
        ([RESTORED, COVERED, cash("paid", 499, 9)], "in place of the lost payout"),
        ([RESTORED, cash("deposited", 1, 8), LOST], "no restore carried over"),
        ([EXCLUDED | {"carried_from": {"position": 1}}], "no restore carried over"),
        ([cash("deposited", 1, original_ms=1)], "claims an earlier time"),
        ([RESTORED, COVERED, cash("paid", 500, 9)], "no second person"),
        ([SURVIVED, cash("deposited", 1, 9)], "no second person"),
        ([RESTORED, ADJUSTED], "no restore listed"),
        ([RESTORED, LOST, ADJUSTED], "another kind"),
        ([RESTORED, LOST_ADJUSTMENT, cash("deposited", 500, 9)], "another kind"),
        ([RESTORED, LOST_ADJUSTMENT, ADJUSTED, ADJUSTED], "a second one"),
        ([*PAID_BY_THE_HOUSE, cash("deposited", 900, 8), repaid(501)], "ann has 500 to repay"),
        ([*PAID_BY_THE_HOUSE, cash("deposited", 900, 8), repaid(1, NOW_MS + 1)], "has 0 to repay"),
        ([*PAID_BY_THE_HOUSE, cash("deposited", 9, 8), REOPENED, repaid(9)], "ann has 0 to repay"),
        ([RESTORED, covered_in_parts(499), PAID_BY_TWO], "parts do not make up"),
        ([RESTORED, covered_in_parts(501, -1), PAID_BY_TWO], "parts do not make up"),
        (
            [RESTORED, covered_in_parts(500), PAID_BY_TWO, cash("deposited", 9, 8), repaid(9)],
            "has 0 to repay",
        ),
        ([RESTORED, LOST_ADJUSTMENT, ADJUSTED, repaid(1)], "one of 1 cent, and ann has 0"),
        ([EXCLUDED, LIFTED], "before the bar ends"),
        ([EXCLUDED, step(2 * DAY_MS), LIFTED], "before the bar ends"),
        ([cash("deposited", 600), step(2 * DAY_MS), cash("deposited", 400)], "a flag"),
    ],
)
def test_a_misuse_is_named(events, words):
    [found] = findings(*events)

    assert words in found


def test_a_number_is_free_again_only_while_its_entry_stands_reversed():
    undone = {"receipt_number": 10**14 + 1, "kind": "cash_deposited", "amount_cents": 500}
    events = RESTORED, LOST, cash("deposited", 500, 9)
    by_two = {"player_id": "ann", "actor_id": "one", "approver_id": "two", "reason": "Mistyped"}
    events += by_two | {"receipt_reversed": undone}, cash("deposited", 50, 9)

    assert findings(*events) == []
    assert "a second one" in findings(*events, cash("deposited", 50, 9))[0]
    assert "no second person" in findings(SURVIVED, *events[1:])[0]


def test_only_a_shut_floor_may_date_a_cover_earlier():
    assert "claims an earlier time" in findings(covered_in_parts(500))[0]


def test_a_receipt_number_from_before_the_restore_is_named():
    events = RESTORED, REOPENED, cash("deposited", 1)

    [found] = findings(*events, spoil=lambda event: event.ClearField("receipt_number"))

    assert found.startswith(f"receipt number {10**14 + 1}")
