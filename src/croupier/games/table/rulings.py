"""What a croupier declares, and what a supervisor corrects, when real cards go wrong."""

from typing import Any

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.physical.hand import PhysicalHand
from croupier.games.physical.reasons import PhysicalReason
from croupier.games.reasons import TableReason
from croupier.games.table import dealing
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1.events_pb2 import (
    VOID_CAUSE_FOULED_DECK,
    VOID_CAUSE_MISDEAL,
    VOID_CAUSE_SUPERVISOR,
    HandVoided,
    TableEvent,
    TablePrivate,
    VoidCause,
)
from croupier.v1.physical_pb2 import RescanOrdered


def declare_misdeal(table: Table, hand_number: int) -> Fact:
    _check(_in_play(table, hand_number).reason_against_misdeal())
    return _ruling(table, None)


def declare_exposed(table: Table, hand_number: int, place: int) -> Fact:
    hand = _in_play(table, hand_number)
    _check(hand.reason_against_exposing(place))
    return _ruling(table, hand.expose(place))


def declare_early_board(table: Table, hand_number: int) -> Fact:
    hand = _in_play(table, hand_number)
    _check(hand.reason_against_early_board())
    return _ruling(table, hand.early_board())


def correct_card(
    table: Table, deck: Deck, hand_number: int, place: int, card: int, order: TablePrivate
) -> Fact:
    """Replaces a keyed card. `order` names the supervisor and the reason.

    Even a face-up card of a shoe's is never typed: whether the hand then stopped would tell the
    supervisor if a player holds the card that they chose.
    """
    hand = _in_play(table, hand_number)
    _check(hand.reason_against_correcting(place))
    if not hand.keyed:
        raise Refused(PhysicalReason.CARD_IS_SCANNED)
    return dealing.correction(table, hand, deck, place, card, order.staff_id, order.reason)


def order_rescan(table: Table, hand_number: int, place: int, order: TablePrivate) -> Fact:
    """Makes the next report the correction of a card. It takes the place of any earlier order."""
    hand = _in_play(table, hand_number)
    _check(hand.reason_against_correcting(place))
    if hand.keyed:
        raise Refused(PhysicalReason.UNKNOWN_CARD, "with no shoe to scan it, give the right card")
    private = TablePrivate(croupier_id=table.croupier_id)
    private.MergeFrom(order)
    return Fact(TableEvent(rescan_ordered=RescanOrdered(at=hand.at(place))), private)


def void_cause(table: Table) -> VoidCause.ValueType:
    """What a void by supervisors is recorded as."""
    is_fouled = isinstance(table.hand, PhysicalHand) and table.hand.repeated
    return VOID_CAUSE_FOULED_DECK if is_fouled else VOID_CAUSE_SUPERVISOR


def _in_play(table: Table, hand_number: int) -> PhysicalHand[Any]:
    dealing.check_physical(table)
    if not isinstance(table.hand, PhysicalHand) or hand_number != table.hand_number:
        raise Refused(TableReason.NO_SUCH_HAND)
    return table.hand


def _check(bar: PhysicalReason | None) -> None:
    if bar:
        raise Refused(bar)


def _ruling(table: Table, event: TableEvent | None) -> Fact:
    misdeal = TableEvent(hand_voided=HandVoided(cause=VOID_CAUSE_MISDEAL))
    return dealing.by_croupier(table, event or misdeal)
