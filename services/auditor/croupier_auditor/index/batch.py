"""The rows that one stretch of checking adds to the index, and their commit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from operator import add
from typing import Any, LiteralString, NamedTuple

from pydantic import TypeAdapter

from croupier.durations import MINUTE_MS
from croupier.games.table import snapshot
from croupier.journal import Connection, Entry, Head
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.audit import AuditCursor
from croupier_auditor.checks.ledger_state import Freeze, LedgerProjection
from croupier_auditor.index.places import is_after

# Raise it when what the index holds changes, the fields of `AuditCursor` included. An index of
# another layout is dropped and made again.
LAYOUT = f"17/{snapshot.LAYOUT}"
RELEASE = metadata.version("croupier")
CURSOR_JSON, PROJECTION_JSON = TypeAdapter(AuditCursor), TypeAdapter(LedgerProjection)
BOOKS = ""
# The sheets of tallies. Those of `LEVELS` are balances, and are replaced and not added to. Those of
# `DRAWERS` are a drawer's sums over its whole life, and are all dated 0.
TABLES, FLOOR, RETURNS, LINES = "tables", "floor", "returns", "lines"
LEVELS, DRAWERS, TOURNAMENTS, JACKPOTS = "levels", "drawers", "tournaments", "jackpots"
QUARTER_MS = 15 * MINUTE_MS

READ_CURSOR = "SELECT layout, place FROM croupier.audit_place"
DROP_INDEX = """
    TRUNCATE croupier.audit_place, croupier.audit_hands, croupier.audit_snapshots,
        croupier.audit_tallies, croupier.audit_notes, croupier.audit_cash, croupier.audit_drawers,
        croupier.audit_corrections, croupier.audit_players
"""
HAND_COLUMNS = """
    table_id, hand, game, ended_ms, size_cents, house_cents, voided, board, player_ids, nets_cents,
    first_version, last_version, place, card_source
"""
_COPY_HANDS = f"COPY croupier.audit_hands ({HAND_COLUMNS}) FROM STDIN"
_ADD_TALLIES = """
    INSERT INTO croupier.audit_tallies
    SELECT * FROM unnest(%s::bigint[], %s::text[], %s::text[], %s::text[], %s::numeric[])
    ON CONFLICT (sheet, quarter_ms, subject, figure)
    DO UPDATE SET amount = excluded.amount
        + CASE WHEN excluded.sheet = 'levels' THEN 0 ELSE audit_tallies.amount END
"""
PLAYER_SUMS: tuple[LiteralString, ...] = (
    "played_ms", "hands", "staked_cents", "result_cents", "rake_cents", "theoretical_loss",
    "tournament_ms", "tournament_hands", "tournament_result_cents",
)  # fmt: skip
_ADD_PLAYERS = f"""
    INSERT INTO croupier.audit_players AS old
    SELECT * FROM unnest(%s::bigint[], %s::text[]{", %s::numeric[]" * len(PLAYER_SUMS)})
    ON CONFLICT (quarter_ms, player_id)
    DO UPDATE SET {", ".join(f"{sum_} = old.{sum_} + excluded.{sum_}" for sum_ in PLAYER_SUMS)}
"""
_ADD_SNAPSHOT = (
    "INSERT INTO croupier.audit_snapshots VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
)
_ADD_NOTE = "INSERT INTO croupier.audit_notes VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
_COPY_CASH = "COPY croupier.audit_cash FROM STDIN"
_ADD_CORRECTION = "INSERT INTO croupier.audit_corrections VALUES (%s, %s, %s, %s, %s, %s)"
_MARK_REVERSED = "UPDATE croupier.audit_cash SET reversed_at = %s WHERE position = %s"
_OPEN_DRAWER = "INSERT INTO croupier.audit_drawers VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
_CLOSE_DRAWER = """
    UPDATE croupier.audit_drawers
    SET closed_at = %s, closed_ms = %s, approver_id = %s, reason = %s, handed_to = %s
    WHERE number = %s
