"""A generation's progress.json: how far its changes go.

The copier goes on from it after a restart. A restore learns from it that the last changes are
missing, which the frames alone could not tell.
"""

import hmac
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from croupier.runtime.security.private_files import write_private
from croupier_ops.mirror.layout import PROGRESS


class Cursor(BaseModel):
    """The place in the floor from which the next changes are read."""

    # Each log's last position that its writer vouched for, and its hash in hex.
    heads: dict[str, tuple[int, str]]
    # The first forged entry past each head that the base holds. Once that has been set aside, a
    # true entry may take its position, and would clash with the base.
    forged: dict[str, tuple[int, str]]
    # For each table, the oldest transaction whose rows may not have been copied.
    horizons: dict[str, str]
    # The last file of checkpoints, and how many of its bytes were copied.
    checkpoints: tuple[str, int]
    # A digest of the other files' names, sizes and times.
    files: str


class Progress(BaseModel):
    name: str
    # The changes follow only one database, schema and key. Another needs a new generation.
    cluster: int
    migration: int
    public_key: str
    cursor: Cursor
    copied_ms: int
    # The floor's, in which a restore reads a moment before it has opened anything.
    time_zone: str = "UTC"
    base_bytes: int
    changes_bytes: list[int]
    last_tag: str
    signature: str = ""

    @classmethod
    def read(cls, generation: Path) -> Self | None:
        """None if it is missing or damaged. Trust it only if `is_signed`."""
        try:
            with (generation / PROGRESS).open("rb") as file:
                return cls.model_validate_json(file.read(1 << 20))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def is_signed(self, name: str, secret: bytes) -> bool:
        signature = self._signature(secret).encode()
        return self.name == name and hmac.compare_digest(self.signature.encode(), signature)

    def save(self, generation: Path, secret: bytes) -> None:
        self.signature = self._signature(secret)
        write_private(generation / PROGRESS, self.model_dump_json())

    def _signature(self, secret: bytes) -> str:
        signed = self.model_dump_json(exclude={"signature"}).encode()
        return hmac.digest(secret, b"progress " + signed, "sha256").hex()
