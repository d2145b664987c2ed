"""Account names. A balance is the sum of an account's postings, and all balances add up to zero."""

from croupier.games.registry import GAMES

PLAYER, CHIPS, HELD = "player:", "chips:", "held:"

# Cash taken shows below zero here, as the other side of what players are owed.
CASH = "cage:cash"
PLAY_MONEY = "cage:play-money"
ADJUSTMENTS = "house:adjustments"
ERRORS = "house:errors"

# Each is listed once, though games may share one, as raked games do.
_GAME_ACCOUNTS = sorted({game.house_account for game in GAMES.values()})

# The accounts that are not owed to players.
FLOOR_ACCOUNTS = (CASH, PLAY_MONEY, *_GAME_ACCOUNTS, ADJUSTMENTS, ERRORS)


def player(player_id: str) -> str:
    """A player's available money. The stream of their statement has the same name."""
    return f"{PLAYER}{player_id}"


def chips(table_id: str, sitting: int) -> str:
    return f"{CHIPS}{table_id}:{sitting}"


def held(table_id: str, hand: int, sitting: int) -> str:
    return f"{HELD}{table_id}:{hand}:{sitting}"


def may_go_negative(account: str) -> bool:
    return account in FLOOR_ACCOUNTS
