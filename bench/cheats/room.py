"""Deals no-limit hands to bots by the floor's own betting rules, and writes them as PHH fields."""

from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

from croupier.cards.card import DECK, format_cards
from croupier.client.bots.holdem import rough_strength
from croupier.games.holdem.betting import (
    BET,
    CALL,
    CHECK,
    FOLD,
    NO_LIMIT,
    RAISE,
    RIVER,
    Betting,
    Player,
    Stakes,
)

BIG_BLIND = 100
# What a bot may answer. Any higher number is a bet or raise to that total.
FOLDS, CALLS = -1, 0

_STAKES = Stakes(NO_LIMIT, BIG_BLIND, BIG_BLIND, 0, 1)
_BOARD_SIZES = (0, 3, 4, 5)


@dataclass
class Deal:
    """A hand in play. An honest bot looks at no cards but its own."""

    bots: list["Bot"]
    betting: Betting
    cards: list[bytes]
    random: Random
    board: bytes = b""
    entered: set[int] = field(default_factory=set)
    raises: int = 0  # on this street
    # What cheats have agreed for this hand.
    plans: dict[object, Any] = field(default_factory=dict)

    def strength(self, place: int) -> float:
        return rough_strength(self.cards[place], self.board)

    def rivals(self, place: int) -> list[int]:
        """The others who chose to play, and have not folded."""
        return [
            p for p in sorted(self.entered) if p != place and not self.betting.players[p].folded
        ]

    def owed(self, place: int) -> int:
        return self.betting.bet_cents - self.betting.players[place].bet_cents

    def raise_by(self, place: int, pots: float) -> int:
        return self.betting.bet_cents + round(pots * (self.betting.pot_cents + self.owed(place)))


class Bot(Protocol):
    name: str

    def choose(self, deal: Deal, place: int) -> int: ...


def play_hand(
    bots: list[Bot], stacks: list[int], random: Random
) -> tuple[dict[str, Any], dict[object, Any]]:
    """Gives the hand's fields, and the cheats' plans for it. The first bot is the small blind."""
    count, deck = len(bots), bytes(random.sample(DECK, 2 * len(bots) + 5))
    betting = Betting.new(_STAKES, list(map(Player, range(count), stacks)))
    deal = Deal(bots, betting, [deck[5 + 2 * p : 7 + 2 * p] for p in range(count)], random)
    small, big = (1, 0) if count == 2 else (0, 1)
    betting.post_live(betting.players[small], BIG_BLIND // 2)
    betting.post_live(betting.players[big], BIG_BLIND)
    betting.open(big)
    actions = [f"d dh p{p + 1} {format_cards(cards)}" for p, cards in enumerate(deal.cards)]
    while True:
        while betting.turn:
            actions.append(_act(deal, betting.turn))
        if betting.live == 1 or betting.street == RIVER:
            break
        betting.next_street()
        dealt, deal.board = len(deal.board), deck[: _BOARD_SIZES[betting.street]]
        actions.append(f"d db {format_cards(deal.board[dealt:])}")
        deal.raises = 0
    fields = {
        "variant": "NT",
        "antes": [0] * count,
        "blinds_or_straddles": [BIG_BLIND // 2, BIG_BLIND] + [0] * (count - 2),
        "min_bet": BIG_BLIND,
        "starting_stacks": stacks,
        "actions": actions,
        "players": [bot.name for bot in bots],
    }
    return fields, deal.plans


def _act(deal: Deal, player: Player) -> str:
    """Plays the legal action that is nearest to the bot's choice."""
    betting, place = deal.betting, player.sitting
    choice, owed = deal.bots[place].choose(deal, place), deal.owed(place)
    if choice == FOLDS and owed:
        betting.play(player, FOLD, 0)
        return f"p{place + 1} f"
    deal.entered.add(place)
    wager = betting.options(player)[-1]
    if choice > CALLS and wager.kind in (BET, RAISE) and betting.able > 1:
        total = min(max(choice, wager.min_cents), wager.max_cents)
        betting.play(player, wager.kind, total - player.bet_cents)
        deal.raises += 1
        return f"p{place + 1} cbr {total}"
    betting.play(player, CALL if owed else CHECK, min(owed, player.stack_cents))
    return f"p{place + 1} cc"
