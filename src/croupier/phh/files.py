"""Reads a `.phh` file, which is one hand, or a `.phhs` file, which has a TOML table for each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rtoml

from croupier.phh.faults import Unreadable

MAX_FILE_BYTES = 512 << 20
MAX_HAND_CHARS = 100_000

# Hands are parsed one by one, so that memory stays small and a damaged hand spoils no other.
_HEADER = re.compile(r"""\n[ \t]*\[[ \t]*["']?([\w-]{1,80})["']?[ \t]*\][ \t]*(?=[#\n])""")
_LINE_NUMBER = re.compile(r"(?<=at line )\d+")


@dataclass(slots=True)
class Entry:
    name: str  # empty for the one hand of a file
    fields: dict[str, Any]
    share: float  # of the file
    damage: str = ""  # why the hand's text is not TOML


def read_hands(path: Path) -> Iterator[Entry]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            # The read is limited too, since a pipe or a device reports no size.
            text = "" if path.stat().st_size > MAX_FILE_BYTES else file.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError as error:
        raise Unreadable("it is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise Unreadable(error.strerror) from error
    if max(path.stat().st_size, len(text)) > MAX_FILE_BYTES:
        raise Unreadable(f"it is over {MAX_FILE_BYTES >> 20} MiB; split it between hands")
    return parse_hands(text)


def parse_hands(text: str) -> Iterator[Entry]:
    text = f"\n{text}\n"
    header = _HEADER.search(text)
    if header is None or _parse(text[: header.start()], 0):
        if not (fields := _parse(text, 0)):
            raise Unreadable("it holds no hand")
        yield from _entries(fields, 1.0)
        return
    line = text.count("\n", 0, header.start())
    while header:
        following = _HEADER.search(text, header.end())
        part = text[header.start() : following.start() if following else None]
        try:
            yield from _entries(_parse(part, line), len(part) / len(text))
        except Unreadable as error:
            yield Entry(header[1], {}, len(part) / len(text), str(error))
        line += part.count("\n")
        header = following


def _entries(tables: dict[str, Any], share: float) -> list[Entry]:
    entries = []
    for name, fields in tables.items():
        if not isinstance(fields, dict):
            return [Entry("", tables, share)]
        entries.append(Entry(name, fields, share / len(tables)))
    return entries


def _parse(text: str, line: int) -> dict[str, Any]:
    """Parses TOML. `line` is where the text starts in its file, for error messages."""
    if len(text) > MAX_HAND_CHARS:
        raise Unreadable(f"the hand at line {line + 1} is over {MAX_HAND_CHARS:,} characters")
    try:
        return rtoml.loads(text)
    except ValueError as error:
        lines = str(error).strip().splitlines()
        cause = "; ".join(part for part in lines if not re.match(r"\s*\d* \|", part))[:200]
        cause = _LINE_NUMBER.sub(lambda found: str(int(found[0]) + line - 1), cause)
        raise Unreadable(f"it is not valid TOML: {cause}") from error
