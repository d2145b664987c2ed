"""Signing in to a demo floor by its link."""
