"""The drawn table: where things are, what has happened there, and what to show."""
