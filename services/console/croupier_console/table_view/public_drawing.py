"""All of a player's table page that is the same for everyone, in one language."""

from croupier_console.drawing.parts import felt_parts, text_part
from croupier_console.games.registry import phase_of
from croupier_console.i18n import Translator
from croupier_console.table_view.scene_builder import build_scene
from croupier_console.table_view.state import TableViewState
from croupier_console.web.templating import fragment


class PublicDrawing:
    def __init__(self, state: TableViewState, t: Translator) -> None:
        """`state` must hold nobody's own cards."""
        view = state.update.view
        self.state, self.scene = state, build_scene(state, t)
        waiting = tuple(
            state.nicknames.get(number) or t("table.no_nickname")
            for number, each in state.sittings.items()
            if not each.seat
        )
        self.parts = felt_parts(fragment, t, self.scene)
        self.parts["number"] = self.parts["stage@data-hand"] = text_part(view.hand)
        self.parts["phase"] = text_part(t(f"phases.{phase_of(view)}"))
        self.parts["waiting"] = fragment("terminal/controls.html", "waiting_list", t, waiting)
