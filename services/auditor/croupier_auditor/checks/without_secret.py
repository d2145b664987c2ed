"""Decides a hand again without its secret: while it is in play, or without the auditor's key.

The rules run on a stand-in deck, in which card 0 is first, card 1 second and so on. Each card that
the table turned up is then accepted in its place. So all is checked but the shuffle and the mucked
hands. Of a card that a shoe read, only its place is checked. A keyed hand needs no stand-in.
"""

from typing import Any

from croupier.cards.card import DECK, check_cards
from croupier.cards.ranking import rank
from croupier.cards.shuffle import SECRET_BYTES
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.game import Hand
from croupier.games.physical.hand import PhysicalHand
from croupier.games.table import house, play
from croupier.games.table.dealing_replay import check_ordered
from croupier.games.table.replay import expected_event
from croupier.games.table.state import Table
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.physical_pb2 import CardCorrected

PLACES = Deck(bytes(SECRET_BYTES), bytes(DECK))

_WORST_RANK = 1


class SecretlessReplay:
    def __init__(self) -> None:
        self._shown: dict[int, int] = {}

    def expected_event(self, table: Table, recorded: Fact) -> TableEvent | None:
        event = recorded.event
        if isinstance(hand := table.hand, PhysicalHand):
            if hand.keyed:
                return expected_event(table, recorded, Deck(b""))
            if event.HasField("card_reported") or event.HasField("card_corrected"):
                return self._reading(table, hand, recorded)
        if table.hand is not None and event.HasField("showdown"):
            return self._showdown(table, table.hand, event)
        # A decision is replayed as the player's own, even if the table made it for them. What the
        # table chooses depends on their cards, which are unknown here.
        expected = expected_event(table, Fact(event) if event.decision else recorded, PLACES)
        match expected and expected.WhichOneof("fact"):
            case _ if expected is None:
                pass
            case "hand_started":
                expected.hand_started.commitment = event.hand_started.commitment
            case "hand_voided":
                expected.hand_voided.secret = event.hand_voided.secret
            case "cards_dealt":
                dealt = expected.cards_dealt
                dealt.board_cards = self._accept(dealt.board_cards, event.cards_dealt.board_cards)
            case "hands_shown":
                for due, shown in zip(
                    expected.hands_shown.hands, event.hands_shown.hands, strict=False
                ):
                    due.cards = self._accept(due.cards, shown.cards)
        return expected

    def _reading(self, table: Table, hand: PhysicalHand[Any], recorded: Fact) -> TableEvent | None:
        (event, private), expected = recorded, TableEvent()
        if event.HasField("card_reported"):
            if not hand.due or hand.rescan:
                return None
            expected.card_reported.at.CopyFrom(hand.at(hand.due))
            expected.card_reported.repeated = event.card_reported.repeated
        else:
            corrected = event.card_corrected
            check_ordered(hand, corrected.at.place, private.staff_id if private else "")
            expected.card_corrected.CopyFrom(corrected)
            if not corrected.repeated:
                self._accept_again(hand, corrected)
        table.stamp(expected, event.time_ms)
        return expected

    def _accept_again(self, hand: PhysicalHand[Any], corrected: CardCorrected) -> None:
        """Takes the face-up cards as a correction leaves them."""
        places = CardCorrected()
        hand.describe_face_up(places, bytes(DECK))
        self._shown = {}
        self._accept(places.board, corrected.board)
        for due, shown in zip(places.shown, corrected.shown, strict=True):
            self._accept(due.cards, shown.cards)

    def _accept(self, places: bytes, cards: bytes) -> bytes:
        for place, card in zip(places, cards, strict=False):
            self._shown.setdefault(place, card)
        check_cards(bytes(self._shown.values()))
        return bytes(self._shown.get(place, place) for place in places)

    def _showdown(self, table: Table, hand: Hand, event: TableEvent) -> TableEvent | None:
        for result in event.showdown.results:
            if result.cards and hand.holds(result.sitting):
                self._accept(hand.cards(result.sitting, bytes(DECK)), result.cards)
        shown = set(self._shown.values())
        unseen = (card for card in DECK if card not in shown)
        cards = bytes(self._shown[at] if at in self._shown else next(unseen) for at in DECK)
        deck = Deck(event.showdown.secret, cards)
        step = house.next_step(table, deck, event.time_ms)
        if isinstance(step, house.NeedsRanks):
            ranks = [rank(own) if shown.issuperset(own) else _WORST_RANK for own in step.cards]
            step = play.show_down(table, hand, deck, ranks)
        if not isinstance(step, Fact):
            return None
        table.stamp(step.event, event.time_ms)
        return step.event
