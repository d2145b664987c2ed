"""What terminals make of a table's updates: the meter, and prizes in receipts."""

from collections import deque
from types import SimpleNamespace

import pytest

from croupier.client.receipt_recorder import ReceiptRecorder
from croupier.client.table import Table
from croupier.games.grand_prix.receipt import DealReceipt, ProgressiveOutcome
from croupier.jackpots.pools import meters_of
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.table_pb2 import TableView
from croupier_console.table_view.state import TableViewState
from tests.auditor.journal_builder import GRAND_PRIX
from tests.jackpots.decks import ENTROPY, ROYALS
from tests.jackpots.terms import progressive

ANNOUNCED = ProgressiveOutcome(1_00, 0, "royal_flush", 10_000_40)


@pytest.fixture
def royal(casino):
    """The winner's sitting, the round's update, and the meter's that follows it."""
    casino.open_jackpot("gold", progressive())
    table = casino.open_table(GRAND_PRIX, "one", "gold")
    [hit] = table.play_secret(ROYALS[0]).jackpot.hits
    casino.settle()
    view, [meter] = TableView(settings=table.table.settings), meters_of(casino.pools)
    events = [fact.event for fact, _ in table.history]
    events = [event for event in events if event.hand == meter.wins[0].hand]
    updates = TableUpdate(view=view, events=events), TableUpdate(view=view, jackpot=meter)
    return table.table.sittings[hit.sitting], *updates


@pytest.mark.parametrize("taken_at_once", [False, True])
def test_a_seats_receipt_gets_the_prize_once_it_is_announced(royal, taken_at_once):
    winner, played, announced = royal
    seat = SimpleNamespace(table=Table("one"), sitting=winner.id, number=winner.seat)
    seat.entropy, seat.receipts, seat.has_left, seat.failure = ENTROPY, deque(), False, None
    seat.table.listeners.append(ReceiptRecorder(seat))
    seat.table.apply(played)
    assert seat.receipts[0].receipt.progressive[winner.seat].meter_prize_cents == 0
    if taken_at_once:
        seat.receipts.clear()
    seat.table.apply(announced), seat.table.apply(announced)
    [checked] = seat.receipts
    assert checked.check.fair and checked.receipt.progressive[winner.seat] == ANNOUNCED


def test_a_web_terminals_receipt_gets_the_prize_once_it_is_announced(royal):
    winner, played, announced = royal
    state = TableViewState()
    for update, prize_cents in (played, 0), (announced, 10_000_40), (announced, 10_000_40):
        state.apply(update)
        bet = DealReceipt.from_json(state.past[0].receipt).progressive[winner.seat]
        assert bet == ANNOUNCED._replace(meter_prize_cents=prize_cents)
    assert state.announced_hands == 1


def test_a_terminal_that_was_away_drops_the_meter_of_a_jackpot_that_the_table_left(royal):
    *_, announced = royal
    table = Table("one")
    table.apply(announced)
    assert table.jackpot.meter_cents == 10_000_00
    announced.view.settings.jackpot_id = ""
    table.apply(TableUpdate(view=announced.view))
    assert not table.jackpot.jackpot_id
