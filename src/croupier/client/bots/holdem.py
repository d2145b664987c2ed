"""A plausible game of Hold'em that costs a few microseconds: tight, with the odd bluff."""

from bisect import bisect
from functools import cache
from itertools import combinations
from random import Random

from croupier.cards.card import DECK, FACE_OF, RANKS, SUIT_OF
from croupier.client import actions
from croupier.client.seat import Seat
from croupier.v1.action_pb2 import (
    ACTION_KIND_BET,
    ACTION_KIND_CALL,
    ACTION_KIND_RAISE,
    Action,
    LegalAction,
    Turn,
)
from croupier.v1.holdem_pb2 import BETTING_LIMIT_NO_LIMIT, HoldemSettings
from croupier.v1.table_pb2 import TableSettings

SETTINGS = TableSettings(
    name="Bots' no-limit Hold'em",
    seats=6,
    chip_cents=1,
    holdem=HoldemSettings(limit=BETTING_LIMIT_NO_LIMIT, small_blind_cents=50, big_blind_cents=1_00),
)

# A hand's strength runs from 0 to 1. `_PRICES` sorts calls into four bands by their cost in big
# blinds, and the next two give the strength that a call in each band needs.
_PRICES = (1.01, 4, 15)
_TO_CALL_BEFORE_FLOP = (0.70, 0.80, 0.92, 0.97)
_TO_CALL_AFTER_FLOP = (0.30, 0.42, 0.52, 0.70)
_TO_BET = 0.62
_STRENGTH_JITTER = 0.16
_BLUFFS = 0.12
_ALL_IN_STRENGTH, _ALL_INS = 0.95, 0.15


class HoldemPlay:
    def __init__(self, seat: Seat, random: Random) -> None:
        self._seat, self._random = seat, random.random

    def choose(self, turn: Turn) -> Action:
        cards, board = self._seat.cards, self._seat.table.board
        price_cents, wager = 0, None
        for legal in turn.legal_actions[:]:
            kind = legal.kind
            if kind == ACTION_KIND_CALL:
                price_cents = legal.min_cents
            elif kind in (ACTION_KIND_BET, ACTION_KIND_RAISE):
                wager = legal
        strength = rough_strength(cards, board)
        strength += _STRENGTH_JITTER * (self._random() - 0.5)
        if board and not price_cents:
            bets = strength > _TO_BET or self._random() < _BLUFFS
            return self._wager(wager, strength) if bets and wager else actions.CHECK
        big_blinds = price_cents / self._seat.table.settings.holdem.big_blind_cents
        needed = (_TO_CALL_AFTER_FLOP if board else _TO_CALL_BEFORE_FLOP)[
            bisect(_PRICES, big_blinds)
        ]
        if wager and strength > max((1 + needed) / 2, 0.85):
            return self._wager(wager, strength)
        if not price_cents:
            return actions.CHECK
        return actions.CALL if strength > needed else actions.FOLD

    def _wager(self, legal: LegalAction, strength: float) -> Action:
        table, most_cents = self._seat.table, legal.max_cents
        if strength > _ALL_IN_STRENGTH and self._random() < _ALL_INS:
            return Action(kind=legal.kind, amount_cents=most_cents)
        times = len(table.board) if legal.kind == ACTION_KIND_BET else 1.25
        cents = int(legal.min_cents * times * (1 + self._random() / 2))
        cents -= cents % table.settings.chip_cents
        return Action(kind=legal.kind, amount_cents=min(max(cents, legal.min_cents), most_cents))


def rough_strength(cards: bytes, board: bytes) -> float:
    return _made_strength(cards, board) if board else _starting_strengths()[cards]


@cache
def _starting_strengths() -> dict[bytes, float]:
    """The strength of each starting hand: the share of all starting hands that score lower."""
    hands = sorted(map(bytes, combinations(DECK, 2)), key=_starting_points)
    return {
        cards: place / len(hands)
        for place, hand in enumerate(hands)
        for cards in (hand, hand[::-1])
    }


def _starting_points(cards: bytes) -> float:
    low, high = cards[0] >> 2, cards[1] >> 2
    if low == high:
        return 27 + 2 * high
    suited = (cards[0] ^ cards[1]) & 3 == 0
    return 2 * high + low + 4 * suited + max(0, 4 - (high - low))


def _made_strength(cards: bytes, board: bytes) -> float:
    """A rough strength after the flop. It mostly ignores what the board gives to everyone."""
    first, second = own = cards.translate(FACE_OF)
    faces, suits = board.translate(FACE_OF), (cards + board).translate(SUIT_OF)
    if max(suits.count(suits[0]), suits.count(suits[1])) >= 5 or _has_straight(own + faces):
        return 0.96
    matches = faces.count(first) + faces.count(second)
    if matches > 1:
        return 0.88
    if not matches and first != second:
        return 0.2 + max(own) / 60
    paired = first if first in faces else second
    return 0.72 if paired >= max(faces) else 0.55


def _has_straight(faces: bytes) -> bool:
    held = 0
    for face in faces:
        held |= 2 << face
    held |= held >> len(RANKS)  # The ace is low too.
    return bool(held & held >> 1 & held >> 2 & held >> 3 & held >> 4)
