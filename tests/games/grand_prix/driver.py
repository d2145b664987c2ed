"""Grand Prix tables for tests, and short ways to play at them."""

from croupier.cards.card import parse_cards
from croupier.games.grand_prix.pay_table import STANDARD_PAYS
from croupier.v1.action_pb2 import (
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_WITHDRAW,
)
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED, TableSettings
from tests.games.driver import TableDriver

ACTION_MS = 30_000
BETWEEN_HANDS_MS = 1_000
FIVE_CARD_BONUS = {
    "stake_cents": 100,
    "prizes_cents": [100 * prize for prize in (20000, 2000, 400, 200, 50, 25, 5)],
}
THREE_CARD_BONUS = {"min_bet_cents": 100, "max_bet_cents": 2500, "pays": [50, 40, 30, 6, 3, 1]}


def settings(**rules):
    limits = {"min_bet_cents": 500, "max_bet_cents": 5000, "pays": STANDARD_PAYS}
    return TableSettings(
        name="Test",
        seats=7,
        chip_cents=100,
        min_buy_in_cents=1500,
        max_buy_in_cents=10**10,
        action_ms=ACTION_MS,
        between_hands_ms=BETWEEN_HANDS_MS,
        absence_ms=600_000,
        grand_prix=limits | rules,
    )


class GrandPrixDriver(TableDriver):
    """A table whose first round is open. `deck` lists each hand and then the dealer's cards."""

    def __init__(self, players=1, deck="", stack_cents=10_000, seed=0, **rules):
        super().__init__(settings(**rules), seed)
        self.stacked.append(parse_cards(deck))
        self.set_status(TABLE_STATUS_PAUSED)
        self.players = [self.join(f"player-{n}", stack_cents) for n in range(players)]
        self.set_status(TABLE_STATUS_OPEN)

    @property
    def showdown(self):
        return self.facts("showdown")[-1]

    def bet(self, sitting, cents=1000, **fields):
        usual = {
            "bets_cents": [cents] * 3,
            "commitment": self.table.commitment,
            "entropy": self.random.randbytes(16),
        }
        return self.act(sitting, ACTION_KIND_PLACE_BETS, **usual | fields)

    def choose(self, sitting, bet, rides):
        kind = ACTION_KIND_LET_IT_RIDE if rides else ACTION_KIND_WITHDRAW
        return self.act(sitting, kind, bet=bet)

    def play(self, bets=(1000,), rides=(True, True), **fields):
        """Everyone bets and makes the same choices. Gives the showdown."""
        for sitting, cents in zip(self.players, bets, strict=True):
            self.bet(sitting, cents, **fields)
        for bet, choice in enumerate(rides, start=1):
            for sitting in self.players:
                self.choose(sitting, bet, choice)
        return self.showdown

    def cards(self, sitting):
        return self.table.hand.cards(sitting, self.deck.cards(self.table.hand))
