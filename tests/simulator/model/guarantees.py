"""The promises that the model holds the floor to."""

from enum import Enum


class Guarantee(Enum):
    STORED = "Acknowledged means stored"
    MONEY = "Money is conserved"
    ONCE = "A retry acts once"
    CARDS = "Hidden cards stay hidden, and stay the same"
    HISTORY = "History proves itself"
    STREAMS = "Streams have no gap or repeat"
    PROGRESS = "No table stalls"
    TOURNAMENTS = "A tournament keeps every chip, seat and place"
    CLOCKS = "A wrong clock does no lasting harm"


class Violation(AssertionError):
    def __init__(self, guarantee, finding, evidence):
        shown = " ".join("; ".join(map(str, evidence)).split())
        super().__init__(f"{guarantee.value}, but {finding}: {shown}")
        self.guarantee = guarantee


def require(holds, guarantee, finding, *evidence):
    if not holds:
        raise Violation(guarantee, finding, evidence)
