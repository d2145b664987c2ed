"""Where the chips go when the betting is over: uncalled bets, side pots, rake and odd chips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from croupier.games.holdem.betting import Player
from croupier.money import BASIS_POINTS

_staked = attrgetter("staked_cents")


@dataclass(slots=True)
class Rake:
    basis_points: int = 0
    cap_cents: int = 0


NO_RAKE = Rake()


@dataclass(slots=True)
class Pot:
    amount_cents: int  # before rake and drop
    rake_cents: int
    contenders: list[Player]  # clockwise from the button
    drop_cents: int = 0  # for the bad-beat jackpot


def make_pots(
    players: Sequence[Player], chip_cents: int, rake: Rake = NO_RAKE
) -> tuple[list[Pot], Player, int]:
    """The pots, the live player who bet most, and the part of that bet which nobody called.

    The main pot is first, and has the dead money. Only a live all-in starts a side pot.
    """
    live, stakes, dead_cents = [], [], 0
    for player in players:
        stakes.append(player.staked_cents)
        dead_cents += player.dead_cents
        if not player.folded:
            live.append(player)
    stakes.sort()
    if len(live) == 1:
        bettor, levels = live[0], [live[0].staked_cents]
    else:
        bettor, levels = max(live, key=_staked), sorted(set(map(_staked, live)))
    uncalled_cents = levels[-1] - stakes[-2] if levels[-1] > stakes[-2] else 0

    pots = []
    potted_cents = raked_cents = 0
    for level in levels:
        if level == levels[-1]:
            # Folded chips stay in, even those that no live player matched.
            reached_cents = dead_cents + sum(stakes) - uncalled_cents
        else:
            reached_cents = dead_cents + sum([min(stake, level) for stake in stakes])
        if reached_cents == potted_cents:
            continue
        # Each pot pays the rate in its turn, until the cap is reached.
        due_cents = min(rake.cap_cents, reached_cents * rake.basis_points // BASIS_POINTS)
        due_cents -= due_cents % chip_cents
        contenders = [player for player in live if player.staked_cents >= level]
        pots.append(Pot(reached_cents - potted_cents, due_cents - raked_cents, contenders))
        potted_cents, raked_cents = reached_cents, due_cents
    return pots, bettor, uncalled_cents


def collected_pots(players: Sequence[Player]) -> list[Pot]:
    """The pots during a hand, before rake and without the bets of the street in play."""
    collected = [
        Player(p.sitting, 0, 0, p.staked_cents - p.bet_cents, p.dead_cents, p.folded)
        for p in players
    ]
    return make_pots(collected, 1)[0]


def split(pot: Pot, ranks: Mapping[int, int], chip_cents: int) -> list[tuple[int, int]]:
    """Each winner's sitting and share. `ranks` is by sitting, and a lone contender needs none.

    Odd chips go one each to the winners, clockwise from the button.
    """
    prize_cents = pot.amount_cents - pot.rake_cents - pot.drop_cents
    if len(pot.contenders) == 1:
        return [(pot.contenders[0].sitting, prize_cents)]
    best = max([ranks[player.sitting] for player in pot.contenders])
    winners = [player.sitting for player in pot.contenders if ranks[player.sitting] == best]
    chips, odd_cents = divmod(prize_cents, chip_cents * len(winners))
    shares = []
    for winner in winners:
        extra_cents = min(chip_cents, odd_cents)
        odd_cents -= extra_cents
        shares.append((winner, chips * chip_cents + extra_cents))
    return shares
