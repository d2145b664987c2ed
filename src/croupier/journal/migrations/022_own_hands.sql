-- A player's download of their hands names each opponent by the nickname that they saw.
GRANT SELECT ON croupier.nicknames TO croupier_auditor;
CREATE INDEX journal_nicknames ON croupier.journal (time_ms) WHERE kind = 'nickname_set';
