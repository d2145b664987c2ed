-- An export's journal and index, in SQLite. The tables have the columns of those in Postgres, so
-- that the same queries run on both. A column with no type holds a whole number of any size.

CREATE TABLE journal (
    log TEXT, position INT, stream TEXT, version INT, kind TEXT, time_ms INT, request TEXT,
    body BLOB, private BLOB, hash BLOB,
    PRIMARY KEY (log, position)
);
CREATE INDEX journal_streams ON journal (stream, version) WHERE stream <> log;
CREATE INDEX journal_ledger_kinds ON journal (log, kind, position) WHERE log = 'ledger';

-- These three stay empty: an export holds its floor's archived entries like any others.
CREATE TABLE archive_files (number, name, bytes, signed);
CREATE TABLE archive_ranges (log, last_position);
CREATE TABLE archive_streams (stream, last_version);

CREATE TABLE audit_place (layout TEXT, place BLOB);

CREATE TABLE audit_hands (
    number INTEGER PRIMARY KEY, table_id TEXT, hand INT, game TEXT, ended_ms INT, size_cents INT,
    house_cents INT, voided BOOLEAN, board BLOB, player_ids LIST, nets_cents LIST,
    first_version INT, last_version INT, place INT, card_source INT
);
CREATE INDEX audit_hands_by_time ON audit_hands (ended_ms, place);
CREATE INDEX audit_hands_by_table ON audit_hands (table_id, ended_ms, place);

CREATE TABLE audit_snapshots (
    subject TEXT, version INT, hand INT, time_ms INT, state BLOB, place INT,
    PRIMARY KEY (subject, version)
);

CREATE TABLE audit_tallies (
    quarter_ms INT, sheet TEXT, subject TEXT, figure TEXT, amount,
    PRIMARY KEY (sheet, quarter_ms, subject, figure)
) WITHOUT ROWID;

-- A player may have several rows in a quarter-hour, which every query adds up.
CREATE TABLE audit_players (
    quarter_ms INT, player_id TEXT, played_ms, hands, staked_cents, result_cents, rake_cents,
    theoretical_loss, tournament_ms, tournament_hands, tournament_result_cents
);
CREATE INDEX audit_players_by_time ON audit_players (quarter_ms);
CREATE INDEX audit_players_by_player ON audit_players (player_id, quarter_ms);

CREATE TABLE audit_notes (
    time_ms INT, log TEXT, position INT, kind TEXT, subject TEXT, staff_id TEXT, detail TEXT,
    amount_cents INT, player_id TEXT, folded_detail TEXT
);
CREATE INDEX audit_notes_by_time ON audit_notes (time_ms, log, position);

CREATE TABLE audit_cash (
    position INTEGER PRIMARY KEY, time_ms INT, steady_ms INT, kind TEXT, player_id TEXT,
    amount_cents INT, staff_id TEXT, receipt_number INT, flagged BOOLEAN, threshold_cents INT,
    reversed_at INT
);
CREATE INDEX audit_cash_by_time ON audit_cash (time_ms);
CREATE INDEX audit_cash_by_player ON audit_cash (player_id, steady_ms);

CREATE TABLE audit_drawers (
    number INTEGER PRIMARY KEY, cashier_id TEXT, opened_ms INT, closed_at INT, closed_ms INT,
    approver_id TEXT DEFAULT '', reason TEXT DEFAULT '', handed_to INT DEFAULT 0
);

CREATE TABLE audit_corrections (
    position INTEGER PRIMARY KEY, figure TEXT, cents INT, drawer INT, receipt_number INT,
    slip_position INT
);

-- One row: what the audit that made this index found.
CREATE TABLE verdict (open_findings INT, is_too_old BOOLEAN);
