"""Deciding again what a croupier, a shoe or a supervisor did with real cards."""

from typing import Any

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.physical.hand import PhysicalHand
from croupier.games.table import dealing, play, rulings
from croupier.games.table.state import Table
from croupier.v1.events_pb2 import (
    VOID_CAUSE_FOULED_DECK,
    VOID_CAUSE_MISDEAL,
    TableEvent,
    TablePrivate,
)

_BY_THE_CROUPIER = ("deal_confirmed", "result_confirmed", "card_exposed", "board_returned")


def expected_command(table: Table, recorded: Fact, deck: Deck) -> Fact | None:
    """None for an event that is not of the dealing, or that nobody asks for."""
    event, private = recorded.event, recorded.private or TablePrivate()
    name, cause = event.WhichOneof("fact"), event.hand_voided.cause
    step = table.hand.decision if table.hand else 0
    if name in _BY_THE_CROUPIER or cause == VOID_CAUSE_MISDEAL:
        dealing.check_croupier(table, private.croupier_id)
    match name:
        case "croupier_changed" if event.croupier_changed.present:
            return dealing.take_table(table, private.croupier_id)
        case "croupier_changed":
            return dealing.leave_table(table)
        case "card_reported":
            return _report(table, deck, event.card_reported.card, private)
        case "card_corrected":
            return _correction(table, deck, event, private)
        case "rescan_ordered":
            return rulings.order_rescan(table, event.hand, event.rescan_ordered.at.place, private)
        case "deal_confirmed":
            return dealing.confirm_deal(table, step)
        case "result_confirmed":
            return dealing.confirm_result(table, step)
        case "card_exposed":
            return rulings.declare_exposed(table, event.hand, event.card_exposed.at.place)
        case "board_returned":
            return rulings.declare_early_board(table, event.hand)
        case "hand_voided" if cause == VOID_CAUSE_MISDEAL:
            return rulings.declare_misdeal(table, event.hand)
        case "hand_voided" if cause == VOID_CAUSE_FOULED_DECK:
            return play.void_hand(table, event.hand, deck, rulings.void_cause(table))
    return None


def check_ordered(hand: PhysicalHand[Any], place: int, staff_id: str) -> None:
    """A shoe's card is corrected only by a scan, in the name of the supervisor who ordered it."""
    if not hand.rescan or (hand.rescan.place, hand.rescan.staff_id) != (place, staff_id):
        raise ValueError("no such scan was ordered")


def _report(table: Table, deck: Deck, public: bytes, private: TablePrivate) -> Fact:
    if private.terminal_id:
        dealing.check_shoe(table)
    else:
        dealing.check_croupier(table, private.croupier_id)
    return dealing.report_card(table, deck, _card(table, deck, public, private))


def _correction(table: Table, deck: Deck, event: TableEvent, private: TablePrivate) -> Fact:
    hand, corrected = table.hand, event.card_corrected
    if not private.staff_id:
        raise ValueError("a correction names its supervisor")
    card = _card(table, deck, corrected.card, private)
    if isinstance(hand, PhysicalHand) and private.sealed_card:
        check_ordered(hand, corrected.at.place, private.staff_id)
        return dealing.report_card(table, deck, card)
    return rulings.correct_card(table, deck, event.hand, corrected.at.place, card, private)


def _card(table: Table, deck: Deck, public: bytes, private: TablePrivate) -> int:
    is_keyed = isinstance(table.hand, PhysicalHand) and table.hand.keyed
    return public[0] if is_keyed else deck.open_card(private.sealed_card)
