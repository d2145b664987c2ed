"""What a hand with physical cards adds to the tallies of its table and its croupier."""

import struct
from collections import Counter
from collections.abc import Sequence
from math import sqrt

from croupier.cards.card import DECK
from croupier.v1.events_pb2 import VOID_CAUSE_FOULED_DECK, VOID_CAUSE_MISDEAL, Showdown
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.games.registry import reporting_for

# Two sheets, whose subjects are "<table id>/<croupier id>".
DEALING, CARDS_SEEN = "dealing", "cards_seen"

# The 52 counts are the digits of one number. Such numbers add up as any tally does, and a
# quarter-hour then takes one row.
_COUNTS = struct.Struct(f"<{len(DECK)}I")
_RULINGS = {"card_corrected": "corrections", "card_exposed": "mishaps", "board_returned": "mishaps"}


def dealing_figures(hand: Sequence[TableEntry]) -> Counter[str]:
    end = hand[-1].fact.event
    figures = Counter(_RULINGS[each.name] for each in hand if each.name in _RULINGS)
    figures["voids" if end.HasField("hand_voided") else "hands"] = 1
    figures["misdeals"] = int(end.hand_voided.cause == VOID_CAUSE_MISDEAL)
    figures["fouled_decks"] = int(end.hand_voided.cause == VOID_CAUSE_FOULED_DECK)
    return figures


def return_figures(settings: TableSettings, showdown: Showdown) -> Counter[str]:
    """The figures of all the round's pay tables as one. Their deviations add, as seats' do."""
    total, deviation = Counter[str](), 0.0
    for _, figures in reporting_for(showdown.WhichOneof("game")).returns(settings, showdown):
        total.update(figures)
        deviation += sqrt(figures["variance"])
    total["variance"] = round(deviation**2)
    return total


def packed_counts(showdown: Showdown) -> int:
    cards = reporting_for(showdown.WhichOneof("game")).cards_by_chance(showdown)
    return int.from_bytes(_COUNTS.pack(*(card in cards for card in DECK)), "little")


def unpacked_counts(packed: int) -> tuple[int, ...]:
    """How often each card was seen, from a sum of `packed_counts`."""
    return _COUNTS.unpack(packed.to_bytes(_COUNTS.size, "little"))
