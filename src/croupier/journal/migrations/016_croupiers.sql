-- Croupiers taking and leaving tables. A dealer looks here for those at other dealers' tables.
CREATE INDEX journal_croupiers ON croupier.journal (stream, version) WHERE kind = 'croupier';
