"""A tournament's levels and payouts as people write them, and the ready structures."""

import re
from functools import partial
from pathlib import Path

from croupier.refusals import Refused
from croupier.seeds import values
from croupier.seeds.files import Section, packaged_seeds, read_toml
from croupier.tournaments.chips import parse_chips
from croupier.tournaments.settings import MAX_LEVELS, Level
from croupier.v1.tournament_pb2 import TournamentSettings

FILE_NAME = "structures.toml"
KEYS = ("starting_chips", "level_length", "big_blind_ante", "levels")

_LEVEL = re.compile(r"([^/]+)/([^/]+?)(?:(?:/|,? ante )([^/]+?))?(?:,? for (.+))?")
_BREAK = re.compile(r"break:? (?:for )?(.+)|(.+) break")
_EXAMPLES = '"50/100", "50/100 ante 100", "50/100 for 20 min" or "break 5 min"'


def load_structures(folder: Path | None = None) -> dict[str, Section]:
    """The packaged structures, and then the folder's, which replace any of the same name."""
    paths = [packaged_seeds() / FILE_NAME]
    if folder is not None and (folder / FILE_NAME).exists():
        paths.append(folder / FILE_NAME)
    named = {name: file.section(name) for file in map(read_toml, paths) for name in file.values}
    for structure in named.values():
        structure.allow_only(KEYS)
    return named


def read_chips(value: object) -> int:
    text = values.read_text(value)
    try:
        return parse_chips(text)
    except Refused:
        raise ValueError(f"must be a number of chips such as 1500, not {text[:40]!r}") from None


def read_levels(value: object, length_ms: int) -> list[Level]:
    """A list of lines, or one text with line breaks or semicolons between them."""
    lines = re.split("[\n;]", value) if isinstance(value, str) else value
    if not isinstance(lines, list) or len(lines) > 3 * MAX_LEVELS:
        raise ValueError(f"must list up to {MAX_LEVELS} levels, each such as {_EXAMPLES}")
    levels: list[Level] = []
    for line in lines:
        if not isinstance(line, str):
            raise ValueError(f"must each be a text such as {_EXAMPLES}")
        if text := values.read_text(line).lower():
            try:
                _add_line(levels, text, length_ms)
            except ValueError as error:
                raise ValueError(f"has {text[:40]!r}, which {error}") from None
    return levels


def read_payouts(section: Section) -> list[TournamentSettings.Payouts]:
    """One list of percentages, or a section that has one for each size of field."""
    payouts = TournamentSettings.Payouts
    if not isinstance(section.values["payouts"], dict):
        return [payouts(from_entries=1, basis_points=section.read("payouts", _read_percentages))]
    by_field, tables = section.section("payouts"), []
    for key in by_field.values:
        try:
            entries = values.read_number(key)
        except ValueError:
            raise by_field.mistake(key, "must be the least number of entries, such as 7") from None
        points = by_field.read(key, _read_percentages)
        tables.append(payouts(from_entries=entries, basis_points=points))
    return sorted(tables, key=lambda table: table.from_entries)


def _add_line(levels: list[Level], text: str, length_ms: int) -> None:
    if pause := _BREAK.fullmatch(text):
        if not levels or levels[-1].break_ms:
            raise ValueError("must follow a level")
        levels[-1].break_ms = values.read_duration(pause[1] or pause[2])
    elif level := _LEVEL.fullmatch(text):
        levels.append(
            Level(
                small_blind_chips=read_chips(level[1]),
                big_blind_chips=read_chips(level[2]),
                ante_chips=read_chips(level[3] or 0),
                length_ms=values.read_duration(level[4]) if level[4] else length_ms,
            )
        )
    else:
        raise ValueError(f"is not like {_EXAMPLES}")


def _read_share(value: object) -> int:
    # The sign may be left out, since the shares must add up to 100.
    return values.read_percentage(values.read_text(value).removesuffix("%") + "%")


_read_percentages = partial(values.read_list, read_item=_read_share)
