-- A hand's replay looks up what it won from a jackpot.
CREATE INDEX journal_jackpot_wins ON croupier.journal (position) WHERE kind = 'jackpot_won';
