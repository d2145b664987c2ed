"""The wallet's refusals."""

from enum import auto

from croupier.refusals import Reason, Status

_BAD, _NOT_NOW = Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION


class WalletReason(Reason):
    NO_SUCH_PLAYER = auto(), Status.NOT_FOUND, "No such player has an account"
    NOT_YOUR_ACCOUNT = auto(), Status.PERMISSION_DENIED, "The account is somebody else's"
    ACCOUNT_EXISTS = auto(), Status.ALREADY_EXISTS, "This person has an account"
    ACCOUNT_ERASED = auto(), _NOT_NOW, "The account is closed, and its details are erased"
    ACCOUNT_NOT_EMPTY = auto(), _NOT_NOW, "The player still has money or a seat"
    RETENTION_RUNNING = auto(), _NOT_NOW, "The details must still be kept"
    UNDER_AGE = auto(), _NOT_NOW, "The person is too young to play"
    INSUFFICIENT_FUNDS = auto(), _NOT_NOW, "The player does not have that much available"
    BALANCE_TOO_LARGE = auto(), _NOT_NOW, "The balance would pass the most that is allowed"
    NOT_A_DEMO = auto(), _NOT_NOW, "Play money exists only on a floor that was made as a demo"

    PLAYER_EXCLUDED = auto(), _NOT_NOW, "The player is self-excluded"
    NOT_BANNED = auto(), _NOT_NOW, "The player is not banned"
    PAYOUTS_FROZEN = auto(), _NOT_NOW, "The player's payouts are frozen"
    PAYOUTS_NOT_FROZEN = auto(), _NOT_NOW, "The player's payouts are not frozen"
    NEAR_MATCH_BARRED = auto(), _NOT_NOW, "A supervisor must decide if this is a barred player"
    DEPOSIT_LIMIT = auto(), _NOT_NOW, "The deposit would pass the player's limit"
    LOSS_LIMIT = auto(), _NOT_NOW, "Losing these chips would pass the player's limit"
    TIME_LIMIT = auto(), _NOT_NOW, "The player has reached their time limit"

    NO_SUCH_BUY_IN = auto(), Status.NOT_FOUND, "The journal holds no such request for chips"
    NO_SUCH_HELD_WIN = auto(), Status.NOT_FOUND, "No such win is waiting for a supervisor"
    TABLE_NOT_FROZEN = auto(), _NOT_NOW, "The table is not frozen"
    CORRECTION_NEEDED = auto(), _NOT_NOW, "The table's count cannot stand"
    PLAYER_STILL_SEATED = auto(), _NOT_NOW, "Only the count of a player who has left is corrected"

    NO_OPEN_DRAWER = auto(), _NOT_NOW, "There is no open drawer"
    NO_SUCH_DRAWER = auto(), Status.NOT_FOUND, "No drawer has that number"
    NOT_YOUR_DRAWER = auto(), Status.PERMISSION_DENIED, "The drawer is another cashier's"
    DRAWER_ALREADY_OPEN = auto(), Status.ALREADY_EXISTS, "The cashier has an open drawer"
    DRAWER_STILL_OPEN = auto(), _NOT_NOW, "The drawer is open, so it has no count to correct"
    COUNT_DIFFERS = auto(), _NOT_NOW, "The count differs, so count again or give a reason"
    COUNTED_SINCE = auto(), _NOT_NOW, "The drawer's cash has been counted again since"
    NO_SUCH_RECEIPT = auto(), Status.NOT_FOUND, "No receipt has that number"
    NOT_REVERSIBLE = auto(), _NOT_NOW, "Only a deposit, a payout or an adjustment is reversed"
    ALREADY_REVERSED = auto(), _NOT_NOW, "The receipt has already been reversed"

    FLOOR_NOT_SHUT = auto(), _NOT_NOW, "The floor is open, with no restore to finish"
    NO_SUCH_LOST_CASH = auto(), Status.NOT_FOUND, "No lost cash is listed under that receipt"
    RECEIPT_ON_RECORD = auto(), Status.ALREADY_EXISTS, "The ledger already holds that receipt"
    LOST_CASH_WAITING = auto(), _NOT_NOW, "Lost cash is still to be entered"
    LOSS_UNKNOWN = auto(), _NOT_NOW, "The restore could not list all that was lost"
    MONEY_STILL_OUT = auto(), _NOT_NOW, "The player has other money that may cover it"
    ALREADY_COVERED = auto(), _NOT_NOW, "The house has already covered money for this player"

    NO_SUCH_LIST = auto(), Status.NOT_FOUND, "The floor has no such table to wait for"
    ALREADY_WAITING = auto(), Status.ALREADY_EXISTS, "The player is on that waiting list"
    NOT_WAITING = auto(), Status.NOT_FOUND, "That place is no longer on a waiting list"
    LIST_FULL = auto(), Status.RESOURCE_EXHAUSTED, "The waiting list has no more room"
    BARRED_FROM_LISTS = auto(), _NOT_NOW, "A player who may not play cannot wait for a seat"

    BAD_CREDENTIALS = auto(), Status.UNAUTHENTICATED, "The sign-in details are wrong"
    LOCKED_OUT = auto(), Status.PERMISSION_DENIED, "There were too many wrong tries"
    TERMINAL_NEEDED = auto(), Status.PERMISSION_DENIED, "A player signs in at an enrolled terminal"
    NO_SESSION = auto(), _NOT_NOW, "The token did not come from signing in"
    BAD_ENROLMENT_CODE = auto(), Status.UNAUTHENTICATED, "The code is wrong, used or out of date"
    WEAK_SECRET = auto(), _BAD, "The PIN or password is not allowed"
    USERNAME_TAKEN = auto(), Status.ALREADY_EXISTS, "The username is taken, or once was"
    NICKNAME_TAKEN = auto(), Status.ALREADY_EXISTS, "Another player has that nickname"
    NO_SUCH_TERMINAL = auto(), Status.NOT_FOUND, "No such terminal is in use"
    SEAT_HAS_TERMINAL = auto(), Status.ALREADY_EXISTS, "Another terminal is fixed to that seat"
    NO_SUCH_STAFF = auto(), Status.NOT_FOUND, "No such member of staff works here"
    NO_SUCH_SUBJECT = auto(), Status.NOT_FOUND, "No player or terminal has that id"
