"""Honest bots, from tight and careful to those who call or bluff with anything."""

from dataclasses import dataclass, field
from math import log2
from random import Random
from typing import NamedTuple

from bench.cheats.room import BIG_BLIND, CALLS, FOLDS, Deal


class Style(NamedTuple):
    plays: float  # the share of starting hands
    aggression: float  # how often it bets a hand that is worth it
    bluffs: float
    stubbornness: float  # taken off the strength that a call needs
    bet_pots: float
    adapts: float  # how far it plays each opponent by that opponent's style


STYLES = {
    "solid": Style(0.23, 0.75, 0.20, 0.00, 0.65, 1.0),
    "loose and aggressive": Style(0.36, 0.85, 0.32, 0.04, 0.80, 1.0),
    "tight": Style(0.13, 0.55, 0.05, -0.08, 0.55, 0.3),
    "calls too much": Style(0.50, 0.30, 0.05, 0.17, 0.45, 0.0),
    "bluffs too much": Style(0.55, 0.90, 0.48, 0.10, 1.00, 0.0),
    "timid": Style(0.35, 0.35, 0.08, -0.10, 0.35, 0.0),
}
# Half of a room knows how to play.
_SHARES = (7, 3, 3, 3, 1, 3)


@dataclass
class Honest:
    name: str
    style: Style
    # By opponent: a liking or a grudge, which makes it bet a little less or more.
    moods: dict[str, float] = field(default_factory=dict)

    @classmethod
    def at_random(cls, name: str, random: Random) -> "Honest":
        [style] = random.choices(list(STYLES.values()), _SHARES)
        return cls(name, Style(*(each * random.uniform(0.8, 1.2) for each in style)))

    def choose(self, deal: Deal, place: int) -> int:
        style, random, owed = self.style, deal.random, deal.owed(place)
        rivals = deal.rivals(place)
        strength = deal.strength(place) + random.gauss(0, 0.04 if deal.board else 0.02)
        mood, bluffs, slack = 1.0, style.bluffs / max(len(rivals), 1), style.stubbornness
        if len(rivals) == 1:
            rival = deal.bots[rivals[0]]
            if rival.name not in self.moods:
                self.moods[rival.name] = random.lognormvariate(0, 0.08)
            mood, theirs = self.moods[rival.name], getattr(rival, "style", style)
            bluffs *= 1 - 2.5 * style.adapts * theirs.stubbornness
            slack += 0.25 * style.adapts * (theirs.bluffs - 0.2)
        wants_to_bet = random.random() < style.aggression * mood
        wager = deal.raise_by(place, style.bet_pots * random.uniform(0.7, 1.3))
        if not deal.board:
            return self._before_flop(deal, place, strength, wants_to_bet, bluffs * mood)
        if not owed:
            bets = wants_to_bet if strength > 0.62 else random.random() < bluffs * mood
            return wager if bets else CALLS
        odds = owed / (deal.betting.pot_cents + owed)
        needed = 0.22 + 0.55 * odds + 0.045 * log2(1 + owed / BIG_BLIND) + 0.08 * (deal.raises - 1)
        if strength > 0.8 + 0.04 * deal.raises and wants_to_bet:
            return wager
        if deal.raises == 1 and random.random() < bluffs * mood / 4:
            return wager
        return CALLS if strength > min(needed - slack, 0.85) else FOLDS

    def _before_flop(
        self, deal: Deal, place: int, strength: float, wants_to_bet: bool, bluffs: float
    ) -> int:
        # It plays more hands with few left to act, and fewer at a higher price.
        price = max(deal.owed(place) / BIG_BLIND, 0.5)
        plays = self.style.plays * (0.6 + 2.4 / deal.betting.live) / price**0.55
        if strength < 1 - max(plays, 0.03):
            return FOLDS
        is_worth_it = not deal.raises or strength > 1 - plays / 3
        raises = wants_to_bet if is_worth_it else deal.random.random() < bluffs / 2
        return deal.raise_by(place, 0.4 + self.style.bet_pots / 2) if raises else CALLS
