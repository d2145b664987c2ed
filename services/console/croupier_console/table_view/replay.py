"""A finished hand as scenes, one for each of its steps."""

from collections.abc import Mapping

from croupier.v1.auditor_pb2 import GetHandResponse
from croupier.v1.dealer_pb2 import TableUpdate
from croupier_console.drawing.scene import Scene
from croupier_console.i18n import Translator
from croupier_console.table_view.scene_builder import build_scene
from croupier_console.table_view.state import TableViewState


def scenes_of(
    hand: GetHandResponse,
    translator: Translator,
    player_id: str = "",
    names: Mapping[int, str] | None = None,
) -> list[Scene]:
    own = next((p.sitting for p in hand.players if player_id and p.player_id == player_id), 0)
    scenes, state = [], TableViewState()
    for step in hand.steps:
        state.apply(TableUpdate(events=[step.event], view=step.view))
        state.cards = dict(step.cards)
        scenes.append(build_scene(state, translator, own, names))
    return scenes
