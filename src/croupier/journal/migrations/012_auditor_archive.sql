-- The index is derived, and the auditor makes it again with these columns.
TRUNCATE croupier.audit_place, croupier.audit_hands, croupier.audit_snapshots;

-- The entry that a row comes from: its position times 16, plus the number of its log. A row leaves
-- when that entry is archived.
ALTER TABLE croupier.audit_hands ADD COLUMN place bigint NOT NULL;
ALTER TABLE croupier.audit_snapshots ADD COLUMN place bigint NOT NULL;

-- As for the journal, so that the space of archived rows is soon used again.
ALTER TABLE croupier.audit_hands SET (autovacuum_vacuum_scale_factor = 0.01);
ALTER TABLE croupier.audit_snapshots SET (autovacuum_vacuum_scale_factor = 0.01);

GRANT SELECT, DELETE ON croupier.audit_hands, croupier.audit_snapshots TO croupier_archiver;
