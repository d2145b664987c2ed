"""A player's page of a tournament's table, where nobody sits down, buys chips or leaves."""

from markupsafe import Markup

from croupier.v1.table_pb2 import SittingView
from croupier_console.drawing.parts import NOTHING, Parts
from croupier_console.drawing.scene import Scene
from croupier_console.pages.table_page import TablePage
from croupier_console.table_view.public_drawing import PublicDrawing


class TournamentTablePage(TablePage):
    def _parts(self, drawing: PublicDrawing, scene: Scene) -> Parts:
        """The page's script asks for the player's standing whenever `data-standing` changes."""
        parts, state = super()._parts(drawing, scene), drawing.state
        sitting = state.sittings.get(self._viewer.sitting)
        chips = sitting.stack_cents + sitting.staked_cents if sitting else "gone"
        parts["stage@data-standing"] = f"{chips} {scene.view.status}"
        return parts

    def _choices(self, scene: Scene, sitting: SittingView | None) -> Markup:
        if sitting and not (sitting.stack_cents or sitting.staked_cents or sitting.waiting_cents):
            return self._status("tournament.no_chips")
        return super()._choices(scene, sitting)

    def _buy_in(self, name: str, scene: Scene, kind: str) -> Markup:
        return self._status("tournament.watching") if name == "choices" else NOTHING

    def _notices(self, drawing: PublicDrawing, scene: Scene) -> tuple[str, ...]:
        left = drawing.state.departures.get(self._viewer.sitting)
        if left and left.moving_to:
            return (self._t("tournament.moving"),)
        return super()._notices(drawing, scene)
