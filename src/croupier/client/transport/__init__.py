"""The streams under a terminal, and each table's route over them. Programs do not import these."""
