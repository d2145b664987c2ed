"""Reads a `.phh` file, which is one hand, or a `.phhs` file, which has a TOML table for each."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import rtoml

from croupier.phh.faults import Unreadable

MAX_FILE_BYTES = 512 << 20
MAX_HAND_CHARS = 100_000

_BLOCK_CHARS = 1 << 20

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
    with _opened(path) as file:
        # The read is limited too, since a pipe or a device reports no size.
        text = "" if path.stat().st_size > MAX_FILE_BYTES else file.read(MAX_FILE_BYTES + 1)
    if max(path.stat().st_size, len(text)) > MAX_FILE_BYTES:
        raise Unreadable(f"it is over {MAX_FILE_BYTES >> 20} MiB; split it between hands")
    return parse_hands(text)


def stream_hands(path: Path, advance: Callable[[int], None]) -> Iterator[Entry]:
    """Reads a file of any size a block at a time, and tells `advance` each block's length.

    An entry's `share` is of its block.
    """
    with _opened(path) as file:
        text, lines = file.read(_BLOCK_CHARS), 0
        while more := file.read(_BLOCK_CHARS):
            # The block's last hand may go on in the next.
            headers = [*_HEADER.finditer(text, len(text) - 2 * MAX_HAND_CHARS)]
            end = headers[-1].start() + 1 if headers else len(text)
            yield from parse_hands(text[:end], lines)
            advance(end)
            text, lines = text[end:] + more, lines + text.count("\n", 0, end)
        yield from parse_hands(text, lines)
        advance(len(text))


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise Unreadable("it is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise Unreadable(error.strerror) from error


def parse_hands(text: str, lines_before: int = 0) -> Iterator[Entry]:
    text = f"\n{text}\n"
    header = _HEADER.search(text)
    if header is None or _parse(text[: header.start()], lines_before):
        if not (fields := _parse(text, lines_before)):
            raise Unreadable("it holds no hand")
        yield from _entries(fields, 1.0)
        return
    line = lines_before + text.count("\n", 0, header.start())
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
