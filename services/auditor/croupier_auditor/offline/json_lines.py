"""The journal for other programs, as JSON Lines."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import IO, Any

import orjson
from google.protobuf.message import DecodeError, Message

from croupier.journal import LOG_TAKEN, REFUSAL, Entry
from croupier.plain_json import writer_of
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.journal_pb2 import LogTaken, RequestRefused
from croupier_auditor.feed.entries import EVENT_TYPES, event_field
from croupier_auditor.offline.parts import Since
from croupier_auditor.offline.spans import converted

# Few enough that their lines stay in the processor's cache, and reuse the memory of the last.
SPAN_ENTRIES = 2_000

_Reader = Callable[[bytes], dict[str, Any] | str]


def write_json_lines(out: IO[bytes], source: Since, progress: Callable[[int], None]) -> None:
    written = 0
    for entries, lines in converted(source.whole, source.positions, _lines, SPAN_ENTRIES):
        out.write(lines)
        progress(written := written + entries)


def _lines(entries: list[Entry]) -> bytearray:
    # Each line is added as it is made, since orjson gives it a buffer many times its length.
    lines = bytearray()
    for log, position, stream, version, kind, time_ms, request, body, private, hash_ in entries:
        read_body, read_private = _readers(log, stream, kind)
        columns = {
            "log": log,
            "position": position,
            "stream": stream,
            "version": version,
            "kind": kind,
            "time_ms": time_ms,
            "request": request,
            "body": read_body(body) if body else None,
            "private": read_private(private) if private else None,
            "hash": hash_.hex(),
        }
        lines += orjson.dumps(columns, option=orjson.OPT_APPEND_NEWLINE)
    return lines


@lru_cache(4_096)
def _readers(log: str, stream: str, kind: str) -> tuple[_Reader, _Reader]:
    """For an entry's body and its private part."""
    body = LogTaken if kind == LOG_TAKEN else EVENT_TYPES[event_field(log, stream)]
    return _reader(body), _reader(RequestRefused if kind == REFUSAL else TablePrivate)


@cache
def _reader(message: type[Message]) -> _Reader:
    """Decodes a message for JSON. Bytes that are no such message are given in hex."""
    parse, write = message.FromString, writer_of(message.DESCRIPTOR)

    def read(encoded: bytes) -> dict[str, Any] | str:
        try:
            return write(parse(encoded))
        except DecodeError:
            return encoded.hex()

    return read
