"""The refusals that only jackpots give."""

from enum import auto

from croupier.refusals import Reason, Status

_BAD, _NOT_NOW = Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION


class JackpotReason(Reason):
    BAD_JACKPOT_ID = (
        auto(),
        _BAD,
        "A jackpot's id is 1 to 40 lower-case letters, digits and hyphens",
    )
    BAD_JACKPOT_SETTINGS = auto(), _BAD, "The jackpot's settings are not allowed"
    NO_SUCH_JACKPOT = auto(), Status.NOT_FOUND, "The floor has no such jackpot"
    JACKPOT_EXISTS = auto(), Status.ALREADY_EXISTS, "A jackpot has that id, or once had"
    JACKPOT_RETIRED = auto(), _NOT_NOW, "The jackpot is retired"
    TOO_MANY_JACKPOTS = auto(), Status.RESOURCE_EXHAUSTED, "The floor has no room for a jackpot"
    CEILING_BELOW_METER = auto(), _NOT_NOW, "A ceiling cannot be below the meter"
    BAD_SUCCESSOR = auto(), _BAD, "A jackpot's money moves to another jackpot of the same game"
    NOT_THE_HOUSES_MONEY = auto(), _NOT_NOW, "The house cannot take that much from the jackpot"
