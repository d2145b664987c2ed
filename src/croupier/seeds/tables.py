"""A table's settings, from its file or from `key=value` changes."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from croupier.games.registry import UnknownGame
from croupier.games.table.settings import check_settings, check_table_id
from croupier.jackpots.tables import check_can_join
from croupier.refusals import Refused
from croupier.seeds.demo_only import DEMO_ONLY, is_demo_only
from croupier.seeds.files import CHANGES, Section, mistake, parse_change, read_toml, seed_files
from croupier.seeds.games import SEED_GAMES, SeedGame
from croupier.seeds.jackpots import JACKPOTS_FOLDER, load_jackpots
from croupier.seeds.keys import Key, key_name, keys_of
from croupier.seeds.pay_tables import PayTables
from croupier.seeds.values import is_off, read_choice
from croupier.v1.jackpot_pb2 import JackpotTerms
from croupier.v1.jackpot_service_pb2 import OpenJackpotRequest
from croupier.v1.table_pb2 import TableSettings

TABLES_FOLDER = "tables"

_CLOCKS = TableSettings(action_ms=30_000, between_hands_ms=4_000, absence_ms=600_000)


def load_tables(folder: Path, *, demo: bool = False) -> dict[str, TableSettings]:
    """Reads each `tables/ID.toml` in a seeds folder, and gives the settings by table id.

    A table whose file says `demo_only` is checked, and then left out unless this is a demo floor.
    """
    paths = seed_files(folder / TABLES_FOLDER, check_table_id, "table id")
    if not paths:
        raise mistake(folder / TABLES_FOLDER, "is not a folder with .toml files in it")
    pay_tables, jackpots, tables = PayTables(folder), load_jackpots(folder, demo=demo), {}
    for table_id, path in paths.items():
        file = read_toml(path)
        settings = _from_file(file, (), pay_tables)
        if not is_demo_only(file) or demo:
            if settings.jackpot_id:
                _check_jackpot(file, settings, jackpots)
            tables[table_id] = settings
    return tables


def _check_jackpot(
    file: Section, settings: TableSettings, jackpots: Mapping[str, OpenJackpotRequest]
) -> None:
    """A table whose jackpot never opens would quietly play without one."""
    if not (jackpot := jackpots.get(settings.jackpot_id)):
        needed = f"the file {JACKPOTS_FOLDER}/{settings.jackpot_id}.toml"
        raise file.mistake("jackpot", f"needs {needed}, and on a real floor no demo_only in it")
    try:
        check_can_join(settings, {settings.jackpot_id: JackpotTerms(settings=jackpot.settings)})
    except Refused as refused:
        raise file.mistake("jackpot", refused.metadata["cause"]) from None


def read_table(path: Path, overrides: Sequence[str] = ()) -> TableSettings:
    """Reads one table's file. If it is in a seeds folder, it may name that folder's pay tables."""
    parent = path.absolute().parent
    pay_tables = PayTables(parent.parent if parent.name == TABLES_FOLDER else None)
    return _from_file(read_toml(path), overrides, pay_tables)


def change_settings(settings: TableSettings, overrides: Sequence[str]) -> TableSettings:
    changed = TableSettings()
    changed.CopyFrom(settings)
    return _filled(changed, list(map(parse_change, overrides)), PayTables(), CHANGES)


def settings_as_toml(settings: TableSettings) -> str:
    """Writes settings in the form that `read_table` reads."""
    keys = _table_keys(settings)
    lines = [f'game = "{_game(settings).replace("_", "-")}"', *_toml_lines(keys)]
    for name, key in keys.items():
        if key.is_section and key.message.HasField(key.field.name):
            lines += ["", f"[{name}]", *_toml_lines(keys_of(key.value))]
    return "\n".join(lines) + "\n"


def _toml_lines(keys: dict[str, Key]) -> list[str]:
    return [f"{name} = {key.as_toml()}" for name, key in keys.items() if not key.is_section]


def _from_file(file: Section, overrides: Sequence[str], pay_tables: PayTables) -> TableSettings:
    settings = TableSettings()
    settings.MergeFrom(_CLOCKS)
    game = file.read("game", partial(read_choice, choices=SEED_GAMES))
    settings.MergeFrom(SEED_GAMES[game].defaults)
    source = f"{file.source} with {CHANGES}" if overrides else file.source
    return _filled(settings, [file, *map(parse_change, overrides)], pay_tables, source)


def _filled(
    settings: TableSettings, sections: list[Section], pay_tables: PayTables, source: str
) -> TableSettings:
    keys = _table_keys(settings)
    for section in sections:
        section.allow_only(["game", *keys, DEMO_ONLY])
        if "game" in section.values:
            section.read("game", partial(read_choice, choices=[_game(settings)]))
        _fill(SEED_GAMES[_game(settings)], keys, section, pay_tables)
    try:
        check_settings(settings)
    except Refused as refused:
        raise _in_file_terms(settings, refused, source) from None
    return settings


def _fill(game: SeedGame, keys: dict[str, Key], section: Section, pay_tables: PayTables) -> None:
    for name, key in keys.items():
        if name not in section.values:
            continue
        if lines := game.pay_table_keys.get(section.path + name):
            key.set(section.read(name, partial(pay_tables.read, lines=lines)))
        elif name == "jackpot" and is_off(section.values[name]):
            key.set("")
        elif not key.is_section:
            key.set(section.read(name, key.read))
        elif is_off(section.values[name]):
            key.message.ClearField(key.field.name)
        else:
            inner, inner_keys = section.section(name), keys_of(key.value)
            inner.allow_only(inner_keys)
            key.value.SetInParent()
            _fill(game, inner_keys, inner, pay_tables)


def _in_file_terms(settings: TableSettings, refused: Refused, source: str) -> Refused:
    field_path, cause = refused.metadata["key"], refused.metadata["cause"]
    names = [key_name(part) for part in field_path.split(".") if part != _game(settings)]
    key = _table_keys(settings)[names[0]]
    for name in names[1:]:
        key = keys_of(key.value)[name]
    if field_path.endswith("_ms"):
        cause += " (in milliseconds)"
    elif not key.value:
        cause = f"is missing or empty: it {cause}"
    return mistake(source, cause, ".".join(names))


def _game(settings: TableSettings) -> str:
    name = settings.WhichOneof("game")
    if name is None or name not in SEED_GAMES:
        raise UnknownGame(name)
    return name


def _table_keys(settings: TableSettings) -> dict[str, Key]:
    return keys_of(settings, getattr(settings, _game(settings)))
