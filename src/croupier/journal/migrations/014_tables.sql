-- The wallet saves each table as a record of its own, 'table:<id>', with its sittings' chips.
CREATE OR REPLACE VIEW croupier.wallet_balances AS
    SELECT balance.key COLLATE "C" AS account, balance.value::bigint AS cents
    FROM croupier.wallet_books AS books, jsonb_each_text(record::jsonb -> 'balances') AS balance
    WHERE books.key = 'floor' OR books.key LIKE 'table:%'
    UNION ALL
    SELECT key, (record::jsonb ->> 'available_cents')::bigint
    FROM croupier.wallet_books WHERE key LIKE 'player:%';

-- Derived: the tables that are closed, which a dealer lists from here and does not load at a start.
-- A row changes in the same commit as its table. A closed table with no row gets one at a start.
CREATE TABLE croupier.closed_tables (
    table_id text COLLATE "C" PRIMARY KEY,
    log      text COLLATE "C" NOT NULL,
    game     text NOT NULL,
    -- Of its id and its name, for a search.
    words    text NOT NULL,
    -- Whether an order to the whole floor drained or closed it.
    by_floor boolean NOT NULL,
    -- Its TableSummary.
    summary  bytea NOT NULL
);

GRANT SELECT, INSERT, UPDATE, DELETE ON croupier.closed_tables TO croupier_dealer;
