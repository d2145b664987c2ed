"""The dealing at a table with physical cards, as anyone may see it."""

from typing import Any

from croupier.games.physical.hand import PhysicalHand
from croupier.games.table.state import Table
from croupier.v1.physical_pb2 import CARD_USE_BOARD, DEAL_WAIT_CROUPIER, DealView
from croupier.v1.table_pb2 import TableView


def show_deal(table: Table, view: TableView) -> None:
    """Adds the dealing to a view that has the game's part."""
    deal, hand = view.deal, table.hand
    deal.has_croupier = bool(table.croupier_id)
    if not isinstance(hand, PhysicalHand):
        if not table.croupier_id:
            deal.wait = DEAL_WAIT_CROUPIER
        return
    deal.wait, deal.step, deal.overdue = hand.wait, hand.step, hand.overdue
    if place := hand.due:
        deal.due.CopyFrom(hand.at(place))
    deal.rescan, deal.burn_stays = hand.rescan is not None, hand.burn_stays
    deal.may_declare_misdeal = not hand.reason_against_misdeal()
    deal.may_declare_early_board = not hand.reason_against_early_board()
    for place in sorted({*hand.reported, *hand.out_of_deck()}):
        deal.cards.append(_card(hand, place, view))


def _card(hand: PhysicalHand[Any], place: int, view: TableView) -> DealView.Card:
    card = DealView.Card(
        at=(at := hand.at(place)),
        reported=place in hand.reported,
        may_correct=not hand.reason_against_correcting(place),
        may_expose=not hand.reason_against_exposing(place),
    )
    if hand.keyed:
        card.card = hand.reported.get(place, b"")
    elif place in hand.face_up():
        cards = view.board if at.use == CARD_USE_BOARD else hand.shown_cards(at.sitting)
        card.card = cards[at.number - 1 : at.number]
    return card
