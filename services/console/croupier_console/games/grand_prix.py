"""Grand Prix in the console: a half circle of seats that face the dealer, each with three bets."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar

from croupier.cards.ranking import Category, category, rank
from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.pay_table import Line, ThreeCardLine, line_of
from croupier.games.grand_prix.receipt import DealReceipt, announced_prizes
from croupier.jackpots.games.grand_prix import standard_progressive
from croupier.v1.action_pb2 import (
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_WITHDRAW,
    Action,
    ActionKind,
)
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.grand_prix_pb2 import GrandPrixResult, GrandPrixView
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, CARD_USE_BOARD, DEAL_WAIT_FACE_DOWN
from croupier.v1.table_pb2 import TableView
from croupier_console.drawing.layout import Place
from croupier_console.drawing.scene import Scene
from croupier_console.fields import Fields
from croupier_console.games.presenter import ActionReader, Presenter, seat_numbers
from croupier_console.i18n import Translator

# In degrees: the most between the first seat and the last, and the most between neighbours.
_SPREAD, _GAP = 132, 30


def _read_bets(kind: ActionKind.ValueType, fields: Fields) -> Action:
    """The entropy comes from the browser. The console's own would prove nothing to the player."""
    return Action(
        kind=kind,
        bets_cents=[fields.number("cents")] * BETS,
        five_card_bonus_cents=fields.number("five_card_cents"),
        three_card_bonus_cents=fields.number("three_card_cents"),
        progressive_cents=fields.number("progressive_cents"),
        commitment=fields.hex("commitment"),
        entropy=fields.hex("entropy"),
    )


def _read_decision(kind: ActionKind.ValueType, fields: Fields) -> Action:
    return Action(kind=kind, bet=fields.number("bet", BETS))


def _side_bets(player: GrandPrixView.Player | GrandPrixResult.Player) -> tuple[int, ...]:
    return player.three_card_bonus_cents, player.five_card_bonus_cents, player.progressive_cents


class GrandPrixPresenter(Presenter):
    """A seat's betting spots are the circles 1, 2 and 3, and then its side bets."""

    name = "grand_prix"
    title = "Grand Prix"
    move_facts = frozenset({"bet_let_ride", "bet_withdrawn", "round_passed"})
    receipt_facts = frozenset({"bets_placed", "cards_dealt"})
    action_readers: ClassVar[Mapping[ActionKind.ValueType, ActionReader]] = {
        ACTION_KIND_PLACE_BETS: _read_bets,
        ACTION_KIND_LET_IT_RIDE: _read_decision,
        ACTION_KIND_WITHDRAW: _read_decision,
    }
    shape = "half-round"
    raises_tile_cards = True
    has_frequencies = True
    example_jackpot = standard_progressive(1_00)

    # The lines of the two pay tables, as keys of the posted rules' names for hands.
    lines = tuple(line.name.lower() for line in Line)
    three_card_lines = tuple(line.name.lower() for line in ThreeCardLine)

    def places(self, seats: int) -> Mapping[int, Place]:
        return _places(seats)

    def slots(self, seats: int, nearest: int) -> Sequence[int]:
        """The table is never turned: the dealer is at the top, with seat 1 on their left."""
        reach = seats // 2
        return [slot % 10 for slot in range(-reach, reach + 1) if slot or seats % 2]

    def phase(self, view: TableView) -> str | None:
        if not view.HasField("grand_prix"):
            return None
        if not view.grand_prix.bets_closed:
            return "betting"
        return "second_bet" if view.board else "first_bet"

    def announcement(self, view: TableView) -> str:
        if not view.HasField("grand_prix"):
            return ""
        return "table.bets_closed" if view.grand_prix.bets_closed else "phases.betting"

    def dealing_hint(self, view: TableView, t: Translator) -> str:
        if view.deal.wait == DEAL_WAIT_FACE_DOWN:
            sittings = (player.sitting for player in view.grand_prix.players)
            return t("dealing.three_each", seats=seat_numbers(view, sittings))
        due, is_keyed = view.deal.due, view.settings.cards == CARD_SOURCE_KEYED
        is_first = due.use == CARD_USE_BOARD and due.number == 1
        return t("dealing.set_aside_first") if is_keyed and is_first else ""

    def bets_taken_back(self, view: TableView) -> list[tuple[int, int]]:
        return [
            (player.sitting, bet)
            for player in view.grand_prix.players
            for bet, cents in enumerate(player.bets_cents, 1)
            if not cents
        ]

    def show_play(self, scene: Scene, t: Translator) -> None:
        for player in scene.view.grand_prix.players:
            if seat := scene.seat_of(player.sitting):
                seat.bets_cents = (*player.bets_cents, *_side_bets(player))
                if scene.view.grand_prix.bets_closed:
                    scene.deal(seat, 3)

    def show_ending(
        self, scene: Scene, showdown: Showdown, moves: Sequence[TableEvent], t: Translator
    ) -> None:
        withdrawn = {(move.sitting, move.bet_withdrawn.bet) for move in moves}
        for player in showdown.grand_prix.players:
            if seat := scene.seat_of(player.sitting):
                circles = [
                    0 if (player.sitting, bet) in withdrawn else player.bet_cents
                    for bet in range(1, BETS + 1)
                ]
                seat.bets_cents = (*circles, *_side_bets(player))
                if player.bets_net_cents > 0:
                    scene.winning_cards += seat.cards + scene.board

    def lay_out(self, scene: Scene) -> None:
        """The dealer has three cards, and sets the first aside before turning up the second."""
        scene.common_cards = ["back" if scene.is_dealt else ""] * 3
        if scene.board:
            scene.common_cards[: 1 + len(scene.board)] = ["set-aside", *scene.board]
        for seat in scene.seats:
            if seat.sitting and not seat.bets_cents:
                seat.bets_cents = (0,) * BETS

    def hand_name(self, hand_rank: int, t: Translator) -> str:
        """Tells a pair that is paid from one that is not."""
        if category(hand_rank) != Category.PAIR:
            return super().hand_name(hand_rank, t)
        return t("table.high_pair" if line_of(hand_rank) is Line.HIGH_PAIR else "table.low_pair")

    def receipt(self, events: Sequence[TableEvent], meter: JackpotMeter | None) -> str:
        if events[0].hand_started.settings.cards:
            return ""
        prizes_cents = announced_prizes(meter, events[0]) if meter else {}
        return DealReceipt.from_events(events).with_meter_prizes(prizes_cents).to_json()

    def own_line(self, scene: Scene) -> int | None:
        return line_of(rank(scene.own_hand)) if scene.own_hand else None


@cache
def _places(seats: int) -> dict[int, Place]:
    gap = min(_GAP, _SPREAD / max(1, seats - 1))
    return {n: _on_the_arc(gap * ((seats + 1) / 2 - n)) for n in range(1, seats + 1)}


def _on_the_arc(degrees: float) -> Place:
    across, down = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return Place(round(600 + 545 * across), round(70 + 572 * down))
