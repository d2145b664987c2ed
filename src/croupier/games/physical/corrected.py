"""A finished hand's events as if each card had been reported rightly the first time."""

from collections.abc import Iterator, Sequence
from copy import copy

from croupier.v1.events_pb2 import Showdown, TableEvent


def as_corrected(events: Sequence[TableEvent], showdown: Showdown) -> Iterator[TableEvent]:
    """For formats that have no corrections. The showdown has every face-up card as it ended."""
    board, shown = showdown.board, {each.sitting: each.cards for each in showdown.results}
    for event in map(copy, events):
        if count := len(event.cards_dealt.board_cards):
            event.cards_dealt.board_cards, board = board[:count], board[count:]
        for hand in event.hands_shown.hands:
            hand.cards = shown[hand.sitting]
        yield event
