"""Runs a table's pure rules as the dealer does, with a fake clock and seeded decks."""

import random

from croupier.cards.ranking import rank
from croupier.games.deck import Deck
from croupier.games.table import chips, house, pit, play, replay, seating
from croupier.games.table.settings import check_settings
from croupier.games.table.state import Table
from croupier.v1.action_pb2 import Action


class TableDriver:
    def __init__(self, settings, seed=0):
        check_settings(settings)
        self.table = Table.new("test", settings)
        self.now_ms = 1_000_000
        self.random = random.Random(seed)
        self.stacked = []  # the cards of the next decks, where a test needs certain ones
        self.deck = Deck(b"")
        self.history = []  # (fact, the deck of its hand)
        self.do(pit.open_table(self.table))

    @property
    def events(self):
        return [fact.event for fact, _ in self.history]

    def facts(self, name):
        return [getattr(event, name) for event in self.events if event.HasField(name)]

    def do(self, fact):
        """Applies a decided event and all that the house does after it."""
        self._apply(fact)
        self.wait(0)
        return fact.event

    def wait(self, milliseconds):
        self.now_ms += milliseconds
        while step := house.next_step(self.table, self.deck, self.now_ms):
            if isinstance(step, house.NeedsDeck):
                stacked = self.stacked.pop(0) if self.stacked else b""
                self.deck = Deck(self.random.randbytes(32), stacked)
                step = play.start_hand(self.table, step.plan, self.deck)
            elif isinstance(step, house.NeedsRanks):
                ranks = [rank(cards) for cards in step.cards]
                step = play.show_down(self.table, step.hand, self.deck, ranks)
            self._apply(step)

    def join(self, player_id, cents, seat=0, post_blind=False):
        """Sits down and buys chips. Pause the table first to seat several for one hand."""
        sitting = self.do(seating.sit(self.table, player_id, seat, post_blind=post_blind)).sitting
        self.buy(sitting, cents)
        return sitting

    def buy(self, sitting, cents):
        self.do(chips.request_buy_in(self.table, sitting, cents, self.now_ms))
        self.do(chips.close_buy_in(self.table, sitting, granted=True))

    def act(self, sitting, kind, **fields):
        decision = self.table.hand.decision if self.table.hand else 0
        return self.do(play.act(self.table, sitting, decision, Action(kind=kind, **fields)))

    def set_status(self, status):
        self.do(pit.set_status(self.table, status))

    def replayed(self):
        """A second table built from the events, each of which the rules must give again."""
        table = Table.new(self.table.id, self.events[0].table_opened.settings)
        for fact, deck in self.history:
            assert replay.expected_event(table, fact, deck) == fact.event
            table.evolve(fact)
        return table

    def _apply(self, fact):
        self.table.apply(fact, self.now_ms)
        self.history.append((fact, self.deck))
