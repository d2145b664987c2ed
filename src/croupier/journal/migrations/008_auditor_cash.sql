-- Derived, like the auditor's other tables: every deposit and payout.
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
CREATE INDEX audit_cash_reversed ON croupier.audit_cash (position) WHERE reversed_at IS NOT NULL;

ALTER TABLE croupier.audit_notes
    ADD COLUMN player_id text NOT NULL DEFAULT '',
    -- The detail without case, since the database's own lower() may know only ASCII.
    ADD COLUMN folded_detail text NOT NULL DEFAULT '';

GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON croupier.audit_cash TO croupier_auditor;

-- A hand's replay looks up what became of its held wins.
CREATE INDEX journal_decided_wins ON croupier.journal (position)
    WHERE kind IN ('win_approved', 'win_rejected');
