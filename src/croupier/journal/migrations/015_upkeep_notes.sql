-- Notes of backups, which wait here until the auditor has put them in the audit log. Each is an
-- `UpkeepNote`, signed with a key that the database never sees.
CREATE TABLE croupier.upkeep_notes (note bytea PRIMARY KEY);

GRANT SELECT, DELETE ON croupier.upkeep_notes TO croupier_auditor;
