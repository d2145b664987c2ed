"""The croupier's screen, for a tablet at a table with physical cards."""
