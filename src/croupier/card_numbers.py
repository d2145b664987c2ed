"""The number of a player's card, as people and stripe readers type it."""

import re

# A reader types each track between a start sign and "?", and the number comes first in it.
_TRACK = re.compile(r"(?:;|%[A-Za-z]?)([0-9]+)(?:[=^][^?]*)?\?")


def plain_card_number(text: str) -> str:
    """The digits of "3618 1291-4980" or of ";361812914980?". Empty if the text is no card."""
    if track := _TRACK.search(text):
        return track[1]
    digits = re.sub(r"[\s-]", "", text)
    return digits if digits.isascii() and digits.isdigit() else ""


def spaced_card_number(number: str) -> str:
    """The digits in fours, as in "3618 1291 4980"."""
    return " ".join(number[start : start + 4] for start in range(0, len(number), 4))
