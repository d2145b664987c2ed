"""The betting of one hand: whose turn it is, what they may do, and what they have put in.

It knows no cards and no events, so a live table and a hand history are judged by the same code.
A bet or raise is always named by the player's total for the street.
"""

from dataclasses import dataclass
from functools import lru_cache

from croupier.games.game import Option
from croupier.games.holdem.reasons import HoldemReason
from croupier.games.reasons import TableReason
from croupier.games.setting_checks import check_whole_chips
from croupier.refusals import Refused
from croupier.v1 import action_pb2, holdem_pb2
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.holdem_pb2 import BettingLimit

FOLD = action_pb2.ACTION_KIND_FOLD
CHECK = action_pb2.ACTION_KIND_CHECK
CALL = action_pb2.ACTION_KIND_CALL
BET = action_pb2.ACTION_KIND_BET
RAISE = action_pb2.ACTION_KIND_RAISE

NO_LIMIT = holdem_pb2.BETTING_LIMIT_NO_LIMIT
POT_LIMIT = holdem_pb2.BETTING_LIMIT_POT_LIMIT
FIXED_LIMIT = holdem_pb2.BETTING_LIMIT_FIXED_LIMIT

PREFLOP, FLOP, TURN, RIVER = range(4)
USUAL_MAX_RAISES = 3

_NOT_ACTED = -1
_FOLD, _CHECK = Option(FOLD), Option(CHECK)


@lru_cache(maxsize=4096)
def _call(cents: int) -> Option:
    return Option(CALL, cents, cents)


@dataclass(slots=True)
class Stakes:
    limit: BettingLimit.ValueType
    # The least bet before the turn, and from it. They differ only in fixed-limit.
    small_bet_cents: int
    big_bet_cents: int
    max_raises: int
    chip_cents: int


@dataclass(slots=True)
class Player:
    sitting: int
    stack_cents: int  # not yet put in
    bet_cents: int = 0  # on this street
    staked_cents: int = 0  # on all streets
    dead_cents: int = 0  # antes and dead blinds, which count towards no call
    folded: bool = False
    answered_cents: int = _NOT_ACTED  # the street's bet when the player last acted


