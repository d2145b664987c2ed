"""A presenter for each game: all that the console knows about that game in particular."""
