"""Digests by which the wallet knows that its saved books are the ones that it saved last.

A tag on each record would not do, since an old record with its old tag could be put back. So each
record's digest is listed in one of 1,024 buckets, each bucket's in a root, and only the root is
tagged. Buckets and root are saved among the records. A read or a save needs only its own buckets.
"""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping
from hashlib import blake2b
from typing import Self

from croupier.runtime.security.keys import Tagger

ROOT_KEY = "digests"

_BUCKETS = 1_024


class ForgedBooks(Exception):
    """The record under this key is not what the wallet saved."""


def bucket_keys(keys: Iterable[str]) -> list[str]:
    return sorted(set(map(_bucket_key, keys)))


class BookDigests:
    def __init__(self, keys: Tagger, root: dict[str, str] | None = None) -> None:
        self._keys, self._root = keys, root or {}

    @classmethod
    def opened(cls, keys: Tagger, saved_root: str) -> Self:
        tag, _, root = saved_root.partition(" ")
        try:
            is_ours = keys.is_tag("wallet", f"books {root}".encode(), bytes.fromhex(tag))
        except ValueError:
            is_ours = False
        if not is_ours:
            raise ForgedBooks(ROOT_KEY)
        return cls(keys, json.loads(root))

    def check(self, keys: Collection[str], saved: Mapping[str, str]) -> None:
        """Raises unless each key has the record that it should, or rightly has none."""
        buckets = self._buckets(keys, saved)
        for key in keys:
            if buckets[_bucket_key(key)].get(key) != _digest(saved.get(key)):
                raise ForgedBooks(key)

    def add(self, records: Mapping[str, str], saved: Mapping[str, str]) -> dict[str, str]:
        """Notes new records, given their saved buckets. Gives the buckets and root to save too."""
        buckets = self._buckets(records, saved)
        for key, record in records.items():
            buckets[_bucket_key(key)][key] = _digest(record)
        rows = {key: _as_json(bucket) for key, bucket in buckets.items()}
        self._root |= {key: _digest(row) or "" for key, row in rows.items()}
        root = _as_json(self._root)
        tag = self._keys.tag("wallet", f"books {root}".encode())
        return rows | {ROOT_KEY: f"{tag.hex()} {root}"}

    def _buckets(
        self, keys: Iterable[str], saved: Mapping[str, str]
    ) -> dict[str, dict[str, str | None]]:
        buckets = {}
        for key in bucket_keys(keys):
            if self._root.get(key) != _digest(saved.get(key)):
                raise ForgedBooks(key)
            buckets[key] = json.loads(saved.get(key, "{}"))
        return buckets


def _bucket_key(key: str) -> str:
    return f"{ROOT_KEY}:{zlib.crc32(key.encode()) % _BUCKETS}"


def _digest(record: str | None) -> str | None:
    return None if record is None else blake2b(record.encode(), digest_size=16).hexdigest()


def _as_json(digests: Mapping[str, str | None]) -> str:
    return json.dumps(digests, separators=(",", ":"))
