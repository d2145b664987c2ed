"""What is counted for one player towards another.

A *cell* is a family of chances, the *spot* that one came in, and *marks* for what the player did.
A pair is compared with others only within a spot, so that a friend whom one always meets in the
blinds, or with a short stack, does not look special.
"""

from enum import IntEnum

SPOT_BITS, MARK_BITS = 9, 9


class Family(IntEnum):
    # These three have no spots. The first two count under the player with the lower number.
    SHARED_HANDS = 0
    SHARED_TERMINAL = 1
    NET_GIVEN = 2  # equity, in hundredths of a big blind
    # A hand that both chose to play.
    POT = 3
    # A chance to bet or raise with the other as the only opponent.
    ALONE = 4
    # The same, with a third player in the pot.
    WITH_THIRD = 5
    # Before the flop, a chance to play a weak hand when only the other has come in.
    JOINING = 6
    # After the flop, an answer to the other's bet, with nobody else in the pot.
    ANSWER = 7


# The marks of a POT.
STRONG_FOLD, CHEAP_FOLD, BIG_CHEAP_FOLD, WEAK_CALLS = 1, 2, 4, 8
GIFT, BIG_GIFT, HUGE_GIFT, BIG_LOSS = 16, 32, 64, 128
BET_FOLD = 256
# The marks of ALONE and WITH_THIRD.
HELD_BACK, RAISED = 1, 2
# ALONE on the turn or the river, when nobody has bet since the flop came.
UNBET = 8
# The marks of JOINING and ANSWER. An ANSWER may also be RAISED.
FOLDED, PLAYED = 1, 4

# A spot's lowest two bits say how good the player's cards are.
WEAK, FAIR, STRONG, UNKNOWN = range(4)
# The next two give the kind of game.
RING, HEADS_UP, SHORT_STACKS, FIXED_LIMIT = (each << 2 for each in range(4))
# The next three give the turn.
AFTER_CALLING, FIRST, CHECKED_TO, FACING_BET, FACING_RAISE, FACING_THIRD = (
    each << 4 for each in range(6)
)
# The last two are the street when ALONE. WITH_THIRD they are these.
STREET_SHIFT = 7
AFTER_FLOP, PARTNER_STRONG = 1 << 7, 1 << 8

# JOINING and ANSWER grade cards more finely, and have the price in place of the turn.
PRICE_SHIFT = 4
# JOINING then has the player's blind, and whether the other came in from the last three seats.
IN_SMALL_BLIND, IN_BIG_BLIND, OPENED_LATE = 1 << 6, 1 << 7, 1 << 8
# ANSWER has whether the player was ahead, and then the street.
AHEAD = 1 << 6

CARDS_MASK, GAME_MASK, TURN_MASK = 3, 3 << 2, 7 << 4


def cell(family: Family, spot: int = 0, marks: int = 0) -> int:
    return (family << SPOT_BITS | spot) << MARK_BITS | marks
