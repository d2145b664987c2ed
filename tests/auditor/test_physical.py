"""The audit of hands with real cards, dealt by honest dealers and by ones that cheat."""

import copy
from collections import Counter
from contextlib import suppress

import pytest

from croupier.cards.card import DECK, format_cards
from croupier.durations import DAY_MS, MINUTE_MS
from croupier.games.physical.card_seal import seal_card
from croupier.games.table import play, rulings, seating
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_CROUPIER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import VOID_CAUSE_FOULED_DECK, VOID_CAUSE_MISDEAL, TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent
from tests.auditor.archiving import StoredJournal
from tests.auditor.journal_builder import BUY_IN_CENTS, GRAND_PRIX, HOLDEM, DealtTable, seeds
from tests.auditor.test_dishonest_services import assert_named, cheat_once
from tests.games.physical.driver import CROUPIER, KEYED, SHOE, SUPERVISOR, Dealing

EVERY_TABLE = [(game, cards) for game in (HOLDEM, GRAND_PRIX) for cards in (SHOE, KEYED)]


class PhysicalTable(Dealing, DealtTable):
    mishaps = 0.0

    def __init__(self, builder, game, cards, role=ROLE_CROUPIER):
        settings = copy.deepcopy(seeds()[game])
        settings.cards, settings.absence_ms = cards, DAY_MS
        builder.hire(CROUPIER, role)
        builder.hire(SUPERVISOR, ROLE_SUPERVISOR)
        super().__init__(builder, game, settings)
        for number in range(3):
            builder.deposit(f"p-{number}", 10**9)
            self.join(f"p-{number}", BUY_IN_CENTS, post_blind=True)
        self.take()

    def unseen(self):
        return self.dice.choice(sorted(set(DECK) - set(self.deck.cards(self.table.hand))))

    def move(self):
        hand = self.table.hand
        if self.dice.random() < self.mishaps:
            with suppress(Refused):
                self.mishap(self.dice.choice([*hand.reported, 3, 4]))
        elif hand.due:
            self.report([self.unseen()])
        elif hand.repeated:
            cause = rulings.void_cause(self.table)
            void = play.void_hand(self.table, self.table.hand_number, self.deck, cause)
            self.do(
                void._replace(private=TablePrivate(staff_id="staff:one", approver_id=SUPERVISOR))
            )
        elif hand.wait:
            self.confirm()
        else:
            super().move()

    def begin(self):
        for sitting in self.table.seated:
            if sitting.sitting_out:
                self.do(seating.sit_in(self.table, sitting.id, post_blind=True))
        super().begin()

    def mishap(self, place):
        any_card = format_cards([self.dice.choice(DECK)])
        mishaps = [
            *[lambda: self.correct(place, any_card), lambda: self.rescan(place)] * 3,
            *[lambda: self.expose(place), lambda: self.report(any_card)] * 2,
            *[self.early_board, self.misdeal, self.restart, lambda: self.wait(125_000)],
        ]
        self.dice.choice(mishaps)()


@pytest.mark.parametrize("hands", [60, pytest.param(150, marks=pytest.mark.long)])
@pytest.mark.parametrize(("game", "cards"), EVERY_TABLE)
def test_an_honest_table_audits_clean_with_every_mishap_and_with_no_key(
    builder, game, cards, hands
):
    table = PhysicalTable(builder, game, cards)
    table.mishaps = 0.15
    table.play(hands)
    table.begin()
    for _ in range(5):
        if table.table.hand:
            table.move()
    builder.close()
    for hidden_cards in (True, False):
        assert builder.verify(hidden_cards=hidden_cards).findings == []
    kinds = Counter(entry.kind for entry in table.entries)
    assert min(kinds[each] for each in ("showdown", "void", "ruling", "alert")) >= hands // 30, (
        kinds
    )


@pytest.mark.parametrize(("game", "cards"), EVERY_TABLE)
def test_a_dealer_that_turns_up_another_card_than_was_reported_is_named(builder, game, cards):
    reported = []

    def swap(event, private):
        if board := event.cards_dealt.board_cards:
            reported.append(board)
            event.cards_dealt.board_cards = bytes([table.unseen()]) + board[1:]
        return board

    table = PhysicalTable(builder, game, cards)
    found = assert_named(builder, cheat_once(builder, table, swap))
    assert found.expected == f"cards_dealt.board_cards {format_cards(reported[0])}"


