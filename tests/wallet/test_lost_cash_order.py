"""Lost receipts give the balances that they would in the order of their times, without mistakes."""

import random
from itertools import accumulate, count

import pytest

from croupier.durations import DAY_MS, HOUR_MS
from croupier.journal import Chain
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.ledger.receipts import CASH_KINDS
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.reopening_pb2 import EnterLostCashRequest
from croupier.v1.reversals_pb2 import ReverseRequest
from croupier_auditor.checks.books import BooksCheck, Statement
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_ops.backup import lost_cage
from croupier_ops.backup.lost_events import EventCarrier
from croupier_ops.backup.lost_history import LostEvent
from croupier_wallet.books import reopening, reversals
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.state import Books
from croupier_wallet.books.wrong_receipts import WrongReceipt

NOW_MS = 20_000 * DAY_MS


class RestoredBooks:
    """One player's books in memory, just restored. The auditor checks each entry."""

    def __init__(self, opening_cents=0, series=10**14):
        self.writer = LedgerWriter(Books(), Chain("ledger"), Chain("control"))
        self.books, self.records, self._numbers = self.writer.books, [], count(900)
        self.books.load(["player:ann"], {})
        self.writer.begin(NOW_MS - DAY_MS)
        self.record(floor_opened={"policy": {"cash_threshold_cents": 10**8}})
        self.record(player_id="ann", account_opened={})
        if opening_cents:
            self.record(player_id="ann", cash_deposited={"amount_cents": opening_cents})
        self.entries = self.writer.batch.entries
        self.writer.now_ms = NOW_MS
        self.record(floor_restored={"receipts_after": series, "last_receipt": 3})

    def record(self, **fields):
        self._record([LedgerEvent(**fields)])

    def _record(self, events):
        records = [self.writer.record(event) for event in events]
        self.records += records
        return records

    def enter(self, **fields):
        request = EnterLostCashRequest(**fields)
        events = reopening.enter(request, "one", "two", self.books, self.writer.now_ms)
        return next(each for each in self._record(events) if each.entry.kind in CASH_KINDS)

    def paper(self, hours_ago, cents):
        paper = {"player_id": "ann", "amount_cents": cents, "time_ms": NOW_MS - hours_ago * HOUR_MS}
        return self.enter(receipt_number=next(self._numbers), paper=paper)

    def reverse(self, receipt):
        wrong = WrongReceipt.of(receipt, [])
        request = ReverseRequest(receipt_number=wrong.number, reason="A mistake")
        self._record(reversals.reverse(request, wrong, "two", self.books, NOW_MS))

    def enter_lost_from(self, old):
        """Lists the cash of an earlier restore from the same backup, and enters it."""
        lost = [
            LostEvent(entry, event, event.original_ms or entry.time_ms)
            for entry, event in old.records
            if entry.time_ms == NOW_MS
        ]
        carrier = EventCarrier(self.writer, [], {})
        for each in lost_cage.as_if_corrected(lost):
            if each.entry.kind in CASH_KINDS:
                carrier.list_cash(each, int, lost_cage.repays_cents(each, lost))
        for number in list(self.books.floor.restore.lost):
            self.enter(receipt_number=number)

    def audited(self):
        """The player's balance, and what the house has covered."""
        found = []
        check = BooksCheck(found.append, LedgerProjection(), lambda entry: Statement())
        for entry in (each for each in self.entries if each.log == "ledger"):
            event = LedgerEvent.FromString(entry.body)
            check.check(entry, event, entry.kind, posted(event))
        check.ledger_ended(entry.position)
        assert found == []
        errors_cents = self.books.floor.balances.get(accounts.ERRORS, 0)
        return self.books.player("ann").available_cents, -errors_cents


def in_order(opening_cents, receipts):
    """The balance and the cover, oldest receipt first, and deposits first at the same time."""
    amounts = [cents for _, cents in sorted(receipts, reverse=True)]
    balances = list(accumulate(amounts, initial=opening_cents))
    covered_cents = max(0, -min(balances))
    return balances[-1] + covered_cents, covered_cents


@pytest.mark.parametrize(
    ("receipts", "due"),
    [([(1, -100), (2, 100)], (0, 0)), ([(1, 100), (2, -100)], (100, 100))],
)
def test_a_second_restore_gives_what_the_paper_receipts_did(receipts, due):
    first, second = RestoredBooks(), RestoredBooks(series=2 * 10**14)
    for receipt in receipts:
        first.paper(*receipt)

    second.enter_lost_from(first)

    assert first.audited() == second.audited() == due


@pytest.mark.parametrize("mistake", [(1, -100), (4, -100), (4, 100)])
def test_reversing_a_mistaken_paper_receipt_leaves_the_player_their_money(mistake):
    books = RestoredBooks()
    books.paper(3, -100)
    books.paper(2, 100)

    books.reverse(books.paper(*mistake))

    assert books.audited() == (100, 100)


def test_a_deposit_repays_a_cover_that_an_earlier_payout_made_necessary():
    books = RestoredBooks()
    for receipt in (4, 100), (1, -100), (3, -100), (2, 100):
        books.paper(*receipt)

    assert books.audited() == (0, 0)


@pytest.mark.parametrize("step_ms", [-DAY_MS // 2, DAY_MS // 2])
def test_setting_the_clock_between_two_receipts_does_not_change_their_order(step_ms):
    books = RestoredBooks()
    books.paper(13, -100)
    books.writer.now_ms += step_ms
    books.record(clock_stepped={"boot_id": "one", "step_ms": step_ms})

    books.paper(14, 60)
    books.paper(12, 7)

    assert books.audited() == (7, 40)


def test_random_receipts_mistakes_and_a_second_restore_agree_with_a_model():
    for seed in range(300):
        rng = random.Random(seed)
        opening_cents = rng.choice((0, 0, 30, 100))
        first, standing = RestoredBooks(opening_cents), {}
        for step in range(10):
            if standing and rng.random() < 0.25:
                first.reverse(standing.pop(rng.choice(list(standing)))[0])
            else:
                receipt = rng.randint(1, 6), rng.choice((-1, 1)) * rng.choice((10, 35, 100))
                standing[step] = first.paper(*receipt), receipt
        second = RestoredBooks(opening_cents, 2 * 10**14)
        second.enter_lost_from(first)

        due = in_order(opening_cents, [receipt for _, receipt in standing.values()])
        assert first.audited() == second.audited() == due, seed

        first.record(floor_reopened={})
        for step in rng.sample(list(standing), len(standing)):
            if standing[step][1][1] < 0 and rng.random() < 0.5:
                first.reverse(standing.pop(step)[0])
        due = in_order(opening_cents, [receipt for _, receipt in standing.values()])
        assert first.audited() == due, seed
