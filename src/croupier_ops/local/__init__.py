"""A whole floor on one machine: its data folder, private servers and supervisor."""
