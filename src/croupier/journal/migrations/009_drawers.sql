-- The rare entries of the ledger that the wallet looks up by their kind: the vault's, and those that
-- say how an old receipt was timed, numbered and flagged. Deposits and payouts add nothing to it.
CREATE INDEX journal_cage_entries ON croupier.journal (position)
    WHERE log = 'ledger' AND kind IN (
        'drawer_opened', 'drawer_filled', 'drawer_dropped', 'drawer_closed', 'count_corrected',
        'bank_transferred', 'vault_counted', 'count_differed',
        'clock_started', 'clock_stepped', 'floor_opened', 'policy_set',
        'floor_restored', 'floor_reopened'
    );
