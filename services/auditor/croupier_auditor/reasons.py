"""The refusals of the auditor's calls about the past."""

from enum import auto

from croupier.refusals import Reason, Status


class HistoryReason(Reason):
    NO_SUCH_TABLE = auto(), Status.NOT_FOUND, "The journal has no such table"
    NO_SUCH_PLAYER = auto(), Status.NOT_FOUND, "The ledger has no money of such a player"
    HAND_NOT_FOUND = auto(), Status.NOT_FOUND, "The journal has no such hand"
    HAND_IN_PLAY = auto(), Status.FAILED_PRECONDITION, "The hand has not ended"
    SECRET_LOST = auto(), Status.FAILED_PRECONDITION, "The auditor cannot open the hand's secret"
    NOT_YOUR_HISTORY = auto(), Status.PERMISSION_DENIED, "A player may see only their own history"
    ONLY_AUDITORS = auto(), Status.PERMISSION_DENIED, "Only an auditor may see cards never shown"
    NEWER_HISTORY = auto(), Status.FAILED_PRECONDITION, "This release cannot replay the table"
    NEEDS_THE_FLOOR = auto(), Status.FAILED_PRECONDITION, "Only a running floor can answer that"
