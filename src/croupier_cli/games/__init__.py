"""One folder for each game: its presenter, and the commands that are only about that game."""
