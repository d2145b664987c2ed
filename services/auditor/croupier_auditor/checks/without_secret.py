"""Decides a hand again without its secret: while it is in play, or without the auditor's key.

The rules run on a stand-in deck, in which card 0 is first, card 1 second and so on. Each card that
the table turned up is then accepted in its place. So all is checked but the shuffle and the mucked
hands.
"""

from croupier.cards.card import DECK, check_cards
from croupier.cards.ranking import rank
from croupier.cards.shuffle import SECRET_BYTES
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.game import Hand
from croupier.games.table import house, play
from croupier.games.table.replay import expected_event
from croupier.games.table.state import Table
from croupier.v1.events_pb2 import TableEvent

PLACES = Deck(bytes(SECRET_BYTES), bytes(DECK))

_WORST_RANK = 1


class SecretlessReplay:
    def __init__(self) -> None:
        self._shown: dict[int, int] = {}

    def expected_event(self, table: Table, recorded: Fact) -> TableEvent | None:
        event = recorded.event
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
