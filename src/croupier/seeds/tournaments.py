"""A tournament's settings, from its file or from a form's fields."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from croupier.durations import MINUTE_MS
from croupier.refusals import Refused
from croupier.seeds import structures, values
from croupier.seeds.demo_only import DEMO_ONLY, is_demo_only
from croupier.seeds.files import CHANGES, Section, mistake, parse_change, read_toml, seed_files
from croupier.seeds.keys import key_name, keys_of
from croupier.seeds.start_times import read_repeat, read_start, read_zone
from croupier.seeds.structures import load_structures, read_chips, read_levels, read_payouts
from croupier.tournaments.settings import MAX_ENTRIES, check_series, check_settings, successor
from croupier.v1.holdem_pb2 import BETTING_LIMIT_NO_LIMIT
from croupier.v1.tournament_pb2 import TournamentSettings

TOURNAMENTS_FOLDER = "tournaments"
DEFAULT_STRUCTURE = "regular"

_SEATS = 9
_ADD_ON_BREAK_MS = 5 * MINUTE_MS
_REBUY_MS = 30_000
_DEFAULTS = TournamentSettings(
    limit=BETTING_LIMIT_NO_LIMIT, action_ms=30_000, between_hands_ms=4_000
)
# The keys that each set one field, with that field and how its value is read.
_PLAIN: dict[str, tuple[str, Callable[[object], Any]]] = {
    "name": ("name", values.read_text),
    "buy_in": ("buy_in_cents", values.read_money),
    "fee": ("fee_cents", values.read_money),
    "bounty": ("bounty_cents", values.read_money),
    "progressive": ("progressive", values.read_switch),
    "guarantee": ("guarantee_cents", values.read_money),
    "repeat": ("repeat_days", read_repeat),
    "once": ("once", values.read_switch),
    "min_entries": ("min_entries", values.read_number),
    "max_entries": ("max_entries", values.read_number),
    "seats": ("seats", values.read_number),
    "starting_chips": ("starting_chips", read_chips),
    "big_blind_ante": ("big_blind_ante", values.read_switch),
    "limit": ("limit", keys_of(_DEFAULTS)["limit"].read),
    "late_level": ("late_level", values.read_number),
    "re_entries": ("re_entries", values.read_number),
    "rebuy_level": ("rebuy_level", values.read_number),
    "rebuy": ("rebuy_cents", values.read_money),
    "rebuy_chips": ("rebuy_chips", read_chips),
    "time_to_rebuy": ("rebuy_ms", values.read_duration),
    "add_on": ("add_on_cents", values.read_money),
    "add_on_chips": ("add_on_chips", read_chips),
    "deals": ("no_deals", lambda value: not values.read_switch(value)),
    "time_to_act": ("action_ms", values.read_duration),
    "time_bank": ("time_bank_ms", values.read_duration),
    "between_hands": ("between_hands_ms", values.read_duration),
}
KEYS = (*_PLAIN, "starts", "time_zone", "structure", "level_length", "levels", "payouts")
_KEY_BY_FIELD = {field: key for key, (field, _) in _PLAIN.items()} | {"starts_ms": "starts"}


def load_tournaments(
    folder: Path, time_zone: str, now_ms: int, *, demo: bool
) -> dict[str, TournamentSettings]:
    """Reads each `tournaments/SERIES.toml` in a seeds folder, and gives the settings by series.

    `time_zone` is the floor's. A start may be in the past, since a file outlasts its event.
    """
    named, events = load_structures(folder), {}
    for series, path in seed_files(folder / TOURNAMENTS_FOLDER, check_series, "series").items():
        file = read_toml(path)
        settings = _settings([file], named, time_zone, now_ms, str(path))
        if demo or not is_demo_only(file):
            events[series] = settings
    return events


def read_tournament(
    path: Path, time_zone: str, now_ms: int, overrides: Sequence[str] = ()
) -> TournamentSettings:
    """An event to announce now. In a seeds folder, its file may name that folder's structures."""
    parent = path.absolute().parent
    named = load_structures(parent.parent if parent.name == TOURNAMENTS_FOLDER else None)
    source = f"{path} with {CHANGES}" if overrides else str(path)
    sections = [read_toml(path), *map(parse_change, overrides)]
    return _upcoming(_settings(sections, named, time_zone, now_ms, source), now_ms, source)


