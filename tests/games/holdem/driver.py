"""A Hold'em table for tests, whose players are known by their seats."""

from contextlib import contextmanager
from copy import deepcopy

import pytest

from croupier.cards.card import DECK, parse_cards
from croupier.games.table import seating
from croupier.refusals import Refused
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.holdem_pb2 import ForcedBet, HoldemSettings
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED, TableSettings
from tests.games.driver import TableDriver

ACTION_MS, TIME_BANK_MS, BETWEEN_HANDS_MS, ABSENCE_MS = 10_000, 5_000, 1_000, 600_000


def holdem_settings(blinds=(1, 2), **changes):
    """`changes` are fields of the table's settings or of the game's."""
    rules = HoldemSettings(small_blind_cents=blinds[0], big_blind_cents=blinds[1])
    for name in HoldemSettings.DESCRIPTOR.fields_by_name.keys() & changes.keys():
        setattr(rules, name, changes.pop(name))
    usual = {
        "name": "Test",
        "seats": 10,
        "chip_cents": 1,
        "min_buy_in_cents": rules.ante_cents + rules.big_blind_cents,
        "max_buy_in_cents": 1_000_000,
        "action_ms": ACTION_MS,
        "time_bank_ms": TIME_BANK_MS,
        "between_hands_ms": BETWEEN_HANDS_MS,
        "absence_ms": ABSENCE_MS,
    }
    return TableSettings(holdem=rules, **usual | changes)


def stacked_deck(hands, board):
    """`hands` are clockwise from the button."""
    hands, board = [parse_cards(hand) for hand in hands], parse_cards(board)
    spare = iter(sorted(set(DECK) - set(b"".join(hands) + board)))
    deck = [hand[index] for index in (0, 1) for hand in hands]
    for street in (board[:3], board[3:4], board[4:]):
        deck += [next(spare), *street]
    return bytes(deck)


class HoldemDriver(TableDriver):
    """The first hand is dealt at once, and seat 1 has its button. Later ones wait for `deal`."""

    def __init__(self, stacks, hands=(), board="", seed=0, **settings):
        """`stacks` is by seat, or a list from seat 1. `hands` is a list from seat 1."""
        super().__init__(holdem_settings(**settings), seed)
        if hands:
            self.stacked.append(stacked_deck([*hands[1:], hands[0]], board))
        self.ids = {}
        self.set_status(TABLE_STATUS_PAUSED)
        for seat, cents in stacks.items() if isinstance(stacks, dict) else enumerate(stacks, 1):
            self.seat(seat, max(cents, self.table.settings.min_buy_in_cents))
            # A stack below the least buy-in is one that earlier hands wore down.
            self.sitting(seat).stack_cents = cents
        self.set_status(TABLE_STATUS_OPEN)

    def seat(self, seat, cents=100, post_blind=False):
        self.ids[seat] = self.join(f"player-{seat}", cents, seat, post_blind)

    def sitting(self, seat):
        return self.table.sittings[self.ids[seat]]

    def seat_of(self, sitting):
        return next(seat for seat, known in self.ids.items() if known == sitting)

    def sit_out(self, seat):
        self.do(seating.sit_out(self.table, self.ids[seat]))

    def sit_in(self, seat, post_blind=False):
        self.do(seating.sit_in(self.table, self.ids[seat], post_blind=post_blind))

    def leave(self, seat, finish_hand=False):
        self.do(seating.leave(self.table, self.ids[seat], finish_hand=finish_hand))

    @property
    def turn(self):
        return self.table.hand and self.seat_of(*self.table.hand.waiting_for)

    @property
    def stacks(self):
        return [sitting.stack_cents for sitting in self.table.seated]

    @property
    def menu(self):
        """Such as `fold, call 2, raise 4-100`."""
        return ", ".join(map(_describe, self.table.hand.options(self.ids[self.turn])))

    @property
    def showdown(self):
        return self.facts("showdown")[-1]

    @property
    def pots(self):
        return [pot.amount_cents for pot in self.showdown.holdem.pots]

    @property
    def start(self):
        return self.facts("hand_started")[-1].holdem

    @property
    def dealt_in(self):
        return sorted(player.seat for player in self.start.players)

    @property
    def posted(self):
        """The last hand's forced bets, such as `2 small_blind 1`."""
        return [
            f"{self.seat_of(event.sitting)} {_name(ForcedBet, posted.kind)} {posted.amount_cents}"
            for event in self.events
            if event.hand == self.table.hand_number and (posted := event.blind_posted).kind
        ]

    def play(self, moves):
        """Such as `1 raise 6, 2 fold`."""
        for move in moves.split(","):
            seat, kind, *amount = move.split()
            kind = ActionKind.Value(f"ACTION_KIND_{kind.upper()}")
            self.act(self.ids[int(seat)], kind, amount_cents=int(*amount))

    def check_down(self):
        while self.turn:
            self.play(f"{self.turn} {'check' if 'check' in self.menu else 'call'}")

    def fold_round(self):
        while self.turn:
            self.play(f"{self.turn} fold")

    def deal(self):
        """Folds the hand in play, and gives the next one's button, small blind and big blind."""
        self.fold_round()
        self.wait(BETWEEN_HANDS_MS)
        assert self.table.hand is not None
        return self.start.button_seat, self.start.small_blind_seat, self.start.big_blind_seat

    @contextmanager
    def refusal(self, reason):
        """The command within is refused for that reason, and changes nothing."""
        before = deepcopy(self.table)
        with pytest.raises(Refused) as refused:
            yield refused
        assert refused.value.reason == reason
        assert self.table == before


def _name(enum, value):
    return enum.Name(value).split("_", 2)[2].lower()


def _describe(option):
    amounts = sorted({option.min_cents, option.max_cents} - {0})
    return f"{_name(ActionKind, option.kind)} {'-'.join(map(str, amounts))}".strip()
