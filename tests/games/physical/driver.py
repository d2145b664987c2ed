"""Tables with physical cards for tests, each with a croupier who has taken it."""

from contextlib import contextmanager
from copy import deepcopy

import pytest

from croupier.cards.card import parse_cards
from croupier.games.table import dealing, pit, rulings
from croupier.games.table.view import public_view
from croupier.refusals import Refused
from croupier.v1 import physical_pb2 as pb
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.games.driver import TableDriver
from tests.games.grand_prix.driver import GrandPrixDriver, settings
from tests.games.holdem.driver import HoldemDriver

SHOE, KEYED = pb.CARD_SOURCE_SHOE, pb.CARD_SOURCE_KEYED
CROUPIER, SUPERVISOR = "staff:carl", "staff:sue"
ORDER = TablePrivate(staff_id=SUPERVISOR, reason="misread")


class Dealing:
    """What a croupier, a shoe and a supervisor do at a `TableDriver`'s table."""

    @property
    def deal_view(self):
        return public_view(self.table).deal

    @property
    def due(self):
        """Such as `seat 2 card 1`, `burn 1`, `face_down`, or empty."""
        view = self.deal_view
        if view.wait != pb.DEAL_WAIT_CARD:
            return pb.DealWait.Name(view.wait).removeprefix("DEAL_WAIT_").lower() * bool(view.wait)
        use = pb.CardUse.Name(view.due.use).removeprefix("CARD_USE_").lower()
        return f"{f'seat {view.due.seat} card' if view.due.seat else use} {view.due.number}"

    def take(self, staff_id=CROUPIER):
        self.do(dealing.take_table(self.table, staff_id))

    def report(self, cards):
        for card in parse_cards(cards) if isinstance(cards, str) else cards:
            self.do(dealing.report_card(self.table, self.deck, card))

    def confirm(self):
        is_deal = self.deal_view.wait == pb.DEAL_WAIT_FACE_DOWN
        decide = dealing.confirm_deal if is_deal else dealing.confirm_result
        self.do(decide(self.table, self.deal_view.step))

    def deal_from(self, deck):
        """Does all that the table waits for, with the cards of a deck that is dealt in order."""
        while (hand := self.table.hand) and hand.wait:
            if hand.due:
                self.report([deck[hand.due - 1]])
            else:
                self.confirm()

    def misdeal(self):
        self.do(rulings.declare_misdeal(self.table, self.table.hand_number))

    def expose(self, place):
        self.do(rulings.declare_exposed(self.table, self.table.hand_number, place))

    def early_board(self):
        self.do(rulings.declare_early_board(self.table, self.table.hand_number))

    def correct(self, place, card):
        hand, (card,) = self.table.hand_number, parse_cards(card)
        return self.do(rulings.correct_card(self.table, self.deck, hand, place, card, ORDER))

    def put_right(self, place, card):
        """Corrects a card in the way that the table allows."""
        if self.table.hand.keyed:
            return self.correct(place, card)
        self.rescan(place)
        return self.do(dealing.report_card(self.table, self.deck, parse_cards(card)[0]))

    def rescan(self, place):
        self.do(rulings.order_rescan(self.table, self.table.hand_number, place, ORDER))

    def own_cards(self, sitting):
        return self.table.hand.cards(sitting, self.deck.cards(self.table.hand))

    def restart(self):
        self.do(pit.restart_clocks())

    @contextmanager
    def refusal(self, reason):
        """The command within is refused for that reason, and changes nothing."""
        before = deepcopy(self.table)
        with pytest.raises(Refused) as refused:
            yield refused
        assert refused.value.reason == reason
        assert self.table == before


class Holdem(Dealing, HoldemDriver):
    """Seat 1 has the button, and the first hand waits for its first card."""

    def __init__(self, cards, stacks=(100, 100, 100), **settings):
        super().__init__(stacks, cards=cards, **settings)
        self.take()

    @property
    def turn(self):
        return self.table.hand and self.table.hand.waiting_for and super().turn


class GrandPrix(Dealing, GrandPrixDriver):
    """The first round is open for bets."""

    def __init__(self, cards, players=1, seed=0, **rules):
        terms = settings(**rules)
        terms.cards = cards
        TableDriver.__init__(self, terms, seed)
        self.set_status(TABLE_STATUS_PAUSED)
        self.players = [self.join(f"player-{n}", 10_000) for n in range(players)]
        self.set_status(TABLE_STATUS_OPEN)
        self.take()

    def all_bet(self):
        for sitting in self.players:
            self.bet(sitting, entropy=b"")

    def all_ride(self, bet):
        for sitting in self.players:
            self.choose(sitting, bet, True)
