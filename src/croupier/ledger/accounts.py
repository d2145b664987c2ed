"""Account names. A balance is the sum of an account's postings, and all balances add up to zero."""

from croupier.games.registry import GAMES

PLAYER, CHIPS, HELD, DRAWER = "player:", "chips:", "held:", "drawer:"
TOURNAMENT, JACKPOT = "tournament:", "jackpot:"

# Cash on hand shows below zero, as the other side of what players are owed. That goes for these
# three accounts and for drawers. `CASH` has what went through no drawer, as in release 0.1.0.
CASH = "cage:cash"
VAULT = "cage:vault"
BANK = "cage:bank"
PLAY_MONEY = "cage:play-money"
ADJUSTMENTS = "house:adjustments"
ERRORS = "house:errors"
# What counts found over, less what they found short.
VARIANCES = "house:variances"
TOURNAMENT_FEES = "house:tournament-fees"
# What the house adds to make up tournaments' guarantees.
OVERLAYS = "house:overlays"
# What the house puts into jackpots, to open them and to top them up to their seeds.
JACKPOT_SEEDS = "house:jackpot-seeds"
# A bad-beat drop, between its hand's entry and its jackpot's. The two are committed together.
JACKPOT_DROP = "house:jackpot-drop"

# Each is listed once, though games may share one, as raked games do.
_GAME_ACCOUNTS = sorted({game.house_account for game in GAMES.values()})

# The accounts that the books' totals always list.
FLOOR_ACCOUNTS = (CASH, PLAY_MONEY, *_GAME_ACCOUNTS, ADJUSTMENTS, ERRORS)
_NAMED_ACCOUNTS = frozenset(
    (*FLOOR_ACCOUNTS, VAULT, BANK, VARIANCES, TOURNAMENT_FEES, OVERLAYS, JACKPOT_SEEDS)
)


def player(player_id: str) -> str:
    """A player's available money. The stream of their statement has the same name."""
    return f"{PLAYER}{player_id}"


def chips(table_id: str, sitting: int) -> str:
    return f"{CHIPS}{table_id}:{sitting}"


def held(table_id: str, hand: int, sitting: int) -> str:
    return f"{HELD}{table_id}:{hand}:{sitting}"


def held_prize(table_id: str, hand: int, sitting: int) -> str:
    """A prize from a jackpot's meter, which is decided apart from any other win of its hand."""
    return f"{held(table_id, hand, sitting)}:jackpot"


def jackpot(jackpot_id: str) -> str:
    """Its meter, reserve and overflow."""
    return f"{JACKPOT}{jackpot_id}"


def tournament(tournament_id: str) -> str:
    """Its prizes, bounties and fees, until they are paid."""
    return f"{TOURNAMENT}{tournament_id}"


def drawer(number: int) -> str:
    return f"{DRAWER}{number}"


def is_cash(account: str) -> bool:
    """Whether it is a place where cash is: a drawer, the vault, the bank or "cage:cash"."""
    return account.startswith(DRAWER) or account in (CASH, VAULT, BANK)


def may_go_negative(account: str) -> bool:
    """Whether it is the cage's or the house's. Every other account is owed to a player."""
    return account in _NAMED_ACCOUNTS or account.startswith(DRAWER)
