"""A croupier's and a shoe's decisions at a table with physical cards."""

from typing import Any

from croupier.cards.card import check_cards, parse_cards
from croupier.cards.ranking import rank
from croupier.durations import MINUTE_MS
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.physical.card_seal import seal_card
from croupier.games.physical.hand import UNKNOWN, PhysicalHand
from croupier.games.physical.reasons import PhysicalReason
from croupier.games.reasons import TableReason
from croupier.games.table import play
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1 import physical_pb2 as pb
from croupier.v1.events_pb2 import Showdown, TableEvent, TablePrivate
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED

ALERT_MS = 2 * MINUTE_MS


def check_physical(table: Table) -> None:
    if not table.settings.cards:
        raise Refused(PhysicalReason.CARDS_ARE_SHUFFLED)


def check_croupier(table: Table, staff_id: str) -> None:
    check_physical(table)
    if not staff_id or staff_id != table.croupier_id:
        raise Refused(PhysicalReason.NOT_YOUR_TABLE, "take the table first")


def check_shoe(table: Table) -> None:
    check_physical(table)
    if table.settings.cards != pb.CARD_SOURCE_SHOE:
        # It would report hidden cards, which a keyed table takes for face-up ones.
        raise Refused(PhysicalReason.NOT_YOUR_TABLE, "this table's cards are keyed in")


def take_table(table: Table, staff_id: str, control_position: int = 0) -> Fact:
    """A revocation after `control_position` signs the croupier out."""
    check_physical(table)
    if table.status == TABLE_STATUS_CLOSED:
        raise Refused(TableReason.TABLE_NOT_OPEN)
    if staff_id in ("", table.croupier_id):
        raise Refused(PhysicalReason.CROUPIER_UNCHANGED)
    private = TablePrivate(croupier_id=staff_id, control_position=control_position)
    return Fact(TableEvent(croupier_changed=pb.CroupierChanged(present=True)), private)


def leave_table(table: Table) -> Fact:
    if not table.croupier_id:
        raise Refused(PhysicalReason.CROUPIER_UNCHANGED)
    return by_croupier(table, TableEvent(croupier_changed=pb.CroupierChanged()))


def by_croupier(table: Table, event: TableEvent) -> Fact:
    return Fact(event, TablePrivate(croupier_id=table.croupier_id))


def read_card(code: str) -> int:
    """Unlike `parse_cards`, it keeps the code out of its refusal: that may be nearly a card."""
    try:
        (card,) = parse_cards(code)
    except (Refused, ValueError):
        raise Refused(PhysicalReason.UNKNOWN_CARD) from None
    return card


def report_card(table: Table, deck: Deck, card: int, step: int = 0) -> Fact:
    """Takes the card that is due. A `step` of 0 is whichever is open."""
    hand = table.hand
    if not isinstance(hand, PhysicalHand) or not hand.due:
        is_stopped = isinstance(hand, PhysicalHand) and hand.repeated
        raise Refused(PhysicalReason.HAND_STOPPED if is_stopped else PhysicalReason.NO_CARD_DUE)
    _check_step(hand, step or hand.step)
    if order := hand.rescan:
        return correction(table, hand, deck, order.place, card, order.staff_id, order.reason)
    _check_not_paused(table)
    repeated = card in deck.cards(hand)
    event = TableEvent(card_reported=pb.CardReported(at=hand.at(hand.due), repeated=repeated))
    if hand.keyed:
        event.card_reported.card = check_cards(bytes([card]))
    return _with_card(table, hand, deck, event, card)


def correction(
    table: Table,
    hand: PhysicalHand[Any],
    deck: Deck,
    place: int,
    card: int,
    staff_id: str,
    reason: str,
) -> Fact:
    old = deck.cards(hand)
    new = old[: place - 1] + check_cards(bytes([card])) + old[place:]
    known = new.replace(bytes([UNKNOWN]), b"")
    corrected = pb.CardCorrected(at=hand.at(place), repeated=len(set(known)) < len(known))
    if not corrected.repeated:
        hand.describe_face_up(corrected, new)
    # A repeated card may be in somebody's hand, so neither it nor the one it replaces is shown.
    if hand.keyed or (place in hand.face_up() and not (corrected.repeated or hand.repeated)):
        corrected.old_card, corrected.card = old[place - 1 : place], bytes([card])
    private = TablePrivate(staff_id=staff_id, reason=reason)
    if not hand.keyed:
        private.sealed_old_card = hand.reported[place]
    return _with_card(table, hand, deck, TableEvent(card_corrected=corrected), card, private)


def confirm_deal(table: Table, step: int) -> Fact:
    _check_confirmation(table, pb.DEAL_WAIT_FACE_DOWN, step)
    return by_croupier(table, TableEvent(deal_confirmed=pb.DealConfirmed()))


def confirm_result(table: Table, step: int) -> Fact:
    _check_confirmation(table, pb.DEAL_WAIT_RESULT, step)
    return by_croupier(table, TableEvent(result_confirmed=pb.ResultConfirmed()))


def result_to_confirm(table: Table, deck: Deck) -> Showdown | None:
    hand = table.hand
    if not isinstance(hand, PhysicalHand) or hand.wait != pb.DEAL_WAIT_RESULT:
        return None
    ranks = [rank(cards) for cards in hand.hands_to_rank(deck.cards(hand))]
    return play.show_down(table, hand, deck, ranks).event.showdown


def alert_ms(table: Table) -> int:
    """When the pit is told of a wait. It begins, and begins again, as a player's turn does."""
    return table.clock_ends_ms - table.settings.action_ms + ALERT_MS


def alert(table: Table, hand: PhysicalHand[Any], now_ms: int) -> Fact | None:
    if hand.overdue or now_ms < alert_ms(table):
        return None
    return by_croupier(table, TableEvent(deal_overdue=pb.DealOverdue(wait=hand.wait)))


def _with_card(
    table: Table,
    hand: PhysicalHand[Any],
    deck: Deck,
    event: TableEvent,
    card: int,
    private: TablePrivate | None = None,
) -> Fact:
    private = private or TablePrivate()
    private.croupier_id = table.croupier_id
    if not hand.keyed:
        private.sealed_card = seal_card(deck.secret, hand.readings, card)
    return Fact(event, private)


def _check_confirmation(table: Table, wait: pb.DealWait.ValueType, step: int) -> None:
    hand = table.hand
    if not isinstance(hand, PhysicalHand) or hand.wait != wait:
        raise Refused(PhysicalReason.NOTHING_TO_CONFIRM)
    _check_step(hand, step)
    _check_not_paused(table)


def _check_step(hand: PhysicalHand[Any], step: int) -> None:
    if step != hand.step:
        raise Refused(PhysicalReason.DEAL_MOVED_ON)


def _check_not_paused(table: Table) -> None:
    if table.status == TABLE_STATUS_PAUSED:
        raise Refused(TableReason.TABLE_PAUSED)
