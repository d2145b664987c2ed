-- Derived, like the auditor's other tables: what each player played in a quarter of an hour.
-- It has one wide row where audit_tallies would have nine. The sums are numeric, so that a
-- dishonest amount cannot overflow one and stop the index.
CREATE TABLE croupier.audit_players (
    quarter_ms              bigint NOT NULL,
    player_id               text COLLATE "C" NOT NULL,
    played_ms               numeric NOT NULL,
    hands                   numeric NOT NULL,
    staked_cents            numeric NOT NULL,
    result_cents            numeric NOT NULL,
    rake_cents              numeric NOT NULL,
    -- In millionths of a cent.
    theoretical_loss        numeric NOT NULL,
    tournament_ms           numeric NOT NULL,
    tournament_hands        numeric NOT NULL,
    tournament_result_cents numeric NOT NULL,
    PRIMARY KEY (quarter_ms, player_id)
);

CREATE INDEX audit_players_by_player ON croupier.audit_players (player_id, quarter_ms);

GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON croupier.audit_players TO croupier_auditor;
