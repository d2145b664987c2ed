"""Showing one's cards by choice, once a hand is over. Nobody waits for it."""

from croupier.cards.shuffle import SHUFFLES, commitment
from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.table.remembered import FinishedHand
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1.events_pb2 import HandShown, TableEvent


def showable(table: Table, sitting_id: int, hand_number: int) -> FinishedHand:
    """The hand, if the player may show it. They may until the next hand's showdown."""
    table.sitting(sitting_id)
    hand = table.finished
    if hand is None or hand.number != hand_number or sitting_id not in hand.unshown:
        raise Refused(TableReason.NOTHING_TO_SHOW)
    return hand


def cards_of(hand: FinishedHand, sitting_id: int, secret: bytes) -> bytes:
    """The player's cards in that hand, dealt again from its secret."""
    if commitment(secret).hex() != hand.commitment:
        raise ValueError(f"the secret is not that of hand {hand.number}")
    places = hand.unshown[sitting_id]
    deck = SHUFFLES[hand.shuffle_version](secret, (), max(places) + 1)
    return bytes(deck[place] for place in places)


def show(table: Table, sitting_id: int, hand_number: int, cards: bytes) -> Fact:
    """`cards` come from `cards_of`, which takes a secret that a replay may not have."""
    showable(table, sitting_id, hand_number)
    return Fact(TableEvent(sitting=sitting_id, hand_shown=HandShown(hand=hand_number, cards=cards)))
