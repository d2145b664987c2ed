"""What `croupier odds` is asked, what it works out, and how it prints that."""
