"""Lost receipts give the balances that they would in the order of their times, without mistakes."""

import random
from itertools import accumulate, count

import pytest

from croupier.durations import DAY_MS, HOUR_MS
from croupier.journal import Chain
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.ledger.receipts import CASH_KINDS, lost_receipt
from croupier.ledger.tournaments import PURCHASE_FACTS
from croupier.refusals import Refused
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.reopening_pb2 import EnterLostCashRequest
from croupier.v1.reversals_pb2 import ReverseRequest
from croupier.v1.tournament_pb2 import PURCHASE_KIND_ENTRY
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
BACKUP_MS = NOW_MS - DAY_MS


class RestoredBooks:
    """One player's books in memory, just restored. The auditor checks each entry."""

    def __init__(self, opening_cents=0, series=10**14, backed_up=()):
        """`backed_up` has the cents of the backup's further receipts. Series 0 is not restored."""
        self.writer = LedgerWriter(Books(), Chain("ledger"), Chain("control"))
        self.books, self.records, self._numbers = self.writer.books, [], count(900)
        self.books.load(["player:ann"], {})
        self.writer.begin(BACKUP_MS - DAY_MS)
        self.record(floor_opened={"policy": {"cash_threshold_cents": 10**8}})
        self.record(player_id="ann", account_opened={})
        if opening_cents:
            self.record(player_id="ann", cash_deposited={"amount_cents": opening_cents})
        self.backed_up = []
        for cents in backed_up:
            self.writer.now_ms += HOUR_MS
            moved = {"cash_deposited" if cents > 0 else "cash_paid": {"amount_cents": abs(cents)}}
            self.record(player_id="ann", **moved)
            self.backed_up.append(self.records[-1])
        self.entries = self.writer.batch.entries
        self.writer.now_ms = NOW_MS
        if series:
            restored = {"receipts_after": series, "last_receipt": 20, "backup_end_ms": BACKUP_MS}
            self.record(floor_restored=restored)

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

    def paper(self, hours_ago, cents, number=0):
        paper = {"player_id": "ann", "amount_cents": cents, "time_ms": NOW_MS - hours_ago * HOUR_MS}
        return self.enter(receipt_number=number or next(self._numbers), paper=paper)

    def reverse(self, receipt, right_cents=0, *, is_carried=False):
        wrong = WrongReceipt.of(receipt, [])
        request = ReverseRequest(receipt_number=wrong.number, reason="A mistake")
        if right_cents:
            request.replacement.amount_cents = right_cents
        events = reversals.reverse(request, wrong, "two", self.books, NOW_MS)
        for event in events if is_carried else ():
            event.carried_from.position = 1
        self._record(events)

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
                carrier.list_cash(each, int, lost)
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


def corrected_and_restored(backed_up, corrections):
    """The live floor's figures after it corrects the backup's receipts, and a restored floor's."""
    live, restored = (RestoredBooks(0, series, backed_up) for series in (0, 10**14))
    for index, right_cents in corrections:
        live.reverse(live.backed_up[index], right_cents)
        restored.reverse(restored.backed_up[index], is_carried=True)
    restored.enter_lost_from(live)
    return live.audited(), restored.audited()


def test_corrections_of_the_backups_receipts_meet_the_backups_last_balance():
    figures = corrected_and_restored([200, -100, 500, -100], [(2, 1000), (1, -150)])

    assert figures == ((950, 0), (950, 0))


@pytest.mark.parametrize("amounts", [[-60], [-70, -60]])
def test_a_payout_that_was_raised_is_paid_for_by_the_deposits_before_its_correction(amounts):
    live, restored = (RestoredBooks(0, series, [10, -10]) for series in (0, 10**14))
    live.record(player_id="ann", cash_deposited={"amount_cents": 100})
    wrong = live.backed_up[1]
    for cents in amounts:
        live.reverse(wrong, cents)
        wrong = live.records[-1]

    restored.reverse(restored.backed_up[1], is_carried=True)
    restored.enter_lost_from(live)

    assert live.audited() == restored.audited() == (50, 0)


def test_random_corrections_of_the_backups_receipts_give_what_the_live_floor_had():
    for seed in range(100):
        rng, backed_up = random.Random(seed), []
        for _ in range(5):
            half_cents = sum(backed_up) // 2
            backed_up.append(rng.choice((100, 300, -half_cents or 100)))
        # A restore repeats a reversal only if the balance bears it, and one deposit's always does.
        deposits = [at for at, cents in enumerate(backed_up) if 0 < cents <= sum(backed_up)]
        corrections = [(at, backed_up[at] + 1000) for at in deposits[-1:]]
        for at, cents in enumerate(backed_up):
            if cents < 0:
                corrections.append((at, cents - rng.choice((50, 200)) if deposits else cents + 1))

        live, restored = corrected_and_restored(backed_up, corrections)

        assert live == restored, seed


def test_a_payout_that_an_entrant_cannot_cover_waits_only_until_they_unregister():
    books = RestoredBooks(0, 0, [100])
    entry = {"tournament_id": "cup", "player_id": "ann"}
    books.record(tournament_id="cup", tournament_noted={})
    books.record(**entry, **{PURCHASE_FACTS[PURCHASE_KIND_ENTRY]: {"amount_cents": 100}})
    books.record(floor_restored={"receipts_after": 10**14})

    with pytest.raises(Refused, match=r"earlier deposits first.* unregister cup"):
        books.paper(1, -150)
    books.record(**entry, purchase_refunded={"amount_cents": 100})
    books.paper(1, -150)

    assert books.books.player("ann").available_cents == 0
    assert books.books.floor.balances[accounts.ERRORS] == -50


def test_random_receipts_mistakes_and_a_second_restore_agree_with_a_model():
    for seed in range(300):
        rng = random.Random(seed)
        opening_cents = rng.choice((0, 0, 30, 100))
        first, standing, freed = RestoredBooks(opening_cents), {}, []
        for step in range(10):
            if standing and rng.random() < 0.25:
                wrong, _ = standing.pop(rng.choice(list(standing)))
                first.reverse(wrong)
                freed.append(lost_receipt(wrong.event))
            else:
                receipt = rng.randint(1, 6), rng.choice((-1, 1)) * rng.choice((10, 35, 100))
                standing[step] = first.paper(*receipt, freed.pop() if freed else 0), receipt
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
