-- The writer's signature, on the last entry of each log in a commit. Through the hash chain it
-- covers every entry before it. Those for earlier history are added by a step that has the keys.
ALTER TABLE croupier.journal ADD COLUMN voucher bytea NOT NULL DEFAULT '';
CREATE OR REPLACE VIEW croupier.control AS SELECT * FROM croupier.journal WHERE log = 'control';

-- A tag is a keyed hash, by which a service knows what it stored itself.
ALTER TABLE croupier.table_snapshots ADD COLUMN tag bytea NOT NULL DEFAULT '';
-- Only for a PIN or password of release 0.1.0. The ledger binds each later one.
ALTER TABLE croupier.people ADD COLUMN secret_tag bytea NOT NULL DEFAULT '';

-- Forged entries that were taken out of the journal. `act` is the id of the record of that.
CREATE TABLE croupier.set_aside (act text NOT NULL, LIKE croupier.journal);
-- Each such record, signed. The auditor copies it into the audit log.
CREATE TABLE croupier.set_aside_acts (
    id        text PRIMARY KEY,
    record    bytea NOT NULL,
    signature bytea NOT NULL
);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON croupier.set_aside
    FOR EACH STATEMENT EXECUTE FUNCTION croupier.refuse_change();
GRANT SELECT ON croupier.set_aside, croupier.set_aside_acts TO croupier_auditor;

-- The position from which a log has no gap in the database.
CREATE FUNCTION croupier.unbroken_from(log text) RETURNS bigint LANGUAGE sql STABLE
    AS 'SELECT 0::bigint';
