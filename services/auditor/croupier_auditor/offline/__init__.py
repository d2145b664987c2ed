"""Verifying and exporting a journal, with no running service."""
