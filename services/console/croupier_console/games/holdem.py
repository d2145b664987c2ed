"""Hold'em in the console: an oval table, with a pot in the middle."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar

from croupier.cards.ranking import best_five
from croupier.enum_words import enum_word
from croupier.jackpots.games.holdem import standard_bad_beat
from croupier.v1.action_pb2 import (
    ACTION_KIND_BET,
    ACTION_KIND_FOLD,
    ACTION_KIND_RAISE,
    Action,
    ActionKind,
)
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import ForcedBet
from croupier.v1.physical_pb2 import (
    CARD_SOURCE_KEYED,
    CARD_USE_BOARD,
    CARD_USE_EXPOSED,
    DEAL_WAIT_FACE_DOWN,
)
from croupier.v1.table_pb2 import TableView
from croupier_console.drawing.layout import Place
from croupier_console.drawing.scene import Pot, Scene
from croupier_console.fields import Fields
from croupier_console.games.presenter import ActionReader, BetFaced, Presenter, seat_numbers
from croupier_console.i18n import Translator

# By the number of common cards.
_STREETS = {0: "preflop", 3: "flop", 4: "turn", 5: "river"}
# By the number of seats: which of the drawing's slots they take.
_SLOTS = {
    2: (0, 5),
    3: (0, 3, 7),
    4: (0, 2, 5, 8),
    5: (0, 2, 4, 6, 8),
    6: (0, 2, 3, 5, 7, 8),
    7: (0, 2, 3, 4, 6, 7, 8),
    8: (0, 1, 2, 4, 5, 6, 8, 9),
    9: (0, 1, 2, 3, 4, 6, 7, 8, 9),
    10: tuple(range(10)),
}
# On a tile, the table is two half circles joined by straight sides.
_HALF_SIDE, _RADIUS = 255, 255


def _read_wager(kind: ActionKind.ValueType, fields: Fields) -> Action:
    return Action(kind=kind, amount_cents=fields.number("cents"))


class HoldemPresenter(Presenter):
    """A seat has one betting spot, for its bet and then for its winnings."""

    name = "holdem"
    title = "Hold'em"
    move_facts = frozenset({"blind_posted", "player_acted", "show_chosen"})
    action_readers: ClassVar[Mapping[ActionKind.ValueType, ActionReader]] = {
        ACTION_KIND_BET: _read_wager,
        ACTION_KIND_RAISE: _read_wager,
    }
    shape = "oval"
    example_jackpot = standard_bad_beat(1_00, 20_00)
    early_board_ruling = "dealing.shuffle_back"

    def places(self, seats: int) -> Mapping[int, Place]:
        return _places(seats)

    def slots(self, seats: int, nearest: int) -> Sequence[int]:
        """Turns the table so that `nearest` is at the bottom."""
        return [_SLOTS[seats][(n - nearest) % seats] for n in range(1, seats + 1)]

    def phase(self, view: TableView) -> str | None:
        return _STREETS[len(view.board)] if view.HasField("holdem") else None

    def button_seat(self, view: TableView) -> int:
        return view.holdem.button_seat

    def dealing_hint(self, view: TableView, t: Translator) -> str:
        deal = view.deal
        if deal.wait == DEAL_WAIT_FACE_DOWN:
            sittings = (player.sitting for player in view.holdem.players)
            return t("dealing.two_each", seats=seat_numbers(view, sittings))
        if deal.due.use == CARD_USE_EXPOSED:
            return t("dealing.replace_it")
        if deal.due.use != CARD_USE_BOARD or deal.due.number != len(view.board) + 1:
            return ""
        if deal.burn_stays:
            return t("dealing.no_burn")
        # A shoe's table asks for the burn card itself.
        return t("dealing.burn_first") if view.settings.cards == CARD_SOURCE_KEYED else ""

    def show_play(self, scene: Scene, t: Translator) -> None:
        scene.pot_cents = scene.view.holdem.pot_cents
        scene.pots = tuple(Pot(pot.amount_cents) for pot in scene.view.holdem.pots)
        for player in scene.view.holdem.players:
            if seat := scene.seat_of(player.sitting):
                seat.bets_cents, seat.folded = (player.bet_cents,), player.folded
                scene.deal(seat, 0 if player.folded else 2, player.shown_cards)
                if player.all_in:
                    seat.note = t("moves.all_in")

    def show_ending(
        self, scene: Scene, showdown: Showdown, moves: Sequence[TableEvent], t: Translator
    ) -> None:
        folded = {move.sitting for move in moves if move.player_acted.kind == ACTION_KIND_FOLD}
        pots, won_cents = showdown.holdem.pots, Counter[int]()
        for pot in pots:
            shares = {share.sitting: share.amount_cents for share in pot.winners}
            won_cents.update(shares)
            named = tuple((_name(scene, each, t), cents) for each, cents in shares.items())
            scene.pots += (Pot(pot.amount_cents, named),)
            scene.pot_cents += pot.amount_cents
            scene.rake_cents += pot.rake_cents
        best = {share.sitting for share in pots[0].winners} if pots else set()
        for result in showdown.results:
            if result.sitting in best and result.rank:
                scene.winning_cards += best_five(result.cards + showdown.board)
            if seat := scene.seat_of(result.sitting):
                seat.folded, seat.bets_cents = (
                    result.sitting in folded,
                    (won_cents[result.sitting],),
                )

    def lay_out(self, scene: Scene) -> None:
        scene.common_cards += scene.board
        scene.common_cards += [""] * (5 - len(scene.board))

    def bet_faced(self, scene: Scene) -> BetFaced | None:
        seat, view = scene.own, scene.view
        # Keyed cards are face down to their own player too.
        is_keyed = view.settings.cards == CARD_SOURCE_KEYED
        is_dealt = seat and (seat.cards or (is_keyed and seat.face_down))
        if not (seat and seat.sitting and is_dealt and view.HasField("holdem")):
            return None
        if seat.folded or not seat.sitting.stack_cents:
            return None
        bet_cents = max(each.bets_cents[0] for each in scene.seats if each.bets_cents)
        if not scene.board:
            # A short big blind does not lower the price.
            bet_cents = max(bet_cents, scene.settings.holdem.big_blind_cents)
        call_cents = min(bet_cents - seat.bets_cents[0], seat.sitting.stack_cents)
        return BetFaced(f"{view.hand}/{len(scene.board)}/{bet_cents}", call_cents)

    def move_name(self, event: TableEvent) -> str:
        if event.HasField("show_chosen"):
            return "shows" if event.show_chosen.shows else "mucks"
        if event.HasField("blind_posted"):
            return enum_word(ForcedBet, event.blind_posted.kind)
        return enum_word(ActionKind, event.player_acted.kind)


def _name(scene: Scene, sitting: int, t: Translator) -> str:
    seat = scene.seat_of(sitting)
    return seat.label(t) if seat else t("moves.left")


@cache
def _places(seats: int) -> dict[int, Place]:
    return {n: _round_the_rail((n - 1) / seats) for n in range(1, seats + 1)}


def _round_the_rail(share: float) -> Place:
    """`share` is how far round the table the seat is, from the middle of the near side."""
    half_way = 2 * _HALF_SIDE + math.pi * _RADIUS
    along, side = 2 * min(share, 1 - share) * half_way, -1 if share < 0.5 else 1
    straight = min(along, _HALF_SIDE, half_way - along)
    angle = min(max(along - _HALF_SIDE, 0) / _RADIUS, math.pi)
    out, down = math.sin(angle), math.cos(angle)
    x, y = 600 + side * (straight + _RADIUS * out), 378 + _RADIUS * down
    return Place(round(x), round(y))
