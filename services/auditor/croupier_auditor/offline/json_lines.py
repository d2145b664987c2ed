"""The journal for other programs, as JSON Lines."""

from collections.abc import Callable
from typing import IO, Any

import orjson
from google.protobuf.message import DecodeError, Message

from croupier.journal import LOG_TAKEN, REFUSAL, Entry
from croupier.plain_json import as_json, writer_of
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.journal_pb2 import LogTaken, RequestRefused
from croupier_auditor.feed.entries import EVENT_TYPES, with_events
from croupier_auditor.offline.parts import Since
from croupier_auditor.offline.spans import converted

# Few enough that their lines stay in the processor's cache, and reuse the memory of the last.
SPAN_ENTRIES = 2_000

_WRITERS = {field: writer_of(message.DESCRIPTOR) for field, message in EVENT_TYPES.items()}


def write_json_lines(out: IO[bytes], source: Since, progress: Callable[[int], None]) -> None:
    written = 0
    for entries, lines in converted(source.whole, source.positions, _lines, SPAN_ENTRIES):
        out.write(lines)
        progress(written := written + entries)


def _lines(entries: list[Entry]) -> bytearray:
    # Each line is added as it is made, since orjson gives it a buffer many times its length.
    lines = bytearray()
    for field, entry, event in with_events(entries):
        log, position, stream, version, kind, time_ms, request, body, private, hash_ = entry
        if kind == LOG_TAKEN:
            said = _decoded(LogTaken, body)
        else:
            said = body.hex() if event is None else _WRITERS[field](event)
        kept = RequestRefused if kind == REFUSAL else TablePrivate
        columns = {
            "log": log,
            "position": position,
            "stream": stream,
            "version": version,
            "kind": kind,
            "time_ms": time_ms,
            "request": request,
            "body": said if body else None,
            "private": _decoded(kept, private) if private else None,
            "hash": hash_.hex(),
        }
        lines += orjson.dumps(columns, option=orjson.OPT_APPEND_NEWLINE)
    return lines


def _decoded(message: type[Message], encoded: bytes) -> dict[str, Any] | str:
    """Bytes that are no such message are given in hex."""
    try:
        return as_json(message.FromString(encoded))
    except DecodeError:
        return encoded.hex()
