"""Pairs of bots who cheat. They see each other's cards, and otherwise play honestly."""

from dataclasses import dataclass
from enum import StrEnum

from bench.cheats.honest import Honest, Style
from bench.cheats.room import BIG_BLIND, CALLS, FOLDS, Deal

_LEAST = 1  # a bet or raise, which the room lifts to the least that is allowed


class Way(StrEnum):
    BET_AND_FOLD = "bets, and folds to a raise"
    STRONG_FOLD = "folds strong hands"
    PAY_OFF = "pays off with weak hands"
    MIXED = "all three in turn"


@dataclass
class Cheat:
    """One of a pair. Its `scheme` is shared with the other."""

    honest: Honest
    scheme: "Dumping | SoftPlay | Squeezing"
    partner: str

    @property
    def name(self) -> str:
        return self.honest.name

    @property
    def style(self) -> Style:
        return self.honest.style

    def choose(self, deal: Deal, place: int) -> int:
        choice, names = self.honest.choose(deal, place), [bot.name for bot in deal.bots]
        if self.partner not in names:
            return choice
        partner = names.index(self.partner)
        if deal.betting.players[partner].folded:
            return choice
        return self.scheme.choose(deal, place, partner, choice)


@dataclass(eq=False)
class Dumping:
    """In some hands, the giver loses about `big_blinds` to the taker on purpose."""

    giver: str
    way: Way
    big_blinds: float
    share: float  # of their hands, in which they look for a chance
    sets_up: bool = True  # or else they wait for a pot that both would have played anyway

    def choose(self, deal: Deal, place: int, partner: int, honestly: int) -> int:
        gives = deal.bots[place].name == self.giver
        giver, taker = (place, partner) if gives else (partner, place)
        if self not in deal.plans:
            deal.plans[self] = self._plan(deal, giver, taker)
        if not (plan := deal.plans[self]):
            return honestly
        if not (deal.board or self.sets_up):
            return honestly
        if not deal.board:
            # They get to the flop cheaply, and give up if a third player makes that dear.
            if deal.betting.bet_cents > 4 * BIG_BLIND:
                deal.plans[self] = None
                return honestly
            return 5 * BIG_BLIND // 2 if not deal.raises else CALLS
        if deal.rivals(place) != [partner]:
            return honestly
        way, amount = plan
        if way == Way.PAY_OFF:
            return self._pay_off(deal, place, giver, taker, amount, honestly)
        if way == Way.STRONG_FOLD and deal.strength(giver) <= max(0.7, deal.strength(taker)):
            return CALLS
        left = amount - deal.betting.players[giver].staked_cents
        if gives:
            if deal.owed(place):
                deal.plans["dumped", self] = True
                return FOLDS
            return self._towards(deal, place, left)
        if deal.owed(place):
            if left > amount / 4 and len(deal.board) < 5:
                return CALLS
            return _LEAST if way == Way.BET_AND_FOLD else deal.raise_by(place, 0.6)
        return CALLS

    def _plan(self, deal: Deal, giver: int, taker: int) -> tuple[Way, int] | None:
        random, way = deal.random, self.way
        if random.random() >= self.share:
            return None
        if way == Way.MIXED:
            way = random.choice((Way.BET_AND_FOLD, Way.STRONG_FOLD, Way.PAY_OFF))
        if way == Way.PAY_OFF and deal.strength(taker) < deal.strength(giver):
            return None
        return way, round(self.big_blinds * BIG_BLIND * random.uniform(0.7, 1.3))

    def _pay_off(
        self, deal: Deal, place: int, giver: int, taker: int, amount: int, honestly: int
    ) -> int:
        if deal.strength(giver) > 0.5 or deal.strength(taker) < 0.5:
            return CALLS if not deal.owed(place) else honestly
        left = amount - deal.betting.players[taker].staked_cents
        if place == taker:
            return self._towards(deal, place, left) if left > 0 else CALLS
        if deal.owed(place) and left <= amount / 4:
            deal.plans["dumped", self] = True
        return CALLS

    def _towards(self, deal: Deal, place: int, left: int) -> int:
        """A bet that would put in what is left by the river, in bets that grow."""
        streets = 6 - len(deal.board)
        return max(_LEAST, left // (2**streets - 1))


@dataclass(eq=False)
class SoftPlay:
    """Alone in a pot, they check or call in a share of the hands in which they would have bet."""

    share: float
    only_strong: bool = False  # they still bluff each other, to be seen to bet

    def choose(self, deal: Deal, place: int, partner: int, honestly: int) -> int:
        if honestly <= CALLS or deal.rivals(place) != [partner]:
            return honestly
        if not deal.plans.setdefault(self, deal.random.random() < self.share):
            return honestly
        is_strong = deal.strength(place) > (0.62 if deal.board else 0.9)
        return CALLS if is_strong or not self.only_strong else honestly


@dataclass(eq=False)
class Squeezing:
    """With a third player in the pot and a good hand between them, both raise in turn."""

    share: float

    def choose(self, deal: Deal, place: int, partner: int, honestly: int) -> int:
        if not deal.plans.setdefault(self, deal.random.random() < self.share):
            return honestly
        rivals, own, theirs = deal.rivals(place), deal.strength(place), deal.strength(partner)
        if max(own, theirs) < (0.7 if deal.board else 0.88):
            return honestly
        if rivals == [partner]:
            return CALLS
        if partner not in rivals or deal.raises >= 3:
            return honestly
        return deal.raise_by(place, 0.5)
