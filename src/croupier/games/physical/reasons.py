"""The refusals of a table with physical cards. None of them names a card."""

from enum import auto

from croupier.refusals import Reason, Status

_BAD, _NOT_NOW = Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION


class PhysicalReason(Reason):
    CARDS_ARE_SHUFFLED = auto(), _NOT_NOW, "The table shuffles for itself, and has no croupier"
    CARDS_ARE_PHYSICAL = auto(), _NOT_NOW, "This terminal cannot play at a table with real cards"
    NOT_YOUR_TABLE = auto(), Status.PERMISSION_DENIED, "Only the table's croupier or shoe may deal"
    AT_ANOTHER_TABLE = auto(), _NOT_NOW, "A croupier leaves one table before taking another"
    CROUPIER_UNCHANGED = auto(), _NOT_NOW, "That croupier has taken or left the table already"

    UNKNOWN_CARD = auto(), _BAD, "The code is not that of one card, such as As or 10h"
    NO_CARD_DUE = auto(), _NOT_NOW, "No card is due"
    NOTHING_TO_CONFIRM = auto(), _NOT_NOW, "The table is not waiting for that confirmation"
    DEAL_MOVED_ON = auto(), _NOT_NOW, "The deal has changed since that step"
    HAND_STOPPED = auto(), _NOT_NOW, "The hand waits until a card is corrected or it is voided"

    CARD_NOT_DEALT = auto(), _BAD, "The hand has no such card on the table"
    CARD_IS_SCANNED = auto(), _BAD, "A shoe's card is scanned again, and never typed in"
    CARD_ACTED_ON = auto(), _NOT_NOW, "A player has acted on the card, so only a void is left"
    TOO_LATE_TO_DECLARE = auto(), _NOT_NOW, "The hand has gone too far for that, and must go on"
    NOTHING_TO_DECLARE = auto(), _NOT_NOW, "That cannot have happened at this point of the hand"
