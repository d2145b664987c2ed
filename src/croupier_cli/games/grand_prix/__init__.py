"""Grand Prix in a text terminal, and `croupier odds`."""