@pytest.mark.parametrize(("game", "cards"), EVERY_TABLE)
def test_a_dealer_that_settles_on_other_cards_than_were_reported_is_named(builder, game, cards):
    def swap(event, private):
        shown = [each for each in event.showdown.results if each.cards]
        for result in shown[:1]:
            result.cards = bytes([table.unseen()]) + result.cards[1:]
        return shown

    table = PhysicalTable(builder, game, cards)
    assert_named(builder, cheat_once(builder, table, swap))


def test_a_dealer_that_hides_a_repeated_card_is_named(builder):
    def repeat(event, private):
        if strikes := event.card_reported.at.place == 2:
            first = table.deck.cards(table.table.hand)[0]
            private.sealed_card = seal_card(table.deck.secret, 1, first)
        return strikes

    table = PhysicalTable(builder, HOLDEM, SHOE)
    struck = []
    builder.dealer_cheat = lambda _, fact: repeat(*fact) and struck.append(fact.event)
    table.move()
    table.move()
    table.misdeal()
    builder.close()
    assert_named(builder, struck[0])


@pytest.mark.parametrize("staff_id", ["", CROUPIER])
def test_a_correction_that_no_supervisor_made_is_named(builder, staff_id):
    table = PhysicalTable(builder, GRAND_PRIX, KEYED)
    while not table.table.hand.reported:
        table.move()
    builder.dealer_cheat = lambda _, fact: setattr(fact.private, "staff_id", staff_id)
    event = table.correct(*table.table.hand.reported, format_cards([table.unseen()]))
    builder.close()
    assert_named(builder, event, "staff" if staff_id else "rules")


def test_a_card_may_be_scanned_again_long_after_its_supervisor_was_revoked(builder):
    table = PhysicalTable(builder, HOLDEM, SHOE)
    table.move()
    table.rescan(1)
    builder.post(LedgerEvent(actor_id="owner", revoked={"id": SUPERVISOR}))
    for _ in range(12):
        builder.now_ms += MINUTE_MS
        table.restart()
        builder.sign()
        builder.deposit("p-0", 1)
    table.move()
    table.rescan(1)
    table.play(1)
    # Only the second order is named, and neither scan.
    [found] = builder.close().verify().findings
    assert found.actual == f"{SUPERVISOR}, who had been revoked"


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_correction_cannot_pass_off_another_supervisor_as_having_ordered_a_scan(builder, cards):
    def rename(event, private):
        if strikes := event.HasField("card_corrected"):
            private.staff_id, private.sealed_card = "staff:ghost", private.sealed_card or b"x"
        return strikes

    table = PhysicalTable(builder, GRAND_PRIX, cards)
    while not table.table.hand.reported:
        table.move()
    builder.dealer_cheat = lambda _, fact: rename(fact.event, fact.private) and None
    event = table.put_right(*table.table.hand.reported, format_cards([table.unseen()]))
    table.misdeal()
    builder.close()
    for hidden_cards in (True, False):
        assert_named(builder, event, hidden_cards=hidden_cards)


@pytest.mark.parametrize("cause", [VOID_CAUSE_MISDEAL, VOID_CAUSE_FOULED_DECK])
@pytest.mark.parametrize("is_physical", [True, False])
def test_a_void_that_no_ruling_allows_is_named(builder, cause, is_physical):
    table = PhysicalTable(builder, HOLDEM, SHOE) if is_physical else builder.open(HOLDEM)
    void = play.void_hand(table.table, table.table.hand_number, table.deck, cause)
    order = TablePrivate(staff_id="staff:one", approver_id="staff:two")
    builder.dealer_cheat = lambda _, fact: fact.private and fact.private.ClearField("croupier_id")
    event = table.do(void._replace(private=order))
    builder.close()
    assert_named(builder, event)


def test_a_hand_that_names_another_croupier_and_a_cashier_who_deals_are_named(builder):
    def rename(event, private):
        if strikes := event.HasField("hand_started"):
            private.croupier_id = "staff:one"
        return strikes

    table = PhysicalTable(builder, HOLDEM, SHOE, ROLE_CASHIER).play(1)
    cheat_once(builder, table, rename)
    assert {(each.check, each.actual) for each in builder.verify().findings} == {
        ("rules", "one by staff:one"),
        ("staff", f"{CROUPIER}, who has the role cashier"),
    }


def test_an_archive_may_end_between_two_cards_or_before_a_misdeal_is_dealt_again(builder, database):
    table, stored = PhysicalTable(builder, HOLDEM, SHOE).play(1), StoredJournal(builder, database)
    table.begin()
    for step in (table.move, table.misdeal):
        step()
        builder.settle()
        stored.archive()
    table.play(2)
    builder.settle()
    stored.store()
    assert stored.findings() == []
