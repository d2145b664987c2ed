"""Hold'em in the console: an oval table, with a pot in the middle."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar

from croupier.enum_words import enum_word
from croupier.v1.action_pb2 import (
    ACTION_KIND_BET,
    ACTION_KIND_FOLD,
    ACTION_KIND_RAISE,
    Action,
    ActionKind,
)
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import ForcedBet
from croupier.v1.table_pb2 import TableView
from croupier_console.drawing.layout import Place
from croupier_console.drawing.scene import Scene
from croupier_console.fields import Fields
from croupier_console.games.presenter import ActionReader, Presenter
from croupier_console.i18n import Translator

# By the number of common cards.
_STREETS = {0: "preflop", 3: "flop", 4: "turn", 5: "river"}
# The table is two half circles joined by straight sides.
_HALF_SIDE, _RADIUS = 255, 255


def _read_wager(kind: ActionKind.ValueType, fields: Fields) -> Action:
    return Action(kind=kind, amount_cents=fields.number("cents"))


class HoldemPresenter(Presenter):
    """A seat has one betting spot, "front", for its bet and then for its winnings."""

    name = "holdem"
    title = "Hold'em"
    move_facts = frozenset({"blind_posted", "player_acted"})
    action_readers: ClassVar[Mapping[ActionKind.ValueType, ActionReader]] = {
        ACTION_KIND_BET: _read_wager,
        ACTION_KIND_RAISE: _read_wager,
    }
    announcement_y = 448

    def places(self, seats: int, nearest: int = 1) -> Mapping[int, Place]:
        return _places(seats, nearest)

    def phase(self, view: TableView) -> str | None:
        return _STREETS[len(view.board)] if view.HasField("holdem") else None

    def button_seat(self, view: TableView) -> int:
        return view.holdem.button_seat

    def show_play(self, scene: Scene, t: Translator) -> None:
        scene.pot_cents = scene.view.holdem.pot_cents
        for player in scene.view.holdem.players:
            if seat := scene.seat_of(player.sitting):
                seat.bets_cents["front"], seat.folded = player.bet_cents, player.folded
                scene.deal(seat, 0 if player.folded else 2, player.shown_cards)
                if player.all_in:
                    seat.note = t("moves.all_in")

    def show_ending(self, scene: Scene, showdown: Showdown, moves: Sequence[TableEvent]) -> None:
        folded = {move.sitting for move in moves if move.player_acted.kind == ACTION_KIND_FOLD}
        for result in showdown.results:
            if seat := scene.seat_of(result.sitting):
                seat.folded = result.sitting in folded
        for pot in showdown.holdem.pots:
            scene.pot_cents += pot.amount_cents
            for share in pot.winners:
                if seat := scene.seat_of(share.sitting):
                    seat.bets_cents["front"] += share.amount_cents

    def move_name(self, event: TableEvent) -> str:
        if event.HasField("blind_posted"):
            return enum_word(ForcedBet, event.blind_posted.kind)
        return enum_word(ActionKind, event.player_acted.kind)


@cache
def _places(seats: int, nearest: int) -> dict[int, Place]:
    """Spaces the seats evenly, and turns the table so that `nearest` is at the bottom."""
    return {n: _round_the_rail((n - nearest) / seats % 1) for n in range(1, seats + 1)}


def _round_the_rail(share: float) -> Place:
    """`share` is how far round the table the seat is, from the middle of the near side."""
    half_way = 2 * _HALF_SIDE + math.pi * _RADIUS
    along, side = 2 * min(share, 1 - share) * half_way, -1 if share < 0.5 else 1
    straight = min(along, _HALF_SIDE, half_way - along)
    angle = min(max(along - _HALF_SIDE, 0) / _RADIUS, math.pi)
    out, down = math.sin(angle), math.cos(angle)
    x, y = 600 + side * (straight + _RADIUS * out), 378 + _RADIUS * down
    bet_x, bet_y = 600 + side * (0.92 * straight + 118 * out), 358 + 140 * down
    return Place(round(x), round(y), round(bet_x), round(bet_y))
