"""Each game's own lines."""