"""


def stored_cursor(rows: Sequence[tuple[Any, ...]]) -> AuditCursor | None:
    """The cursor in the rows of `READ_CURSOR`, or None if the audit must start from nothing."""
    try:
        cursor = CURSOR_JSON.validate_json(rows[0][1]) if rows and rows[0][0] == LAYOUT else None
    except ValueError:
        return None
    # Starts again if another release skipped hands of an unknown version: this one may know them.
    return cursor if cursor and cursor.outdated_release in ("", RELEASE) else None


class HandRow(NamedTuple):
    table_id: str
    hand: int
    game: str
    ended_ms: int
    # This and the nets are hundredths of a chip at a tournament's table.
    size_cents: int
    house_cents: int
    voided: bool
    board: bytes
    player_ids: list[str]
    nets_cents: list[int]
    first_version: int
    last_version: int
    # Of its last entry.
    place: int
    # A `CardSource`, which is 0 if the table shuffled.
    card_source: int = 0

    @property
    def order(self) -> tuple[int, int]:
        """Searches sort by this, which is the same in the database and in an archive file."""
        return self.ended_ms, self.place


class SnapshotRow(NamedTuple):
    subject: str
    version: int
    hand: int
    time_ms: int
    state: bytes
    place: int


class NoteRow(NamedTuple):
    time_ms: int
    log: str
    position: int
    kind: str
    subject: str
    staff_id: str
    detail: str
    amount_cents: int | None
    player_id: str
    folded_detail: str


class CashRow(NamedTuple):
    position: int
    time_ms: int
    steady_ms: int
    kind: str
    player_id: str
    amount_cents: int
    staff_id: str
    receipt_number: int
    flagged: bool
    threshold_cents: int
    reversed_at: int | None = None


class CorrectionRow(NamedTuple):
    position: int
    figure: str
    cents: int
    drawer: int
    receipt_number: int = 0
    # For a reversal: the position of the receipt that it undoes.
    slip_position: int | None = None


class PlayerSums(NamedTuple):
    """The columns that `PLAYER_SUMS` names."""

    played_ms: int = 0
    hands: int = 0
    staked_cents: int = 0
    result_cents: int = 0
    rake_cents: int = 0
    theoretical_loss: int = 0
    tournament_ms: int = 0
    tournament_hands: int = 0
    tournament_result_cents: int = 0


class DrawerOpening(NamedTuple):
    number: int
    cashier_id: str
    opened_ms: int


class DrawerClose(NamedTuple):
    closed_at: int
    closed_ms: int
    approver_id: str
    reason: str
    handed_to: int
    number: int


@dataclass
class IndexBatch:
    # Whether the batch starts at the journal's first entry, and so replaces the whole index.
    first: bool = False
    heads: dict[str, Head] = field(default_factory=dict)
    cursor: bytes = b""
    is_too_old: bool = False
    freezes: dict[str, Freeze] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    hands: list[HandRow] = field(default_factory=list)
    snapshots: list[SnapshotRow] = field(default_factory=list)
    notes: list[NoteRow] = field(default_factory=list)
    cash: list[CashRow] = field(default_factory=list)
    corrections: list[CorrectionRow] = field(default_factory=list)
    openings: list[DrawerOpening] = field(default_factory=list)
    closes: list[DrawerClose] = field(default_factory=list)
    # Whole numbers, so that a sum is the same however the journal was cut into batches.
    tallies: Counter[tuple[int, str, str, str]] = field(default_factory=Counter)
    # The `PlayerSums` of each quarter-hour and player.
    players: dict[tuple[int, str], tuple[int, ...]] = field(default_factory=dict)

    def leave_out_archived(self, cut: Mapping[str, int]) -> None:
        """Drops the rows that an archive file has already, but for each subject's last snapshot."""
        self.hands = [row for row in self.hands if is_after(row.place, cut)]
        last = {row.subject: row for row in self.snapshots}
        self.snapshots = [
            row for row in self.snapshots if is_after(row.place, cut) or row is last[row.subject]
        ]

    def tally(self, time_ms: int, sheet: str, subject: str, **figures: int) -> None:
        quarter_ms = _quarter_ms(time_ms)
        for figure, amount in figures.items():
            if amount:
                self.tallies[quarter_ms, sheet, subject, figure] += amount

    def tally_player(self, time_ms: int, player_id: str, sums: PlayerSums) -> None:
        known = self.players.get(key := (_quarter_ms(time_ms), player_id))
        self.players[key] = tuple(map(add, known, sums) if known else sums)

    def note_levels(self, entry: Entry, levels: Mapping[str, int]) -> None:
        """Records what players are owed, and where the cash is, after a ledger entry.

        They are stored as levels. In a sum of changes, one entry with a wrong date would spoil
        every day's figure.
        """
        quarter_ms, tallies = _quarter_ms(entry.time_ms), self.tallies
        tallies[quarter_ms, LEVELS, "", "position"] = entry.position
        for figure, cents in levels.items():
            tallies[quarter_ms, LEVELS, "", figure] = cents

    async def store(self, connection: Connection) -> None:
        """Writes the rows and the cursor, inside the transaction that journals the findings."""
        sql = connection.cursor()
        await sql.execute(DROP_INDEX if self.first else "DELETE FROM croupier.audit_place")
        await sql.execute("INSERT INTO croupier.audit_place VALUES (%s, %s)", (LAYOUT, self.cursor))
        for statement, copied in ((_COPY_HANDS, self.hands), (_COPY_CASH, self.cash)):
            if copied:
                async with sql.copy(statement) as copy:
                    for row in copied:
                        await copy.write_row(row)
        if self.tallies:
            columns = [list(column) for column in zip(*self.tallies, strict=True)]
            await sql.execute(_ADD_TALLIES, (*columns, list(self.tallies.values())))
        if self.players:
            wide = ((*key, *sums) for key, sums in self.players.items())
            await sql.execute(_ADD_PLAYERS, [list(column) for column in zip(*wide, strict=True)])
        for statement, rows in self.plain_writes():
            if rows:
                await sql.executemany(statement, rows)

    def plain_writes(self) -> Sequence[tuple[LiteralString, Sequence[tuple[Any, ...]]]]:
        """The statements that an export's index runs too, in order, each with its rows."""
        undone = [
            (row.position, row.slip_position) for row in self.corrections if row.slip_position
        ]
        return (
            (_ADD_SNAPSHOT, self.snapshots),
            (_ADD_NOTE, self.notes),
            (_ADD_CORRECTION, self.corrections),
            (_MARK_REVERSED, undone),
            (_OPEN_DRAWER, self.openings),
            (_CLOSE_DRAWER, self.closes),
        )


def _quarter_ms(time_ms: int) -> int:
    # The start of the quarter-hour, never below 0, so that a dishonest time still fits its column.
    return max(time_ms - time_ms % QUARTER_MS, 0)
