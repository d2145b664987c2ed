"""The journal for other programs: events as JSON Lines, and Hold'em hands as PHH."""

import json
from collections.abc import Callable, Sequence
from typing import IO, Any

from google.protobuf.message import DecodeError, Message

from croupier.games.deck import Deck
from croupier.games.table.state import Table
from croupier.journal import AUDIT_LOG, CONTROL_LOG, LEDGER_LOG, LOG_TAKEN, LOGS, REFUSAL, Entry
from croupier.plain_json import as_json
from croupier.tournament_ids import is_own_stream
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.journal_pb2 import LogTaken, RequestRefused
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.tournament_pb2 import TournamentEvent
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
    in_table_log = TournamentEvent if is_own_stream(entry.stream) else TableEvent
    body = _BODIES.get(entry.kind) or _BODIES.get(entry.log, in_table_log)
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
        self._out, self._written = out, 0
        # Each table's last hand, and the seats shown since. More may show until the next showdown.
        self._last: dict[str, tuple[str, list[int]]] = {}

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        events = [recorded.fact.event for recorded in hand]
        if not events[-1].HasField("showdown"):
            return
        self._write_last(table)
        if not secret:
            return
        try:
            reporting = reporting_for(events[-1].showdown.WhichOneof("game"))
            text = reporting.hand_history(table, events, Deck(secret))
        except RULE_ERRORS:
            # The hand breaks the rules or is of an unknown game, which the audit reports.
            return
        if text is not None:
            self.count += 1
            self._last[table.id] = text, []

    def hand_shown(self, table: Table, shown: TableEntry) -> None:
        sitting = table.sittings.get(shown.fact.event.sitting)
        if sitting and table.id in self._last:
            self._last[table.id][1].append(sitting.seat)

    def table_read(self, table: Table) -> None:
        self._write_last(table)

    def _write_last(self, table: Table) -> None:
        if table.id in self._last:
            text, seats = self._last.pop(table.id)
            # It is a field of its own, since PHH has no action for a folded player's showing.
            shown = f"_shown_seats = {seats}\n" if seats else ""
            self._written += 1
            self._out.write(f"[{self._written}]\n{text}{shown}\n".encode())
