"""The journal for other programs: events as JSON Lines, and Hold'em hands as PHH."""

import json
from collections.abc import Callable, Sequence
from typing import IO, Any

from google.protobuf.message import DecodeError, Message

from croupier.games.deck import Deck
from croupier.games.table.state import Table
from croupier.journal import AUDIT_LOG, CONTROL_LOG, LEDGER_LOG, LOG_TAKEN, LOGS, REFUSAL, Entry
from croupier.plain_json import as_json
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.journal_pb2 import LogTaken, RequestRefused
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.observer import AuditObserver, TableEntry
from croupier_auditor.checks.table import RULE_ERRORS
from croupier_auditor.games.registry import reporting_for
from croupier_auditor.offline.source import JournalSource

_BODIES: dict[str, type[Message]] = {
    LOG_TAKEN: LogTaken,
    LEDGER_LOG: LedgerEvent,
    CONTROL_LOG: ControlEvent,
    AUDIT_LOG: AuditEvent,
}


def write_json_lines(
    out: IO[bytes], source: JournalSource, progress: Callable[[int], None]
) -> None:
    written = 0
    with source.open() as pages:
        for page in (page for log in LOGS for page in pages(log, 0)):
            out.writelines(json.dumps(_fields(entry)).encode() + b"\n" for entry in page)
            progress(written := written + len(page))


def _fields(entry: Entry) -> dict[str, Any]:
    fields = entry._asdict() | {"hash": entry.hash.hex()}
    body = _BODIES.get(entry.kind) or _BODIES.get(entry.log, TableEvent)
    private = RequestRefused if entry.kind == REFUSAL else TablePrivate
    return fields | {
        "body": _decoded(body, entry.body),
        "private": _decoded(private, entry.private),
    }


def _decoded(message: type[Message], encoded: bytes) -> dict[str, Any] | str | None:
    """Decodes a message for JSON. Bytes that are no such message are given in hex."""
    try:
        return as_json(message.FromString(encoded)) if encoded else None
    except DecodeError:
        return encoded.hex()


class HandHistories(AuditObserver):
    """Writes each hand that reached its showdown as PHH, if that format has its game."""

    def __init__(self, out: IO[bytes]) -> None:
        self.count = 0
        self._out = out

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        events = [recorded.fact.event for recorded in hand]
        if not (secret and events[-1].HasField("showdown")):
            return
        try:
            reporting = reporting_for(events[-1].showdown.WhichOneof("game"))
            text = reporting.hand_history(table, events, Deck(secret))
        except RULE_ERRORS:
            # The hand breaks the rules or is of an unknown game, which the audit reports.
            return
        if text is not None:
            self.count += 1
            self._out.write(f"[{self.count}]\n{text}\n".encode())
