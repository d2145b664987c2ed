"""What setting a limit did, so that a page or a command can say so."""

from enum import StrEnum, auto

from croupier.v1.ledger_pb2 import LimitSet
from croupier.v1.wallet_pb2 import GetLimitsResponse


class LimitChange(StrEnum):
    BINDS_NOW = auto()
    LOOSENS_LATER = auto()
    ENDS_LATER = auto()
    LOOSENING_CANCELLED = auto()
    SAME_AS_BEFORE = auto()
    NONE_TO_REMOVE = auto()


def limit_change(before: GetLimitsResponse, change: LimitSet) -> LimitChange:
    """`before` holds the player's limits as they were just before the change."""
    which = change.kind, change.period
    old = next((each for each in before.limits if (each.kind, each.period) == which), None)
    if not change.HasField("most"):
        return LimitChange.ENDS_LATER if old else LimitChange.NONE_TO_REMOVE
    if old is None or change.most < old.most:
        return LimitChange.BINDS_NOW
    if change.most > old.most:
        return LimitChange.LOOSENS_LATER
    if old.HasField("pending"):
        return LimitChange.LOOSENING_CANCELLED
    return LimitChange.SAME_AS_BEFORE
