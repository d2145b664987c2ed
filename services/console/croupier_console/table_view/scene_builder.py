"""Makes a scene from a table's state, with the help of its game's presenter."""

from croupier.cards.ranking import rank
from croupier.v1.events_pb2 import Showdown
from croupier_console.drawing.scene import Scene, Seat
from croupier_console.games.presenter import Presenter
from croupier_console.games.registry import halt_of, presenter_of
from croupier_console.i18n import Translator
from croupier_console.table_view.state import TableViewState, won_cents


def build_scene(state: TableViewState, t: Translator, own_sitting: int = 0) -> Scene:
    """The table as the player of `own_sitting` sees it. With 0, as an onlooker does."""
    view = state.update.view
    game = presenter_of(view.settings)
    sittings = {sitting.seat: sitting for sitting in view.sittings if sitting.seat}
    nearest = next((n for n, each in sittings.items() if each.sitting == own_sitting), 1)
    places = game.places(view.settings.seats, nearest)
    seats = [Seat(number, place, sittings.get(number)) for number, place in places.items()]
    scene = Scene(view, seats, own_sitting, None if state.awaits_deal else state.cards)
    scene.button_seat = game.button_seat(view)
    if key := _announcement(state, game):
        scene.announcement = t(key)
    _show_players(scene, state, game, t)
    if state.ending:
        _show_results(scene, state.ending.showdown, game, t)
        game.show_ending(scene, state.ending.showdown, state.moves)
    else:
        game.show_play(scene, t)
    return scene


def own_hand_name(scene: Scene, t: Translator) -> str:
    """What the viewer's cards make with the board. Empty with fewer than five in all."""
    cards = scene.own.cards + scene.board if scene.own and scene.own.cards else b""
    return presenter_of(scene.settings).hand_name(rank(cards), t) if len(cards) >= 5 else ""


def _announcement(state: TableViewState, game: Presenter) -> str:
    """The key of the text that is written across the table, if any."""
    if halt := halt_of(state.update.view):
        return f"phases.{halt}"
    if state.ending and state.ending.HasField("hand_voided"):
        return "table.void"
    return game.announcement(state.update.view)


def _show_players(scene: Scene, state: TableViewState, game: Presenter, t: Translator) -> None:
    """Marks whose turn it is, and notes each player's last move or absence."""
    turns = {turn.sitting: turn for turn in state.update.turns}
    for sitting in scene.view.sittings:
        if seat := scene.seat_of(sitting.sitting):
            seat.turn = turns.get(sitting.sitting)
            if move := state.last_moves.get(sitting.sitting):
                seat.note = t(f"moves.{game.move_name(move)}")
            elif sitting.leaving or sitting.sitting_out:
                seat.note = t(f"moves.{'leaving' if sitting.leaving else 'away'}")


def _show_results(scene: Scene, showdown: Showdown, game: Presenter, t: Translator) -> None:
    scene.board = showdown.board
    for result in showdown.results:
        if seat := scene.seat_of(result.sitting):
            scene.deal(seat, 0, result.cards)
            seat.net_cents = won_cents(result)
            if result.rank:
                seat.note = game.hand_name(result.rank, t)
