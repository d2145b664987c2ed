"""The exact best strategy for a Grand Prix table's own pay table.

It takes no bonus bet. Its one side bet is the progressive, so that a floor of bots moves the meter.
"""

from random import Random

from croupier.client import actions
from croupier.client.seat import Seat
from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.odds import odds_at
from croupier.games.grand_prix.pay_table import STANDARD_PAYS
from croupier.v1.action_pb2 import Action, Turn
from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier.v1.table_pb2 import TableSettings

SETTINGS = TableSettings(
    name="Bots' Grand Prix",
    seats=7,
    chip_cents=1_00,
    grand_prix=GrandPrixSettings(min_bet_cents=1_00, max_bet_cents=25_00, pays=STANDARD_PAYS),
)

_RIDE = {bet: actions.let_it_ride(bet) for bet in (1, 2)}
_WITHDRAW = {bet: actions.withdraw(bet) for bet in (1, 2)}


class GrandPrixPlay:
    def __init__(self, seat: Seat, random: Random) -> None:
        self._seat = seat
        self._minimums = random.choice((1, 1, 2))
        settings = seat.table.settings
        self._study(settings, settings.grand_prix.min_bet_cents)
        self._rode = False

    def choose(self, turn: Turn) -> Action:
        seat, legal = self._seat, turn.legal_actions[0]
        table = seat.table
        if bet := legal.bet:
            self._rode = self._odds.rides(seat.cards + table.board, self._rode)
            return (_RIDE if self._rode else _WITHDRAW)[bet]
        bet_cents = min(self._minimums * legal.min_cents, legal.max_cents)
        if table.settings is not self._settings or bet_cents != self._bet_cents:
            self._study(table.settings, bet_cents)
        self._rode, stake_cents = False, self._progressive_cents
        if seat.stack_cents < BETS * bet_cents + stake_cents:
            stake_cents = 0
        return actions.place_bets(bet_cents, table.commitment, progressive_cents=stake_cents)

    def _study(self, settings: TableSettings, bet_cents: int) -> None:
        """Looks up what follows from the table's settings and the bet, which seldom change."""
        self._settings, self._bet_cents = settings, bet_cents
        self._odds = odds_at(settings, bet_cents)
        self._progressive_cents = settings.grand_prix.progressive.stake_cents
