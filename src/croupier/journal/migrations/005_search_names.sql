-- Release 0.1.0 left vowel signs out of search names. The wallet works out again those that are
-- NULL, before it searches.
ALTER TABLE croupier.people ALTER COLUMN search_name DROP NOT NULL;
UPDATE croupier.people SET search_name = NULL WHERE name COLLATE "C" ~ '[^ -~]';
CREATE INDEX people_without_search_name ON croupier.people (id) WHERE search_name IS NULL;
