"""Owning table logs, and running their tables and commands while the lease lasts."""
