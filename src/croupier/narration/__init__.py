"""Table events in English, for a hand's record and for a player's live commentary. Pure."""
