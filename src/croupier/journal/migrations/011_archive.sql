-- The catalogue of the archive. It changes in the same transaction as the journal's rows leave.

CREATE TABLE croupier.archive_files (
    number bigint PRIMARY KEY,
    name   text NOT NULL,
    bytes  bigint NOT NULL,
    -- The SignedArchiveRecord that the file ends with.
    signed bytea NOT NULL
);

-- A file holds a log's entries that follow the previous range, up to `last_position`.
CREATE TABLE croupier.archive_ranges (
    log           text COLLATE "C" NOT NULL,
    last_position bigint NOT NULL,
    file          bigint NOT NULL,
    PRIMARY KEY (log, last_position)
);

CREATE TABLE croupier.archive_streams (
    first_version bigint NOT NULL,
    last_version  bigint NOT NULL,
    earliest_ms   bigint NOT NULL,
    latest_ms     bigint NOT NULL,
    file          bigint NOT NULL,
    stream        text COLLATE "C" NOT NULL,
    PRIMARY KEY (stream, last_version)
);

-- Where a retry finds its first answer. The digest is 8 bytes of the request's SHA-256.
CREATE TABLE croupier.archive_requests (
    digest   bigint NOT NULL,
    position bigint NOT NULL,
    log      text COLLATE "C" NOT NULL
);

CREATE INDEX archive_requests_by_digest ON croupier.archive_requests (digest);

-- The rows that stay have lost the neighbours which proved them, so the archiver vouches for each.
CREATE TABLE croupier.archive_vouchers (
    log      text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    voucher  bytea NOT NULL,
    PRIMARY KEY (log, position)
);

-- One row: how the archiver's last run ended, for the auditor's metrics.
CREATE TABLE croupier.archive_status (
    -- When a run last archived all that was old enough.
    caught_up_ms bigint,
    failure      text NOT NULL
);

-- The archiver alone may delete, and only what the catalogue says that a file holds.
DROP TRIGGER append_only ON croupier.journal;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON croupier.journal
    FOR EACH STATEMENT WHEN (current_user <> 'croupier_archiver')
    EXECUTE FUNCTION croupier.refuse_change();
ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER append_only;

CREATE FUNCTION croupier.refuse_unarchived() RETURNS trigger LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (
        SELECT FROM (SELECT log, max(position) AS position FROM deleted GROUP BY log) AS last
        WHERE NOT EXISTS (
            SELECT FROM croupier.archive_ranges WHERE log = last.log AND last_position > position
        )
    ) THEN
        RAISE EXCEPTION 'only archived entries may leave croupier.journal'
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER archived_only AFTER DELETE ON croupier.journal REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT WHEN (current_user = 'croupier_archiver')
    EXECUTE FUNCTION croupier.refuse_unarchived();
ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER archived_only;

-- A day is a thirtieth of the journal. By default its space would not be reused for a week.
ALTER TABLE croupier.journal SET (autovacuum_vacuum_scale_factor = 0.01);

GRANT USAGE ON SCHEMA croupier TO croupier_archiver;
GRANT SELECT ON
    croupier.archive_files, croupier.archive_ranges, croupier.archive_streams,
    croupier.archive_requests, croupier.archive_vouchers
    TO croupier_dealer, croupier_wallet, croupier_auditor, croupier_archiver;
GRANT INSERT ON
    croupier.archive_files, croupier.archive_ranges, croupier.archive_streams,
    croupier.archive_requests, croupier.archive_vouchers
    TO croupier_archiver;
GRANT SELECT ON croupier.archive_status TO croupier_auditor;
GRANT SELECT, INSERT, DELETE ON croupier.archive_status TO croupier_archiver;
GRANT SELECT, DELETE ON croupier.journal, croupier.archive_vouchers TO croupier_archiver;
GRANT SELECT ON
    croupier.control, croupier.migrations, croupier.key_ids, croupier.wallet_position,
    croupier.wallet_balances
    TO croupier_archiver;

-- From this position on, the database holds every entry of the log.
CREATE OR REPLACE FUNCTION croupier.unbroken_from(log text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT coalesce(max(last_position), 0) FROM croupier.archive_ranges
    WHERE archive_ranges.log = $1 COLLATE "C"
$$;
