"""Tournaments: a player's pages, the pit's, and the public clock."""
