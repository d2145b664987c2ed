ALTER TABLE croupier.people
    -- All that other players see of a player. NULL until one is chosen.
    ADD COLUMN nickname text,
    -- The nickname without case, accents, spaces or punctuation.
    ADD COLUMN nickname_key text COLLATE "C" UNIQUE,
    -- What a search can find the row by. The wallet works out those that are NULL.
    ADD COLUMN search_keys tsvector;

DROP INDEX croupier.people_without_search_name;
CREATE INDEX people_without_search_keys ON croupier.people (id) WHERE search_keys IS NULL;
CREATE INDEX people_by_search_keys ON croupier.people USING gin (search_keys);
CREATE INDEX people_by_name ON croupier.people (search_name, id) WHERE card_number IS NOT NULL;
CREATE INDEX people_by_birth_date ON croupier.people (birth_date);

-- A demo's seeded players are named by their nicknames. Its bots had no rows, and go by their keys.
INSERT INTO croupier.people (id, name, secret_hash, birth_date, document)
    SELECT substr(key, length('player:') + 1), '', '', '', '' FROM croupier.wallet_books
    WHERE key LIKE 'player:demo-%' AND NOT (record::jsonb ->> 'erased')::boolean
    ON CONFLICT DO NOTHING;
UPDATE croupier.people SET nickname = coalesce(nullif(name, ''), substr(id, length('demo-') + 1))
    WHERE id LIKE 'demo-%';

-- The dealer shows nicknames at seats, and may read nothing else about people.
CREATE VIEW croupier.nicknames AS
    SELECT id, nickname FROM croupier.people WHERE nickname IS NOT NULL;
GRANT SELECT ON croupier.nicknames TO croupier_dealer, croupier_wallet;
