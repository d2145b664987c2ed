"""Hold'em in a text terminal, and `croupier phh`."""
