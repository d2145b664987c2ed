"""Finds a hand that is in two files. Counting it twice would make chance look like evidence."""

import sqlite3
from hashlib import blake2b

from croupier_auditor.collusion.hands import Hand


class Repeats:
    """Keeps a digest of each hand in a temporary file, so that memory does not follow the hands."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE seen (digest INTEGER PRIMARY KEY, file INT)")

    def is_repeat(self, hand: Hand, number: object, file: int) -> bool:
        """`number` is the site's own for the hand, or None.

        Two players' histories of one hand have its number and different cards. With no number and
        no card, two hands that were played alike cannot be told from one, so both count.
        """
        if number is None and not (hand.board or any(hand.cards)):
            return False
        play = hand.players, hand.stacks, hand.acts, hand.board
        text = repr((play, hand.cards if number is None else number))
        digest = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
        self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest, file))
        [(first,)] = self._seen.execute("SELECT file FROM seen WHERE digest = ?", (digest,))
        return bool(first != file)

    def close(self) -> None:
        self._seen.close()
