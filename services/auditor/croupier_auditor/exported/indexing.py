"""Audits an export, and stores its entries and their index in a SQLite file.

The index is made by the code that makes a running floor's. It is made without the auditor's key,
so it holds no hidden card.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files

from croupier.journal import LOGS, START, Entry, Head
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.findings import Check, finding_in_log
from croupier_auditor.checks.inputs import Pages
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.exported.sqlite import SqliteDatabase
from croupier_auditor.index.batch import HAND_COLUMNS, LAYOUT, LEVELS, IndexBatch
from croupier_auditor.index.indexer import Indexer
from croupier_auditor.offline.journal_file import ExportFile
from croupier_auditor.offline.verify import Progress, verify

SCHEMA = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")

# A draft that fails is thrown away, so it needs no rollback.
_FOR_A_DRAFT = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
_ADD_ENTRY = "INSERT OR IGNORE INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_TALLY = f"""
    INSERT INTO audit_tallies VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (sheet, quarter_ms, subject, figure) DO UPDATE
    SET amount = plus(excluded.amount, CASE WHEN sheet = '{LEVELS}' THEN 0 ELSE amount END)
"""
_HEAD = "SELECT position, hash FROM journal WHERE log = ? ORDER BY position DESC LIMIT 1"


class AlteredExport(Exception):
    """The file does not hold the entries that its seal signs."""

    def __init__(self, finding: Finding) -> None:
        place = f"{finding.log} position {finding.position}: " if finding.log else ""
        super().__init__(f"{place}expected {finding.expected}, found {finding.actual}")


@dataclass(frozen=True)
class _StoredAsRead:
    """An export that stores each page as the audit reads it, so all that is stored was checked."""

    file: ExportFile
    database: SqliteDatabase

    def __getattr__(self, name: str) -> object:
        return getattr(self.file, name)

    @contextmanager
    def open(self) -> Iterator[Pages]:
        with self.file.open() as pages:

            def stored(log: str, after: int) -> Iterator[list[Entry]]:
                for page in pages(log, after):
                    self.database.raw.executemany(_ADD_ENTRY, page)
                    yield page

            yield stored


def index_export(file: ExportFile, database: SqliteDatabase, progress: Progress) -> None:
    """Raises `AlteredExport`. Other findings are counted, since they may be what is disputed."""
    database.raw.executescript(_FOR_A_DRAFT + SCHEMA)
    indexer = Indexer(LedgerProjection(), IndexBatch())

    def store_batch(events: int) -> None:
        _store(database, indexer.batch)
        indexer.batch = IndexBatch()
        progress(events)

    source = _StoredAsRead(file, database)
    verdict = verify(source, file.public_keys, None, store_batch, observer=indexer)  # type: ignore[arg-type]
    _store(database, indexer.batch)
    changes = [found for found in verdict.findings if found.check in (Check.FILE, Check.CHAIN)]
    for found in (*changes, *_unsealed_ends(database, file.heads)):
        raise AlteredExport(found)
    is_too_old = any(found.check == Check.VERSION for found in verdict.findings)
    open_findings = len(verdict.findings) + len(verdict.logged_findings)
    database.write("INSERT INTO audit_place VALUES (?, ?)", [(LAYOUT, b"")])
    database.write("INSERT INTO verdict VALUES (?, ?)", [(open_findings, is_too_old)])
    database.raw.commit()


def _unsealed_ends(database: SqliteDatabase, sealed: Mapping[str, Head]) -> Iterator[Finding]:
    """With a sound chain, a log whose end is the sealed one is as it was exported."""
    for log in LOGS:
        end = Head._make(database.raw.execute(_HEAD, (log,)).fetchone() or START)
        if end != sealed[log]:
            expected, actual = "the end that the seal signs", "a log that was rewritten or cut"
            yield finding_in_log(Check.FILE, log, sealed[log].position, expected, actual)


def _store(database: SqliteDatabase, batch: IndexBatch) -> None:
    players = [(*key, *sums) for key, sums in batch.players.items()]
    for table, rows in (
        (f"audit_hands ({HAND_COLUMNS})", batch.hands),
        ("audit_cash", batch.cash),
        ("audit_players", players),
    ):
        if rows:
            # Only an altered file repeats a position, and it is refused at the end.
            marks = ", ".join("?" * len(rows[0]))
            database.write(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
    database.write(_ADD_TALLY, ((*key, amount) for key, amount in batch.tallies.items()))
    for statement, written in batch.plain_writes():
        database.write(statement.replace("INSERT", "INSERT OR IGNORE"), written)
