"""The parts of the drawn table that change in play, each as the HTML inside one element.

`parts/felt.html` puts them in a frame that stays the same. So a live page can be sent just the
parts that differ from those that it shows.
"""

from collections.abc import Callable
from functools import lru_cache

from markupsafe import Markup, escape

from croupier_console.drawing.scene import Scene, Seat
from croupier_console.i18n import Translator

# By the element's id. Under "id@name" is the plain value of one of its attributes.
Parts = dict[str, str]
# Draws a template's macro, from values that can be hashed.
Fragment = Callable[..., Markup]

NOTHING = Markup()
_PIECES = "parts/felt_pieces.html"
# Most of a table's texts are the same after an action, and finding one is quicker than escaping it.
text_part = lru_cache(maxsize=4096, typed=True)(escape)


def felt_parts(fragment: Fragment, t: Translator, scene: Scene) -> Parts:
    winning = scene.winning_cards
    parts: Parts = {
        "pot": fragment(_PIECES, "pot", t, scene.pot_cents),
        "pots": fragment(_PIECES, "pots", t, scene.pots, scene.rake_cents),
        "shown": fragment(_PIECES, "shown", t, scene.shown_late),
        "call": fragment(_PIECES, "announcement", scene.announcement),
    }
    for place, card in enumerate(scene.common_cards):
        wins = isinstance(card, int) and card in winning
        parts[f"common{place}"] = fragment(_PIECES, "common_card", t, card, wins)
    bets = f"games/{scene.settings.WhichOneof('game')}/table.html"
    for seat in scene.seats:
        n, sitting = seat.number, seat.sitting
        parts[f"hand{n}"], parts[f"who{n}"] = hand_and_name(fragment, t, scene, seat)
        parts[f"stack{n}"] = text_part(t.money(sitting.stack_cents)) if sitting else NOTHING
        parts[f"bets{n}"] = fragment(bets, "bets", t, seat.bets_cents)
        parts[f"note{n}"] = fragment(_PIECES, "note", seat.note, seat.folded)
        waiting_cents = sitting.waiting_cents if sitting else 0
        parts[f"later{n}"] = fragment(_PIECES, "later", t, waiting_cents, seat.held_cents)
        parts[f"button{n}"] = fragment(_PIECES, "button") if n == scene.button_seat else NOTHING
        parts[f"clock{n}"] = clock(scene, seat, 'class="countdown"')
    return parts


def hand_and_name(
    fragment: Fragment, t: Translator, scene: Scene, seat: Seat
) -> tuple[Markup, Markup]:
    """The two parts of a seat that its own player sees differently."""
    winning = scene.winning_cards if seat.cards else b""
    name = t("table.you") if seat is scene.own and not seat.name else seat.name
    return (
        fragment(_PIECES, "hand", t, seat.cards, seat.face_down, winning),
        fragment(_PIECES, "who", t, seat.number, name, seat.net_cents),
    )


def clock(scene: Scene, seat: Seat, attributes: str) -> Markup:
    """An element that the page's script counts down, if it is the seat's turn.

    It is no fragment, because no two clocks are alike.
    """
    if not (seat.turn and seat.sitting):
        return NOTHING
    whole_ms = scene.settings.action_ms + seat.sitting.time_bank_ms
    return Markup(
        f'<i {attributes} data-key="{seat.turn.decision}"'
        f' data-clock="{seat.turn.time_left_ms}/{whole_ms}"></i>'
    )
