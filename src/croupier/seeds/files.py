"""Reading a seed file, and saying where a mistake in it is."""

import tomllib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import auto
from pathlib import Path
from typing import NamedTuple, TypeVar

from croupier.refusals import Reason, Refused, Status

MAX_FILE_CHARACTERS = 65_536
# The limit on a line also bounds dotted keys, on which the TOML parser takes quadratic time.
MAX_LINE_CHARACTERS = 500
# Names `key=value` arguments in a message, as a path names a file.
CHANGES = "the changes"

_Value = TypeVar("_Value")


class SeedReason(Reason):
    BAD_SEED = auto(), Status.INVALID_ARGUMENT, "The settings have a mistake"


class DecimalText(NamedTuple):
    """A TOML float as it was written, so that `1.250` is not quietly taken for `1.25`."""

    text: str


@dataclass(frozen=True, slots=True)
class Section:
    """Keys and their values, and where they came from."""

    source: str
    path: str  # empty, or ending in a dot
    values: dict[str, object]

    @classmethod
    def of(cls, source: str, path: str, items: Iterable[tuple[str, object]]) -> "Section":
        section = cls(source, path, {})
        for typed_key, value in items:
            key = plain_key(typed_key)
            if key in section.values:
                raise section.mistake(key, "is given twice")
            section.values[key] = value
        return section

    def mistake(self, key: str, cause: str) -> Refused:
        return mistake(self.source, cause, self.path + key)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                close = get_close_matches(key, keys, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(keys)}"
                raise self.mistake(key, f"is not a known key; {hint}")

    def read(self, key: str, reader: Callable[[object], _Value]) -> _Value:
        """Reads a key's value. A `ValueError` from `reader` becomes a refusal naming the key."""
        if key not in self.values:
            raise self.mistake(key, "is missing")
        try:
            return reader(self.values[key])
        except ValueError as error:
            raise self.mistake(key, str(error)) from None

    def section(self, key: str) -> "Section":
        return self.nested(key, self.values[key])

    def nested(self, key: str, value: object) -> "Section":
        if not isinstance(value, dict):
            raise self.mistake(key, "must be a section with keys of its own")
        return Section.of(self.source, f"{self.path}{key}.", value.items())


def packaged_seeds() -> Path:
    """The default seeds folder: inside this package in a wheel, or at the root of a checkout."""
    in_wheel = Path(__file__).with_name("opening_floor")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[3] / "seeds"


def plain_key(typed: str) -> str:
    return "_".join(typed.lower().replace("-", " ").split())


def mistake(source: str | Path, cause: str, key: str = "") -> Refused:
    shown_key = key if key.isprintable() and len(key) <= 80 else repr(key[:80])
    detail = f"{source}: {shown_key} {cause}" if key else f"{source} {cause}"
    return Refused(SeedReason.BAD_SEED, detail, file=str(source), key=key)


def seed_files(folder: Path, check_name: Callable[[str], None], noun: str) -> dict[str, Path]:
    """A folder's TOML files by their names, which are the ids of what they hold."""
    paths: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*.[tT][oO][mM][lL]")):
        name = path.stem.lower()
        try:
            check_name(name)
        except Refused as refused:
            raise mistake(path, f"needs another file name. {refused.message}") from None
        if paths.setdefault(name, path) is not path:
            raise mistake(path, f"has the same {noun} as another file: {name}")
    return paths


def parse_change(text: str) -> Section:
    path, equals, typed = text.partition("=")
    if not equals or not path.strip() or len(text) > MAX_LINE_CHARACTERS:
        raise mistake(CHANGES, f"are each a short key=value, unlike {text[:40]!r}")
    key, _, inner_key = path.partition(".")
    value = typed.strip().strip('"')
    return Section.of(CHANGES, "", [(key, {inner_key: value} if inner_key else value)])


def read_toml(path: Path) -> Section:
    try:
        document = tomllib.loads(_read_text(path), parse_float=DecimalText)
    except tomllib.TOMLDecodeError as error:
        hint = 'text and amounts such as "12,50" go in straight quotes'
        raise mistake(path, f"is not valid TOML: {error}; {hint}") from None
    except RecursionError:
        raise mistake(path, "is nested too deeply; no setting goes past two levels") from None
    return Section.of(str(path), "", document.items())


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        raise mistake(path, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise mistake(path, "is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_FILE_CHARACTERS:
        raise mistake(path, f"is over the limit of {MAX_FILE_CHARACTERS:,} characters")
    for number, line in enumerate(text.split("\n"), start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise mistake(path, f"has over {MAX_LINE_CHARACTERS} characters in line {number}")
    return text
