"""The templates, and what they may call. Whatever they print is escaped."""

import secrets
from collections.abc import Hashable
from functools import cache, lru_cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from croupier.client.stakes import usual_buy_in_cents
from croupier.durations import DAY_MS, HOUR_MS
from croupier.enum_words import enum_word
from croupier.posted_rules import LANGUAGES
from croupier.runtime.limits import STEERING
from croupier.runtime.wall_clock import now_ms
from croupier.tournament_ids import table_number, tournament_of
from croupier.tournaments.settings import table_settings
from croupier.v1.table_pb2 import TableStatus
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, DealMethod
from croupier_console.data.names import STAFF_PREFIX
from croupier_console.data.tournaments import equal_prizes
from croupier_console.drawing.layout import chip_colour
from croupier_console.drawing.parts import felt_parts
from croupier_console.games.presenter import Presenter
from croupier_console.games.registry import PRESENTERS, phase_of, presenter_of, titles
from croupier_console.i18n import translator_for
from croupier_console.jackpot_text import fresh_wins, win_text
from croupier_console.replay_text.hand import narrate
from croupier_console.replay_text.physical import place_name, source_name
from croupier_console.web.static_files import STATIC

_TIME_FORMS = {
    "moment": "%Y-%m-%d %H:%M:%S %Z",
    "clock": "%H:%M:%S %Z",
    "seconds": "%H:%M:%S",
    "minute": "%Y-%m-%d %H:%M %Z",
}


@pass_context
def _time(context: Context, time_ms: int, form: str = "moment") -> Markup:
    """Writes a time in the floor's zone. The page must have been given the floor's `calendar`."""
    moment = context["calendar"].local(time_ms)
    markup = Markup('<time datetime="{}">{}</time>')
    return markup.format(moment.isoformat(), moment.strftime(_TIME_FORMS[form]))


@cache
def macros_in(template: str) -> Any:
    """A template's macros, as attributes."""
    return TEMPLATES.get_template(template).module


def macros_of(game: Presenter, stem: str) -> Any:
    """The macros of one of a game's templates, "table" or "terminal"."""
    return macros_in(f"games/{game.name}/{stem}.html")


@lru_cache(maxsize=20_000)
def fragment(template: str, macro: str, *values: Hashable) -> Markup:
    """Draws a macro that depends on its arguments alone. Tables repeat these endlessly."""
    html: Markup = getattr(macros_in(template), macro)(*values)
    return html


def _without_steering(value: object) -> object:
    """Replaces control characters in whatever a template prints.

    A name that 0.1.0 stored may hold U+202E, which would reverse the figures after it.
    """
    if type(value) is not str or value.isprintable():
        return value
    return "\n".join(STEERING.sub("\ufffd", line) for line in value.split("\n"))


TEMPLATES = Environment(
    loader=PackageLoader("croupier_console"),
    autoescape=True,
    finalize=_without_steering,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    time=_time,
    zone=lambda calendar: calendar.local(now_ms()).tzinfo,
    username=lambda staff_id: staff_id.removeprefix(STAFF_PREFIX),
)
TEMPLATES.globals.update(
    DAY_MS=DAY_MS,
    HOUR_MS=HOUR_MS,
    LANGUAGES=LANGUAGES,
    PRESENTERS=PRESENTERS,
    ROLL_BACK=CANCEL_MODE_ROLL_BACK,
    STATIC=STATIC,
    chip_colour=chip_colour,
    deal_word=lambda method: enum_word(DealMethod, method),
    equal_prizes=equal_prizes,
    felt_parts=partial(felt_parts, fragment),
    fragment=fragment,
    fresh_wins=fresh_wins,
    game_titles=titles,
    macros_of=macros_of,
    narrate=narrate,
    new_request_id=lambda: secrets.token_urlsafe(12),
    phase_of=phase_of,
    place_name=place_name,
    presenter_of=presenter_of,
    source_name=source_name,
    status_word=lambda status: enum_word(TableStatus, status),
    table_number=table_number,
    table_settings=table_settings,
    tournament_of=tournament_of,
    translator_for=translator_for,
    usual_buy_in=usual_buy_in_cents,
    win_text=win_text,
)
