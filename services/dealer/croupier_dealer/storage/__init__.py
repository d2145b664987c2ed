"""Owning table logs, committing to them, and loading tables from them."""
