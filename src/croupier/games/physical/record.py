"""The cards of a finished physical hand, from its events alone."""

from collections.abc import Iterable
from typing import NamedTuple

from croupier.games.events import Fact
from croupier.games.physical.card_seal import open_card
from croupier.v1.physical_pb2 import CARD_USE_BOARD, CardPlace


class HandCards(NamedTuple):
    players: dict[int, bytes]  # by sitting
    board: bytes
    # Burn cards, the one set aside, and board cards that the hand ended without turning up.
    others: bytes


def cards_of(facts: Iterable[Fact], secret: bytes) -> HandCards:
    """Each card as it stood after any correction. With no secret, only the public ones."""
    known: dict[int, tuple[CardPlace, int]] = {}
    board, shown = b"", dict[int, bytes]()
    for event, private in facts:
        board += event.cards_dealt.board_cards
        shown |= {hand.sitting: hand.cards for hand in event.hands_shown.hands}
        shown |= {each.sitting: each.cards for each in event.showdown.results if each.cards}
        name = event.WhichOneof("fact")
        if name in ("card_reported", "card_corrected"):
            report = getattr(event, name)
            if secret and private and private.sealed_card:
                known[report.at.place] = report.at, open_card(secret, private.sealed_card)
            elif report.card:
                known[report.at.place] = report.at, report.card[0]
            if name == "card_corrected" and not report.repeated:
                board = report.board
                shown |= {hand.sitting: hand.cards for hand in report.shown}
        elif name == "card_exposed" and (exposed := known.pop(event.card_exposed.at.place, None)):
            known[event.card_exposed.burn.place] = event.card_exposed.burn, exposed[1]
        for place in event.board_returned.places:
            known.pop(place, None)
    players, others = dict[int, bytes](), b""
    for at, card in (known[place] for place in sorted(known)):
        if at.sitting:
            players[at.sitting] = players.get(at.sitting, b"") + bytes([card])
        elif at.use != CARD_USE_BOARD or at.number > len(board):
            others += bytes([card])
    return HandCards(players | shown, board, others)
