import json

import pytest

from croupier.cards.card import format_cards
from croupier.client.receipt_recorder import ReceiptRecorder
from croupier.client.receipts import CheckedReceipt
from croupier.client.stakes import Game
from croupier.durations import HOUR_MS
from tests.client.harness import play_hand
from tests.support.commands import croupier


@pytest.fixture
async def played(harness):
    """A seat after one round, and the updates that it was sent."""
    table_id = await harness.open_table(Game.GRAND_PRIX, between_hands_ms=HOUR_MS)
    terminal, updates = await harness.terminal(), []
    (await terminal.watch(table_id)).listeners.append(updates.append)
    seats = await harness.deal(terminal, table_id)
    await play_hand(seats)
    return seats[0], updates


async def test_a_round_leaves_a_receipt_of_what_the_player_saw(played):
    seat, _ = played
    [checked] = seat.receipts
    assert checked.check.fair and checked.own_entropy in checked.receipt.entropy
    assert checked.check.hands[seat.number] == seat.cards
    assert CheckedReceipt.from_json(checked.to_json()) == checked


async def test_a_player_who_was_sent_other_cards_than_the_deck_gives_finds_out(played):
    seat, updates = played
    recorder = ReceiptRecorder(seat)
    for update in updates:
        for own in update.own:
            own.cards = bytes((card + 4) % 52 for card in own.cards)
        recorder(update)
    [fault] = seat.receipts[-1].check.faults
    assert fault.endswith(f"the deck gives {format_cards(seat.cards)}")


async def test_the_command_passes_a_saved_receipt_and_fails_a_changed_one(played, tmp_path):
    text, file = played[0].receipts[0].to_json(), tmp_path / "receipt.json"
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "was fair" in croupier("receipt", "check", file).stdout
    file.write_text(json.dumps(json.loads(text) | {"own_entropy": "00" * 16}))
    assert (
        "own entropy is not in the shuffle" in croupier("receipt", "check", file, status=1).stdout
    )
    file.write_text(json.dumps(json.loads(text) | {"secret": "no"}))
    assert "secret must be hexadecimal" in croupier("receipt", "check", file, status=2).stderr
