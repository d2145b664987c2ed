"""The secrets that seats are drawn from.

A tournament commits to all of them when it is announced: each is the SHA-256 of the next. A draw
publishes its secret. So anyone can redo it, nobody can foresee the next, and the dealer cannot
choose one.
"""

from hashlib import sha256

from croupier.v1.tournament_pb2 import TournamentSettings


class DrawSecrets:
    def __init__(self, seed: bytes, settings: TournamentSettings) -> None:
        # A draw either seats a new entry or closes a table, and a table takes an entry to open.
        self.seed, self._chain = seed, [seed]
        for _ in range(2 * settings.max_entries + 2):
            self._chain.append(commitment_to(self._chain[-1]))

    @property
    def commitment(self) -> bytes:
        return self._chain[-1]

    def secret(self, number: int) -> bytes:
        """That of a draw, counted from 0."""
        return self._chain[-2 - number]


def commitment_to(secret: bytes) -> bytes:
    return sha256(secret).digest()


def lot(secret: bytes, label: str) -> bytes:
    """What something draws. The lowest lot comes first."""
    return sha256(b"croupier/draw/1" + secret + label.encode()).digest()