def tournament_from(
    typed: Mapping[str, object], time_zone: str, now_ms: int, source: str = "the settings"
) -> TournamentSettings:
    """The same from a file's keys and their values as text. A blank one takes its default."""
    given = Section.of(source, "", [(key, value) for key, value in typed.items() if value != ""])
    settings = _settings([given], load_structures(), time_zone, now_ms, source)
    return _upcoming(settings, now_ms, source)


def _upcoming(settings: TournamentSettings, now_ms: int, source: str) -> TournamentSettings:
    if not 0 < settings.starts_ms <= now_ms:
        return settings
    if (following := successor(settings, now_ms)) is None:
        raise mistake(source, f"is in the past, in the zone {settings.time_zone}", "starts")
    return following


def _settings(
    sections: list[Section], named: dict[str, Section], time_zone: str, now_ms: int, source: str
) -> TournamentSettings:
    for section in sections:
        section.allow_only([*KEYS, DEMO_ONLY])
    # The section that has the last word on each key, so that a mistake names its real place.
    given = {key: section for section in sections for key in section.values}
    has_own_levels, structure = "levels" in given, DEFAULT_STRUCTURE
    if "structure" in given:
        structure = given["structure"].read("structure", partial(values.read_choice, choices=named))
    given = dict.fromkeys(structures.KEYS, named[structure]) | given
    given = dict.fromkeys(("name", "buy_in"), sections[0]) | given
    settings = TournamentSettings()
    settings.CopyFrom(_DEFAULTS)
    if "starts" in given:
        _set_start(settings, given, time_zone, now_ms)
    for key, (field, read) in _PLAIN.items():
        if key in given:
            setattr(settings, field, given[key].read(key, read))
    length_ms = given["level_length"].read("level_length", values.read_duration)
    settings.levels.extend(given["levels"].read("levels", lambda it: read_levels(it, length_ms)))
    if "payouts" in given:
        settings.payouts.extend(read_payouts(given["payouts"]))
    for field, value in _implied(settings).items():
        if _KEY_BY_FIELD[field] not in given:
            setattr(settings, field, value)
    if settings.add_on_cents and not has_own_levels:
        for level in settings.levels[settings.rebuy_level - 1 : settings.rebuy_level]:
            level.break_ms = level.break_ms or _ADD_ON_BREAK_MS
    try:
        check_settings(settings)
    except Refused as refused:
        raise _in_file_terms(settings, refused, source) from None
    return settings


def _set_start(
    settings: TournamentSettings, given: dict[str, Section], time_zone: str, now_ms: int
) -> None:
    named = given["time_zone"].read("time_zone", read_zone) if "time_zone" in given else None
    read = partial(read_start, zone=named or read_zone(time_zone), now_ms=now_ms)
    moment, settings.repeat_days = given["starts"].read("starts", read)
    settings.starts_ms, settings.time_zone = round(moment.timestamp() * 1000), str(moment.tzinfo)


def _implied(settings: TournamentSettings) -> dict[str, int]:
    """The defaults that follow from other settings, by field."""
    implied = {"seats": min(_SEATS, settings.max_entries or _SEATS)}
    if settings.starts_ms:
        least = max(2, *(max(t.from_entries, len(t.basis_points)) for t in settings.payouts[:1]), 0)
        implied |= {"min_entries": least, "max_entries": MAX_ENTRIES}
    else:
        implied["max_entries"] = settings.seats or _SEATS
    if settings.rebuy_level:
        implied |= {"rebuy_cents": settings.buy_in_cents, "rebuy_ms": _REBUY_MS}
        implied["rebuy_chips"] = settings.starting_chips
    if settings.add_on_cents:
        implied["add_on_chips"] = settings.starting_chips
    return implied


def _in_file_terms(settings: TournamentSettings, refused: Refused, source: str) -> Refused:
    field_path, cause = refused.metadata["key"], refused.metadata["cause"]
    field, *inner = field_path.split(".")
    if field_path.endswith("_ms"):
        cause += " (in milliseconds)"
    if inner and field == "levels":
        part = key_name(inner[1]).removesuffix("_chips").replace("_", " ")
        cause = f"has a mistake in level {inner[0]}: its {part} {cause}"
    elif inner and (entries := settings.payouts[int(inner[0]) - 1].from_entries) > 1:
        is_size = inner[1] == "from_entries"
        cause = f"for {entries:,} entries{': the size of the field' * is_size} {cause}"
    elif field in ("levels", "payouts") and not inner:
        cause = f"has too few or too many: their number {cause}"
    return mistake(source, cause, _KEY_BY_FIELD.get(field, field))
