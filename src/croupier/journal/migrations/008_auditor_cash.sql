-- These three tables are derived, like the auditor's others.

-- Every deposit and payout. A replacement for a reversed receipt has that receipt's time.
CREATE TABLE croupier.audit_cash (
    position        bigint PRIMARY KEY,
    time_ms         bigint NOT NULL,
    -- When the cash changed hands, less the steps of the wallet's clock.
    steady_ms       bigint NOT NULL,
    kind            text COLLATE "C" NOT NULL,
    player_id       text COLLATE "C" NOT NULL,
    amount_cents    bigint NOT NULL,
    staff_id        text NOT NULL,
    receipt_number  bigint NOT NULL,
    flagged         boolean NOT NULL,
    threshold_cents bigint NOT NULL,
    -- The position of its reversal, if it was a slip.
    reversed_at     bigint
);

CREATE INDEX audit_cash_by_time ON croupier.audit_cash (time_ms);
CREATE INDEX audit_cash_by_player ON croupier.audit_cash (player_id, steady_ms);

-- A drawer's sums are in audit_tallies.
CREATE TABLE croupier.audit_drawers (
    number      bigint PRIMARY KEY,
    cashier_id  text NOT NULL,
    opened_ms   bigint NOT NULL,
    -- The position of its close.
    closed_at   bigint,
    closed_ms   bigint,
    approver_id text NOT NULL DEFAULT '',
    reason      text NOT NULL DEFAULT '',
    handed_to   bigint NOT NULL DEFAULT 0
);

-- Ledger entries that put an earlier one right. Reports count them on the earlier one's day.
CREATE TABLE croupier.audit_corrections (
    position       bigint PRIMARY KEY,
    -- "deposits", "payouts", "adjustments" or "counted", and what the entry adds to it.
    figure         text NOT NULL,
    cents          bigint NOT NULL,
    drawer         bigint NOT NULL,
    -- Of the receipt that is reversed or replaced. Only the reversal has its position.
    receipt_number bigint NOT NULL,
    slip_position  bigint
);

ALTER TABLE croupier.audit_notes
    ADD COLUMN player_id text NOT NULL DEFAULT '',
    -- The detail without case, since the database's own lower() may know only ASCII.
    ADD COLUMN folded_detail text NOT NULL DEFAULT '';

GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON
    croupier.audit_cash, croupier.audit_drawers, croupier.audit_corrections
    TO croupier_auditor;

-- A hand's replay looks up what became of its held wins.
CREATE INDEX journal_decided_wins ON croupier.journal (position)
    WHERE kind IN ('win_approved', 'win_rejected');
