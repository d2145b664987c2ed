-- The few entries of two long logs that the auditor looks up by their kind.
CREATE INDEX journal_rare_entries ON croupier.journal (kind, position)
    WHERE kind IN ('calendar_set', 'findings_acknowledged');