@dataclass(slots=True)
class Betting:
    stakes: Stakes
    players: list[Player]  # clockwise from the button
    live: int  # how many have not folded
    able: int  # how many of those still have chips
    raise_cents: int  # a full bet or raise adds this much
    street: int = PREFLOP
    turn: Player | None = None
    place: int = 0  # of the player whose turn it is
    bet_cents: int = 0  # what a player must have in to stay
    pot_cents: int = 0
    aggressor: Player | None = None
    short_blinds_cents: int = 0  # what all-in blinds could not pay
    # Fixed-limit: the last bet or raise that counted as one, and how many have.
    full_bet_cents: int = 0
    full_bets: int = 0

    @classmethod
    def new(cls, stakes: Stakes, players: list[Player]) -> "Betting":
        return cls(stakes, players, len(players), len(players), stakes.small_bet_cents)

    def post_dead(self, player: Player, cents: int) -> None:
        player.dead_cents += self._take(player, cents)

    def post_matched_ante(self, player: Player, cents: int) -> None:
        """Counts the ante as a stake, so that one who cannot cover it wins only what they match."""
        player.staked_cents += self._take(player, cents)

    def post_live(self, player: Player, cents: int) -> None:
        """A short blind does not lower the price: the others call it in full."""
        paid_cents = self._take(player, cents)
        player.bet_cents += paid_cents
        player.staked_cents += paid_cents
        self.short_blinds_cents += cents - paid_cents
        if cents > self.bet_cents:
            self.bet_cents = cents

    def open(self, last_blind: int) -> None:
        """Starts the first round, left of the player in that place."""
        self.full_bet_cents, self.full_bets = self.bet_cents, int(self.bet_cents > 0)
        # The least raise over a straddle is to twice it.
        if self.stakes.limit != FIXED_LIMIT and self.bet_cents > self.raise_cents:
            self.raise_cents = self.bet_cents
        self._pass_turn(last_blind)

    def gather_bets(self) -> None:
        for player in self.players:
            player.bet_cents, player.answered_cents = 0, _NOT_ACTED
        self.bet_cents = self.short_blinds_cents = self.full_bet_cents = self.full_bets = 0

    def next_street(self) -> None:
        self.gather_bets()
        self.street += 1
        self.aggressor = None
        stakes = self.stakes
        self.raise_cents = stakes.small_bet_cents if self.street < TURN else stakes.big_bet_cents
        self._pass_turn(-1)

    def options(self, player: Player) -> tuple[Option, ...]:
        owed_cents, stack_cents = self.bet_cents - player.bet_cents, player.stack_cents
        if owed_cents >= stack_cents:
            return _FOLD, Option(CALL, stack_cents, stack_cents, True)
        stay = _call(owed_cents) if owed_cents else _CHECK
        if self._reason_against_raising(player):
            return _FOLD, stay
        least, most = self._raise_range(player)
        all_in = most == player.bet_cents + stack_cents
        return _FOLD, stay, Option(RAISE if self.bet_cents else BET, least, most, all_in)

    def cost(self, player: Player, kind: ActionKind.ValueType, total_cents: int) -> int:
        """What an action would put in, or else `Refused`."""
        if kind == FOLD:
            return 0
        owed_cents = self.bet_cents - player.bet_cents
        if kind == CHECK:
            if owed_cents:
                raise Refused(HoldemReason.CHECK_FACING_BET)
            return 0
        if kind == CALL:
            if not owed_cents:
                raise Refused(HoldemReason.NOTHING_TO_CALL)
            return owed_cents if owed_cents < player.stack_cents else player.stack_cents
        if kind not in (BET, RAISE):
            raise Refused(TableReason.ACTION_NOT_ALLOWED, "fold, check, call, bet or raise")
        if kind == BET and self.bet_cents:
            raise Refused(HoldemReason.BET_ALREADY_MADE)
        if kind == RAISE and not self.bet_cents:
            raise Refused(HoldemReason.NOTHING_TO_RAISE)
        if owed_cents >= player.stack_cents:
            raise Refused(HoldemReason.NO_CHIPS_TO_RAISE)
        self._check_raise(player, total_cents)
        return total_cents - player.bet_cents

    def play(self, player: Player, kind: ActionKind.ValueType, cost_cents: int) -> None:
        """Applies an action that `cost` allowed."""
        if kind == FOLD:
            player.folded = True
            self.live -= 1
            self.able -= 1
        elif cost_cents:
            self._take(player, cost_cents)
            player.bet_cents += cost_cents
            player.staked_cents += cost_cents
            if player.bet_cents > self.bet_cents:
                self._raised(player)
        player.answered_cents = self.bet_cents
        self._pass_turn(self.place)

    def _take(self, player: Player, cents: int) -> int:
        if cents >= player.stack_cents:
            cents = player.stack_cents
            self.able -= cents > 0
        player.stack_cents -= cents
        self.pot_cents += cents
        return cents

    def _raised(self, player: Player) -> None:
        total_cents = player.bet_cents
        if self.stakes.limit != FIXED_LIMIT:
            # An all-in for less leaves the size of a full raise as it was.
            if total_cents - self.bet_cents > self.raise_cents:
                self.raise_cents = total_cents - self.bet_cents
        elif 2 * (total_cents - self.full_bet_cents) >= self.raise_cents:
            # Half a bet or more counts as a bet. A smaller all-in may be completed.
            self.full_bet_cents = total_cents
            self.full_bets += 1
        self.bet_cents, self.aggressor = total_cents, player

    def _reason_against_raising(self, player: Player) -> HoldemReason | None:
        if self.stakes.limit == FIXED_LIMIT:
            if self.full_bets > self.stakes.max_raises:
                return HoldemReason.RAISES_CAPPED
            is_open = self.full_bet_cents > player.answered_cents
        else:
            is_open = (
                player.answered_cents == _NOT_ACTED
                or self.bet_cents - player.answered_cents >= self.raise_cents
            )
        return None if is_open else HoldemReason.BETTING_NOT_REOPENED

    def _raise_range(self, player: Player) -> tuple[int, int]:
        """The range of a bet or raise. Opponents' stacks set no limit: the excess goes back."""
        most = all_in = player.bet_cents + player.stack_cents
        least = self.bet_cents + self.raise_cents
        if self.stakes.limit == FIXED_LIMIT:
            least = most = min(all_in, self.full_bet_cents + self.raise_cents)
        elif self.stakes.limit == POT_LIMIT:
            call_cents = self.bet_cents - player.bet_cents
            pot_raise = self.bet_cents + self.pot_cents + self.short_blinds_cents + call_cents
            most = min(all_in, max(least, pot_raise))
        return least if least < most else most, most

    def _check_raise(self, player: Player, total_cents: int) -> None:
        if reason := self._reason_against_raising(player):
            raise Refused(reason)
        least, most = self._raise_range(player)
        if least <= total_cents <= most:
            check_whole_chips(total_cents, self.stakes.chip_cents)
            return
        if total_cents < least:
            reason = HoldemReason.BET_TOO_SMALL
        elif total_cents > player.bet_cents + player.stack_cents:
            reason = HoldemReason.BET_OVER_STACK
        else:
            reason = HoldemReason.BET_OVER_LIMIT
        raise Refused(reason, min_cents=str(least), max_cents=str(most))

    def _pass_turn(self, place: int) -> None:
        """Passes the turn left. A round ends once all who can act have answered the bet."""
        self.turn = None
        if self.live < 2 or not self.able:
            return
        players = self.players
        count = len(players)
        while True:
            place = (place + 1) % count
            player = players[place]
            if not player.folded and player.stack_cents:
                break
        if player.answered_cents < self.bet_cents and (self.able > 1 or self._is_outbet(player)):
            self.turn, self.place = player, place

    def _is_outbet(self, player: Player) -> bool:
        """Whether a player is behind. With all others all-in, only then must they act."""
        return any(p.bet_cents > player.bet_cents and not p.folded for p in self.players)
