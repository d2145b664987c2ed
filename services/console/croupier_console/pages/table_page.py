"""A player's page of one table: the drawing that all share, and the parts that are their own."""

from collections.abc import Callable, Hashable
from typing import Any

from markupsafe import Markup

from croupier.enum_words import enum_word
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.table_pb2 import SittingView, TableSettings
from croupier_console.data.buy_in_offer import Offer
from croupier_console.drawing.parts import NOTHING, Parts, clock, hand_and_name, text_part
from croupier_console.drawing.scene import Scene
from croupier_console.games.registry import presenter_of
from croupier_console.jackpot_text import announcement, fresh_wins
from croupier_console.table_view.public_drawing import PublicDrawing
from croupier_console.table_view.scene_builder import own_hand_name
from croupier_console.table_view.state import won_cents
from croupier_console.table_view.viewer import Viewer
from croupier_console.web.request import RequestContext
from croupier_console.web.sse import LivePage
from croupier_console.web.templating import fragment, macros_in, macros_of

KIND_NAMES = {kind: enum_word(ActionKind, kind) for kind in ActionKind.values()[1:]}
_CONTROLS = "terminal/controls.html"
_EMPTY_PARTS = dict.fromkeys(("said", "advance@data-bet", "show", "seat-buttons", "top-up"), "")


