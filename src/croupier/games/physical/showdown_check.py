"""What the wallet can tell of a showdown's real cards, from the table's settings alone."""

from croupier.cards.card import DECK
from croupier.v1.events_pb2 import Showdown
from croupier.v1.table_pb2 import TableSettings


def physical_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    if showdown.card_source != settings.cards:
        return "The showdown is not of the table's kind of cards"
    if settings.cards:
        shown = showdown.board + b"".join(result.cards for result in showdown.results)
        if len(set(shown).intersection(DECK)) < len(shown):
            return "The showdown's cards cannot have come from one deck"
    return None
