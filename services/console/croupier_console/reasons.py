"""The refusals that only the console gives."""

from enum import auto

from croupier.refusals import Reason, Status


class ConsoleReason(Reason):
    FOREIGN_FORM = (
        auto(),
        Status.PERMISSION_DENIED,
        "The form is out of date, or is not from this console. Reload the page",
    )
    BAD_PASS = auto(), Status.PERMISSION_DENIED, "This link does not open this floor"
    NOT_FOUND = auto(), Status.NOT_FOUND, "There is no such page"
    PINS_DIFFER = auto(), Status.INVALID_ARGUMENT, "The two PINs differ. Have them typed again"
    LIMIT_MISSING = auto(), Status.INVALID_ARGUMENT, "No limit was typed, so nothing changed"
    NO_SUCH_CARD = auto(), Status.INVALID_ARGUMENT, "No player has that card"
