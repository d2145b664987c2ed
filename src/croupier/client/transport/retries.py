"""Moved to `croupier.client.retries`."""

from croupier.client.retries import TRANSIENT

__all__ = ["TRANSIENT"]
