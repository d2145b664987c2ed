"""Escapes control characters, so that someone else's text cannot control the terminal."""

import unicodedata

# Zero-width joiners are kept: Persian and Indian names need them, and they affect only neighbours.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """Writes out each control or unseen character as its escape, such as `\\u202e`."""
    if text.isprintable():
        return text
    return "".join(char if _is_harmless(char) else repr(char)[1:-1] for char in text)


def _is_harmless(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
