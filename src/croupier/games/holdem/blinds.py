"""The bets that players must make before the cards are dealt."""

from croupier.v1.holdem_pb2 import (
    FORCED_BET_ANTE,
    FORCED_BET_BIG_BLIND,
    FORCED_BET_DEAD_BLIND,
    FORCED_BET_POST,
    FORCED_BET_SMALL_BLIND,
    FORCED_BET_STRADDLE,
    ForcedBet,
    HoldemSettings,
    HoldemStart,
)

DEAD_BETS = (FORCED_BET_ANTE, FORCED_BET_DEAD_BLIND)

# The player's place clockwise from the button, the kind, and the amount in full.
Due = tuple[int, ForcedBet.ValueType, int]


def forced_bets(
    start: HoldemStart, players: list[HoldemStart.Player], rules: HoldemSettings
) -> tuple[list[Due], int]:
    """In the order of posting, and the place of the blind who acts last."""
    small_cents, big_cents = rules.small_blind_cents, rules.big_blind_cents
    due: list[Due] = []
    if (ante_cents := rules.ante_cents) and not rules.big_blind_ante:
        due += [(place, FORCED_BET_ANTE, ante_cents) for place in range(len(players))]

    # The big blind comes first heads-up, and when the small blind is dead.
    last = big = 0 if players[0].seat == start.big_blind_seat else 1
    if players[big - 1].seat == start.small_blind_seat:
        due.append((1 - big, FORCED_BET_SMALL_BLIND, small_cents))
    due.append((big, FORCED_BET_BIG_BLIND, big_cents))
    if ante_cents and rules.big_blind_ante and players[big].stack_cents > big_cents:
        due.append((big, FORCED_BET_ANTE, ante_cents))

    straddle_cents = rules.straddle_cents if len(players) > 2 else 0
    for place, player in enumerate(players[big + 1 :], big + 1):
        dead_cents = small_cents if player.posts_dead_blind else 0
        if dead_cents:
            due.append((place, FORCED_BET_DEAD_BLIND, dead_cents))
        if place == big + 1 and 0 < straddle_cents <= player.stack_cents - ante_cents - dead_cents:
            due.append((place, FORCED_BET_STRADDLE, straddle_cents))
            last = place
        elif player.posts_big_blind:
            due.append((place, FORCED_BET_POST, big_cents))
    return due, last
