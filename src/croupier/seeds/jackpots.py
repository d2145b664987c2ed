"""A jackpot's settings, from its file or from `key=value` changes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from croupier.jackpots.games.grand_prix import standard_progressive
from croupier.jackpots.games.holdem import standard_bad_beat
from croupier.jackpots.settings import check_jackpot, check_jackpot_id
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.seeds import values
from croupier.seeds.demo_only import DEMO_ONLY, is_demo_only
from croupier.seeds.files import CHANGES, Section, mistake, parse_change, read_toml, seed_files
from croupier.seeds.keys import Key, key_name, keys_of
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.jackpot_service_pb2 import OpenJackpotRequest

JACKPOTS_FOLDER = "jackpots"

# For each game: its usual settings, and the keys of the amounts that they follow from.
_STANDARD: dict[str, tuple[Callable[..., JackpotSettings], tuple[str, ...]]] = {
    "grand_prix": (standard_progressive, ("stake",)),
    "holdem": (standard_bad_beat, ("drop", "least_pot")),
}
_OPENING_KEYS = ("meter", DEMO_ONLY)


def load_jackpots(folder: Path, *, demo: bool = False) -> dict[str, OpenJackpotRequest]:
    """Reads each `jackpots/ID.toml` in a seeds folder."""
    jackpots = {}
    for own_id, path in seed_files(folder / JACKPOTS_FOLDER, check_jackpot_id, "id").items():
        file = read_toml(path)
        opening = _opening(own_id, file, str(path))
        if not is_demo_only(file) or demo:
            jackpots[own_id] = opening
    return jackpots


def read_jackpot(
    jackpot_id: str, path: Path | None, overrides: Sequence[str] = ()
) -> OpenJackpotRequest:
    """A new jackpot from a file, from changes to a file, or from the changes alone."""
    sections = [*([read_toml(path)] if path else []), *map(parse_change, overrides)]
    source = " with ".join(([str(path)] if path else []) + [CHANGES] * bool(overrides)) or CHANGES
    merged = {key: value for section in sections for key, value in section.values.items()}
    return _opening(jackpot_id, Section(source, "", merged), source)


def change_jackpot(settings: JackpotSettings, overrides: Sequence[str]) -> JackpotSettings:
    changed = JackpotSettings()
    changed.CopyFrom(settings)
    for section in map(parse_change, overrides):
        _fill(changed, section)
    return _checked(changed, CHANGES)


def jackpot_as_toml(settings: JackpotSettings) -> str:
    """Writes settings in the form that `read_jackpot` reads."""
    lines = [f"{name} = {key.as_toml()}" for name, key in jackpot_keys(settings).items()]
    return "\n".join([f'game = "{_game(settings).replace("_", "-")}"', *lines, ""])


def jackpot_keys(settings: JackpotSettings) -> dict[str, Key]:
    """The file has no sections, so the keys of the nested messages are listed side by side."""
    game = getattr(settings, _game(settings))
    nested = [key.value for key in keys_of(game).values() if key.is_section]
    keys = keys_of(settings, *nested, game)
    return {name: key for name, key in keys.items() if not key.is_section}


def key_at_fault(field_path: str) -> str:
    """The key for a field that a refusal names. A losing bet is put down to its contribution."""
    field = field_path.rpartition(".")[2]
    return "contribution" if field in _STANDARD else key_name(field)


def _opening(jackpot_id: str, given: Section, source: str) -> OpenJackpotRequest:
    game = given.read("game", partial(values.read_choice, choices=_STANDARD))
    standard, amounts = _STANDARD[game]
    # Looks for unknown keys first, so that a misspelt one is not reported as a missing one.
    given.allow_only(["game", *jackpot_keys(standard(*[1_00] * len(amounts))), *_OPENING_KEYS])
    settings = standard(*(given.read(key, values.read_money) for key in amounts))
    _fill(settings, given, _OPENING_KEYS)
    _checked(settings, source)
    meter_cents = given.read("meter", values.read_money) if "meter" in given.values else 0
    if 0 < meter_cents < settings.seed_cents:
        raise given.mistake("meter", f"is below the seed, {format_money(settings.seed_cents)}")
    if 0 < settings.ceiling_cents < meter_cents:
        raise given.mistake("meter", "is above the ceiling")
    return OpenJackpotRequest(jackpot_id=jackpot_id, settings=settings, meter_cents=meter_cents)


def _fill(settings: JackpotSettings, section: Section, other_keys: Sequence[str] = ()) -> None:
    keys = jackpot_keys(settings)
    section.allow_only(["game", *keys, *other_keys])
    if "game" in section.values:
        section.read("game", partial(values.read_choice, choices=[_game(settings)]))
    for name in (name for name in keys if name in section.values):
        is_cleared = name == "ceiling" and values.is_off(section.values[name])
        keys[name].set(0 if is_cleared else section.read(name, keys[name].read))


def _checked(settings: JackpotSettings, source: str) -> JackpotSettings:
    try:
        check_jackpot(settings)
    except Refused as refused:
        field, cause = refused.metadata["key"], refused.metadata["cause"]
        if field.endswith("_basis_points") and "most" in refused.metadata:
            least, most = (int(refused.metadata[bound]) for bound in ("least", "most"))
            cause = (
                f"must be from {values.write_percentage(least)} to {values.write_percentage(most)}"
            )
        raise mistake(source, cause, key_at_fault(field)) from None
    return settings


def _game(settings: JackpotSettings) -> str:
    return settings.WhichOneof("game") or ""
