"""A table followed live or replayed: its state, and the scenes that are built from that."""
