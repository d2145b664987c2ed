"""Moved to `croupier.plain_json`."""

from croupier.plain_json import as_json

__all__ = ["as_json"]
