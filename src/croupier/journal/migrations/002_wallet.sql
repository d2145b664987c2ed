-- Derived: the books as of a ledger position. Empty it, and the wallet's next start rebuilds it.
-- The keys are 'layout', 'floor', 'player:<id>' and 'person:<mark>'.
CREATE TABLE croupier.wallet_books (
    key    text COLLATE "C" PRIMARY KEY,
    record text NOT NULL
);

CREATE VIEW croupier.wallet_position AS
    SELECT (record::jsonb ->> 'position')::bigint AS position
    FROM croupier.wallet_books WHERE key = 'floor';

CREATE VIEW croupier.wallet_balances AS
    SELECT balance.key COLLATE "C" AS account, balance.value::bigint AS cents
    FROM croupier.wallet_books AS books, jsonb_each_text(record::jsonb -> 'balances') AS balance
    WHERE books.key = 'floor'
    UNION ALL
    SELECT key, (record::jsonb ->> 'available_cents')::bigint
    FROM croupier.wallet_books WHERE key LIKE 'player:%';

-- Who players and staff are. It is kept out of the journal so that it can be erased.
CREATE TABLE croupier.people (
    id              text COLLATE "C" PRIMARY KEY,
    name            text NOT NULL,
    -- Argon2id, of a PIN or a password. Empty until one is set.
    secret_hash     text NOT NULL,
    -- The next four are for players alone.
    card_number     text COLLATE "C" UNIQUE,
    birth_date      text NOT NULL,
    document        text NOT NULL,
    search_name     text COLLATE "C" NOT NULL,
    failed_tries    integer NOT NULL DEFAULT 0,
    locked_until_ms bigint NOT NULL DEFAULT 0
);

GRANT SELECT, INSERT, UPDATE, DELETE ON croupier.wallet_books, croupier.people TO croupier_wallet;
GRANT SELECT ON croupier.wallet_position, croupier.wallet_balances TO croupier_auditor;
