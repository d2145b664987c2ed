"""Committing to table logs, and loading tables from them."""
