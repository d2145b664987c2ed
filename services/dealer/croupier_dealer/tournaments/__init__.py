"""The tournaments that this dealer runs."""
