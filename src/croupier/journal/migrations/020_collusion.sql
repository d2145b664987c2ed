-- At most one row: the search for collusion, as far as it has read. It is derived.
-- Its counts come from hidden cards, so they are under the auditor's seal.
CREATE TABLE croupier.audit_collusion (
    one      boolean PRIMARY KEY DEFAULT true CHECK (one),
    layout   integer NOT NULL,
    -- By table log: the position read, and its hash in hex.
    heads    jsonb NOT NULL,
    report   bytea NOT NULL,
    analysis bytea NOT NULL
);

-- Sealed bytes do not compress.
ALTER TABLE croupier.audit_collusion ALTER analysis SET STORAGE EXTERNAL;

GRANT SELECT, INSERT, UPDATE, DELETE ON croupier.audit_collusion TO croupier_auditor;
