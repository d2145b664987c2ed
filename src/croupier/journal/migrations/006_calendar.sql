-- The floor's calendar is a few entries of the ledger, which every report and command reads.
CREATE INDEX journal_calendar ON croupier.journal (position)
    WHERE log = 'ledger' AND kind = 'calendar_set';
