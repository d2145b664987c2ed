"""The refusals that every table can give, whatever its game."""

from enum import auto

from croupier.refusals import Reason, Status

_BAD, _NOT_NOW = Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION


class TableReason(Reason):
    BAD_SETTINGS = auto(), _BAD, "The settings are not allowed"
    BAD_TABLE_ID = auto(), _BAD, "A table id is 1 to 40 lower-case letters, digits and hyphens"
    TABLE_EXISTS = auto(), Status.ALREADY_EXISTS, "A table has that id"
    TABLE_NOT_OPEN = auto(), _NOT_NOW, "The table is closed or closing"
    TABLE_PAUSED = auto(), _NOT_NOW, "The table is paused"
    TABLE_FROZEN = auto(), _NOT_NOW, "The table is frozen until a supervisor releases it"
    TOURNAMENT_TABLE = (
        auto(),
        _NOT_NOW,
        "Only its tournament seats, sells chips at or runs this table",
    )
    STATUS_UNCHANGED = auto(), _NOT_NOW, "The table is in that state already"

    NO_SUCH_SEAT = auto(), _BAD, "The table has no such seat"
    SEAT_TAKEN = auto(), _NOT_NOW, "The seat is taken"
    TABLE_FULL = auto(), _NOT_NOW, "No seat is free"
    WAITING_LIST_FULL = auto(), Status.RESOURCE_EXHAUSTED, "The waiting list is full"
    ALREADY_SEATED = auto(), Status.ALREADY_EXISTS, "A player has one seat at a table"
    NO_SUCH_SITTING = auto(), Status.NOT_FOUND, "No such sitting is at the table"
    NOT_SEATED = auto(), _NOT_NOW, "The player is still on the waiting list"
    ALREADY_LEAVING = auto(), _NOT_NOW, "The player is leaving"
    ALREADY_SITTING_OUT = auto(), _NOT_NOW, "The player is sitting out"
    SEAT_IS_FIXED = auto(), _NOT_NOW, "The player's terminal is fixed to one table and seat"
    BAD_MOVE = auto(), _NOT_NOW, "A player moves only to another open table of the same stakes"

    BUY_IN_PENDING = auto(), _NOT_NOW, "The wallet has yet to answer the last buy-in"
    NO_BUY_IN_PENDING = auto(), _NOT_NOW, "No buy-in is waiting for an answer"
    BUY_IN_OUT_OF_RANGE = auto(), _BAD, "The buy-in is outside the table's range"
    NOT_WHOLE_CHIPS = auto(), _BAD, "The amount is not a whole number of chips"

    NO_SUCH_HAND = auto(), _NOT_NOW, "That hand is not in play"
    NOTHING_TO_SHOW = auto(), _NOT_NOW, "The player has no unshown cards in the last finished hand"
    NOT_YOUR_TURN = auto(), _NOT_NOW, "The table is not waiting for this player"
    DECISION_CLOSED = auto(), _NOT_NOW, "That decision is not open"
    ACTION_NOT_ALLOWED = auto(), _NOT_NOW, "The action is not one of the legal ones"
