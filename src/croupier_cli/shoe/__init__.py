"""`croupier shoe`: reading a device's lines, and reporting them as cards."""