class TablePage:
    """Remembers what the browser has, so that only what changes is drawn and sent."""

    def __init__(self, ctx: RequestContext, viewer: Viewer, offer: Offer | None = None) -> None:
        self._ctx, self._t, self._viewer, self._offer = ctx, ctx.translator, viewer, offer
        self._table_id = ctx.path("table")
        # The settings and the player's seat, which decide the frame around the parts.
        self._frame: tuple[TableSettings, int, int] | None = None
        self._shown: Parts = {}
        self._last_listed = 0
        # For each part that is dear to draw: what it was last drawn from, and the result.
        self._kept: dict[str, tuple[Hashable, Markup]] = {}
        self._cards_source: Hashable = None
        self._cards: Parts = {}

    def values(self, drawing: PublicDrawing) -> dict[str, Any]:
        """What the templates need to draw the whole page."""
        scene, state = self._scene(drawing), drawing.state
        self._frame, self._kept, self._cards_source = _frame_of(scene, drawing), {}, None
        self._shown = self._parts(drawing, scene)
        self._last_listed = state.past[0].ending.hand if state.past else 0
        return {
            "table_id": self._table_id,
            "state": state,
            "scene": scene,
            "parts": self._shown,
            "sitting": self._viewer.sitting,
            "macros": macros_of(presenter_of(scene.settings), "terminal"),
        }

    async def send(self, drawing: PublicDrawing, page: LivePage) -> None:
        scene = self._scene(drawing)
        if _frame_of(scene, drawing) != self._frame:
            return await page.show(self._ctx.render("terminal/live.html", **self.values(drawing)))
        shown, parts = self._shown, self._parts(drawing, scene)
        changes = {name: html for name, html in parts.items() if html != shown[name]}
        self._shown = parts
        if rows := self._new_rows(drawing):
            changes["recent"] = rows
        return await page.change(changes)

    def _scene(self, drawing: PublicDrawing) -> Scene:
        viewer = self._viewer
        return drawing.scene.seen_by(viewer.sitting, viewer.cards_in(drawing.scene.view.hand))

    def _new_rows(self, drawing: PublicDrawing) -> Markup:
        """The hands that have ended since the list of recent hands was last sent."""
        past, listed = drawing.state.past, self._last_listed
        if not past or past[0].ending.hand == listed:
            return NOTHING
        self._last_listed = past[0].ending.hand
        row, replays = macros_in("parts/recent.html").row, f"/terminal/hands/{self._table_id}"
        new = [each for each in past if each.ending.hand > listed]
        return NOTHING.join(row(self._t, each, self._viewer.sitting, replays, True) for each in new)

    def _parts(self, drawing: PublicDrawing, scene: Scene) -> Parts:
        sitting = drawing.state.sittings.get(self._viewer.sitting) if self._viewer.own else None
        parts = {**drawing.parts, **_EMPTY_PARTS, **self._card_parts(scene)}
        self._draw_turn(parts, scene, sitting)
        self._draw_menu(parts, scene, sitting)
        parts["jackpot"] = self._jackpot(drawing)
        parts["notices"] = fragment(_CONTROLS, "notices", self._notices(drawing, scene))
        return parts

    def _keep(self, name: str, source: Hashable, draw: Callable[[], Markup]) -> Markup:
        """Draws a part again only if `source` has changed. A form then keeps its request id too."""
        kept = self._kept.get(name)
        if kept is None or kept[0] != source:
            kept = self._kept[name] = source, draw()
        return kept[1]

    def _form(self, macro: str, *values: object) -> Markup:
        html: Markup = getattr(macros_in(_CONTROLS), macro)(
            self._ctx, self._t, self._table_id, *values
        )
        return html

    def _card_parts(self, scene: Scene) -> Parts:
        """The parts that depend on the player's cards. Few actions change them."""
        seat = scene.own
        own = seat and (seat.cards, seat.face_down, seat.name, seat.net_cents)
        source = own, scene.board, scene.winning_cards
        if source != self._cards_source:
            t, game = self._t, presenter_of(scene.settings)
            self._cards_source = source
            self._cards = {
                "own-cards": fragment("parts/cards.html", "faces", t, seat.cards if seat else b""),
                "own-hand": text_part(own_hand_name(scene, t).capitalize()),
                "side-panel": self._keep(
                    "side-panel",
                    game.own_line(scene),
                    lambda: macros_of(game, "terminal").side_panel(t, scene, game),
                ),
            }
            if seat:
                hand, name = hand_and_name(fragment, t, scene, seat)
                self._cards |= {f"hand{seat.number}": hand, f"who{seat.number}": name}
        return self._cards

    def _draw_turn(self, parts: Parts, scene: Scene, sitting: SittingView | None) -> None:
        seat, own = scene.own, self._viewer.own
        is_in_hand = sitting and (sitting.in_hand or (seat and seat.turn))
        if own and is_in_hand and own.HasField("hand_closed"):
            parts["choices"] = self._status("play.hand_closed")
            seat = None
        else:
            parts["choices"] = self._choices(scene, sitting)
        has_turn = bool(seat and seat.turn)
        parts["clock"] = clock(scene, seat, 'role="timer"') if seat else NOTHING
        if said := self._t("play.your_turn") if has_turn else scene.announcement:
            parts["said"] = text_part(said)
        bet = presenter_of(scene.settings).bet_faced(scene) if seat else None
        if bet:
            parts["advance@data-bet"] = f"{bet.key} {bet.call_cents}"

    def _choices(self, scene: Scene, sitting: SittingView | None) -> Markup:
        seat, own = scene.own, self._viewer.own
        if not (sitting and own):
            return self._buy_in("choices", scene, "sit")
        if seat and (turn := seat.turn):
            legal = {KIND_NAMES[each.kind]: each for each in turn.legal_actions}
            macros = macros_of(presenter_of(scene.settings), "terminal")
            source = "turn", turn.sitting, turn.decision
            return self._keep("choices", source, lambda: self._form("turn", scene, macros, legal))
        if not seat:
            return self._status("play.on_the_list")
        if not sitting.leaving and not _has_chips(sitting) and own.max_buy_in_cents:
            return self._buy_in("choices", scene, "buy")
        if not sitting.leaving and sitting.sitting_out:
            macros = macros_of(presenter_of(scene.settings), "terminal")
            return self._keep(
                "choices",
                ("sit in", own.sitting),
                lambda: self._form("sit_in", own.sitting, macros),
            )
        if seat.net_cents is not None:
            self._kept.pop("choices", None)
            return fragment(_CONTROLS, "outcome", self._t, seat.net_cents)
        if sitting.leaving:
            return self._status("play.moving" if sitting.moving_to else "play.leaving")
        if sitting.in_hand and scene.view.deal.wait:
            return self._status("play.croupier")
        return self._status("play.others" if sitting.in_hand else "play.next_hand")

    def _status(self, key: str) -> Markup:
        # Forgets the form that was here, so that it comes back with a new request id.
        self._kept.pop("choices", None)
        return fragment(_CONTROLS, "status", self._t(key))

    def _buy_in(self, name: str, scene: Scene, kind: str) -> Markup:
        view, own = scene.view, self._viewer.own
        room = view.status, view.status_after_pause, view.frozen, len(view.sittings)
        return self._keep(
            name,
            (kind, room, own and own.max_buy_in_cents),
            lambda: self._form("buy_in", view, own, self._offer, kind),
        )

    def _draw_menu(self, parts: Parts, scene: Scene, sitting: SittingView | None) -> None:
        number = self._viewer.sitting
        parts["stage@data-resume"] = f"?sitting={number}"
        if sitting and (hand := sitting.may_show_hand):
            shown = number, hand, hand == scene.view.hand
            parts["show"] = self._keep("show", shown, lambda: self._form("show", *shown))
        if sitting and not sitting.leaving:
            seated = number, bool(sitting.seat) and not sitting.sitting_out
            parts["seat-buttons"] = self._keep(
                "seat-buttons", seated, lambda: self._form("seat_buttons", *seated)
            )
            if _has_chips(sitting):
                parts["top-up"] = self._buy_in("top-up", scene, "top_up")

    def _jackpot(self, drawing: PublicDrawing) -> Markup:
        t, jackpot = self._t, drawing.state.jackpot
        if not jackpot.jackpot_id:
            return NOTHING
        news = tuple(announcement(t, win, self._table_id) for win in fresh_wins(jackpot))
        meter = t.money(jackpot.meter_cents)
        return fragment("jackpots/meters.html", "strip", jackpot.settings.name, meter, news)

    def _own_prizes(self, drawing: PublicDrawing) -> list[str]:
        """The table says at once who has won. The amount comes later, from the wallet."""
        t, state, sitting = self._t, drawing.state, self._viewer.sitting
        if not state.jackpot.wins and not (state.ending and state.ending.showdown.jackpot.hits):
            return []
        last_hand = state.ending.hand if state.ending else 0
        fresh = fresh_wins(state.jackpot)
        texts = {
            win.hand: t("jackpot.your_prize", amount=t.money(prize.amount_cents))
            for win in state.jackpot.wins
            if win.table_id == self._table_id and (win in fresh or win.hand == last_hand)
            for prize in win.prizes
            if prize.sitting == sitting
        }
        if state.ending and any(
            hit.sitting == sitting for hit in state.ending.showdown.jackpot.hits
        ):
            texts.setdefault(last_hand, t("jackpot.you_hit"))
        return list(texts.values())

    def _notices(self, drawing: PublicDrawing, scene: Scene) -> tuple[str, ...]:
        """Tells a player of a win that is held, and one who has left how their stay ended."""
        t, texts = self._t, []
        held_cents = scene.own.held_cents if scene.own else 0
        if not self._viewer.own and (left := drawing.state.departures.get(self._viewer.sitting)):
            if left.result:
                texts.append(t("play.last_result", amount=t.signed(won_cents(left.result))))
                held_cents = left.result.held_cents
            if left.moving_to:
                texts.append(t("play.moved", amount=t.money(left.cash_out_cents)))
            elif left.cash_out_cents:
                texts.append(t("play.cashed_out", amount=t.money(left.cash_out_cents)))
        if held_cents:
            texts.append(t("play.win_held", amount=t.money(held_cents)))
        return (*texts, *self._own_prizes(drawing))


def _frame_of(scene: Scene, drawing: PublicDrawing) -> tuple[TableSettings, int, int]:
    """When this changes the whole page is drawn again, such as for a prize in a listed receipt."""
    return scene.settings, scene.own.number if scene.own else 0, drawing.state.announced_hands


def _has_chips(sitting: SittingView) -> bool:
    return bool(sitting.stack_cents or sitting.staked_cents or sitting.waiting_cents)
