-- Lists of hands mark those that were dealt with physical cards.
ALTER TABLE croupier.audit_hands ADD COLUMN card_source integer NOT NULL DEFAULT 0;
