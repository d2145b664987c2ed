"""The templates, and what they may call. Whatever they print is escaped."""

import secrets
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from croupier.money import format_money
from croupier.posted_rules import LANGUAGES
from croupier.v1.access_pb2 import Role
from croupier_console.felt.layout import chip_colour, places
from croupier_console.felt.phases import phase_of
from croupier_console.notices import NOTICES
from croupier_console.words import words_in


def _time(time_ms: int, form: str = "moment") -> Markup:
    """In UTC, until the page's script has put it in the reader's own time."""
    moment = datetime.fromtimestamp(time_ms // 1000, UTC)
    markup = Markup('<time datetime="{}" data-form="{}">{:%Y-%m-%d %H:%M:%S} UTC</time>')
    return markup.format(moment.isoformat(), form, moment)


def _delay(delay_ms: int) -> str:
    return f"{delay_ms:,} ms" if delay_ms < 1_000 else f"{delay_ms / 1000:,.1f} s"


TEMPLATES = Environment(
    loader=PackageLoader("croupier_console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    money=format_money,
    count=lambda number: f"{number:,.0f}",
    percent=lambda part, digits=2: f"{part:,.{digits}%}".replace("-", "−"),
    delay=_delay,
    time=_time,
    label=lambda name: name.replace("_", " ").capitalize(),
    role=lambda role: Role.Name(role).removeprefix("ROLE_").capitalize(),
)
TEMPLATES.globals.update(
    LANGUAGES=LANGUAGES,
    NOTICES=NOTICES,
    chip_colour=chip_colour,
    new_request_id=lambda: secrets.token_urlsafe(12),
    phase_of=phase_of,
    places=places,
    words_in=words_in,
)
