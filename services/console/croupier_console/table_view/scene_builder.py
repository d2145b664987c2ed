"""Makes a scene from a table's state, with the help of its game's presenter."""

from collections.abc import Mapping

from croupier.cards.ranking import rank
from croupier.client.deal_view import cards_before
from croupier.v1.events_pb2 import VOID_CAUSE_MISDEAL, Showdown
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD, DEAL_WAIT_CROUPIER, DEAL_WAIT_SUPERVISOR
from croupier_console.drawing.scene import Scene, Seat
from croupier_console.games.presenter import Presenter
from croupier_console.games.registry import halt_of, presenter_of
from croupier_console.i18n import Translator
from croupier_console.table_view.state import TableViewState, won_cents

_STANDSTILLS = {DEAL_WAIT_CROUPIER: "table.no_croupier", DEAL_WAIT_SUPERVISOR: "table.stopped"}


def build_scene(
    state: TableViewState,
    t: Translator,
    own_sitting: int = 0,
    names: Mapping[int, str] | None = None,
) -> Scene:
    """The table as the player of `own_sitting` sees it. With 0, as an onlooker does.

    `names` are shown in place of nicknames, by sitting.
    """
    view = state.update.view
    game = presenter_of(view.settings)
    seats = _seats(state, state.nicknames | dict(names) if names else state.nicknames)
    scene = Scene(view, seats, own_sitting, None if state.awaits_deal else state.cards)
    scene.button_seat = game.button_seat(view)
    if key := _announcement(state, game):
        scene.announcement = t(key)
    _show_players(scene, state, game, t)
    if state.ending:
        _show_results(scene, state.ending.showdown, game, t)
        game.show_ending(scene, state.ending.showdown, state.moves, t)
    else:
        game.show_play(scene, t)
        if view.settings.cards:
            _show_physical_deal(scene, state, t)
    _show_by_choice(scene, state, t)
    game.lay_out(scene)
    return scene


def own_hand_name(scene: Scene, t: Translator) -> str:
    """What the viewer's cards make with the board. Empty with fewer than five in all."""
    cards = scene.own_hand
    return presenter_of(scene.settings).hand_name(rank(cards), t) if cards else ""


def _seats(state: TableViewState, names: Mapping[int, str]) -> list[Seat]:
    """Whoever left as the last hand ended is still drawn, until their seat is taken."""
    view = state.update.view
    seats = [Seat(number) for number in range(1, view.settings.seats + 1)]
    for sitting in (*state.just_left, *state.sittings.values()):
        if 0 < sitting.seat <= len(seats):
            seat = seats[sitting.seat - 1]
            seat.sitting, seat.name = sitting, names.get(sitting.sitting, "")
    return seats


def _announcement(state: TableViewState, game: Presenter) -> str:
    """The key of the text that is written across the table, if any."""
    if halt := halt_of(state.update.view):
        return f"phases.{halt}"
    if state.ending and state.ending.HasField("hand_voided"):
        is_misdeal = state.ending.hand_voided.cause == VOID_CAUSE_MISDEAL
        return "table.misdeal" if is_misdeal else "table.void"
    if key := _STANDSTILLS.get(state.update.view.deal.wait):
        return key
    return game.announcement(state.update.view)


def _show_players(scene: Scene, state: TableViewState, game: Presenter, t: Translator) -> None:
    """Marks whose turn it is, and notes each player's last move or absence."""
    turns = {turn.sitting: turn for turn in state.update.turns}
    for seat in scene.seats:
        if sitting := seat.sitting:
            seat.turn = turns.get(sitting.sitting)
            if move := state.last_moves.get(sitting.sitting):
                seat.note = t(f"moves.{game.move_name(move)}")
            elif sitting.sitting in state.departures:
                seat.note = t("moves.left")
            elif sitting.called:
                seat.note = t("moves.called")
            elif sitting.leaving or sitting.sitting_out:
                seat.note = t(f"moves.{'leaving' if sitting.leaving else 'away'}")


def _show_physical_deal(scene: Scene, state: TableViewState, t: Translator) -> None:
    """Physical cards come one at a time, so each seat shows only those that it has so far."""
    deal = scene.view.deal
    for seat in scene.seats:
        if seat.sitting and not seat.folded:
            sitting = seat.sitting.sitting
            known = state.cards.get(sitting) or seat.cards
            seat.cards, seat.face_down = cards_before(deal, sitting, known)
            if deal.wait == DEAL_WAIT_CARD and deal.due.sitting == sitting:
                seat.note = t("moves.next_card")


def _show_by_choice(scene: Scene, state: TableViewState, t: Translator) -> None:
    """Turns a shown hand up at its seat, or names it in the middle once the next has begun."""
    for sitting, shown in state.shown.items():
        if seat := scene.seat_of(sitting):
            if shown.hand == scene.view.hand:
                seat.cards = shown.cards
            else:
                scene.shown_late += ((seat.label(t), shown.hand, shown.cards),)


def _show_results(scene: Scene, showdown: Showdown, game: Presenter, t: Translator) -> None:
    scene.board = showdown.board
    for result in showdown.results:
        if seat := scene.seat_of(result.sitting):
            scene.deal(seat, 0, result.cards)
            seat.net_cents, seat.held_cents = won_cents(result), result.held_cents
            if result.rank:
                seat.note = game.hand_name(result.rank, t)
