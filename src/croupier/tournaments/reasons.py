"""The refusals of a tournament."""

from enum import auto

from croupier.refusals import Reason, Status

_BAD, _NOT_NOW = Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION


class TournamentReason(Reason):
    BAD_SERIES = auto(), _BAD, "A series is named by 1 to 30 lower-case letters, digits and hyphens"
    NO_SUCH_TOURNAMENT = auto(), Status.NOT_FOUND, "The floor has no such tournament"
    TOURNAMENT_OVER = auto(), _NOT_NOW, "The tournament has ended or was cancelled"
    TOURNAMENT_STARTED = auto(), _NOT_NOW, "The tournament has started"
    TOURNAMENT_NOT_STARTED = auto(), _NOT_NOW, "The tournament has not started"
    TOURNAMENT_QUARANTINED = auto(), _NOT_NOW, "The tournament met an error and waits for the pit"

    ENTRIES_CLOSED = auto(), _NOT_NOW, "The tournament takes no more entries"
    TOURNAMENT_FULL = auto(), _NOT_NOW, "The tournament is full"
    ALREADY_ENTERED = auto(), Status.ALREADY_EXISTS, "The player is in the tournament"
    NO_RE_ENTRY = auto(), _NOT_NOW, "The player may not enter again"
    NOT_ENTERED = auto(), Status.NOT_FOUND, "The player is not in the tournament"
    DISQUALIFIED = auto(), _NOT_NOW, "The player is disqualified"
    LAST_PLAYER = auto(), _NOT_NOW, "Nobody else is left in the tournament"

    PURCHASE_PENDING = auto(), _NOT_NOW, "The wallet has yet to answer the last purchase"
    PURCHASE_TOO_LATE = auto(), _NOT_NOW, "The sale closed first, and the money has gone back"
    NO_REBUY = auto(), _NOT_NOW, "No rebuy is on offer to the player"
    NO_ADD_ON = auto(), _NOT_NOW, "No add-on is on offer to the player"

    NO_DEAL_NOW = auto(), _NOT_NOW, "No deal can be proposed now"
    NO_SUCH_DEAL = auto(), _NOT_NOW, "That deal is not waiting for the player's answer"
    BAD_SHARES = auto(), _BAD, "A deal shares all the unpaid prizes among all who are left"
    PRIZES_PAID = auto(), _NOT_NOW, "A prize or bounty has been paid, so it can only roll forward"
