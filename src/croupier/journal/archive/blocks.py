"""Consecutive entries of a log, as the columns of one block. Pure."""

from collections.abc import Sequence
from itertools import accumulate
from operator import sub

from croupier.journal.entry import Entry, chain_hash
from croupier.v1.archive_pb2 import ArchiveBlock


def encode_block(previous_hash: bytes, entries: Sequence[Entry]) -> ArchiveBlock:
    block = ArchiveBlock(
        previous_hash=previous_hash,
        streams=["" if entry.stream == entry.log else entry.stream for entry in entries],
        position_steps=_steps([entry.position for entry in entries]),
        time_steps=_steps([entry.time_ms for entry in entries]),
        kinds=[entry.kind for entry in entries],
        requests=[entry.request for entry in entries],
        bodies=[entry.body for entry in entries],
        privates=[entry.private for entry in entries],
    )
    versions: dict[str, int] = {}
    version_steps = []
    for entry in entries:
        version_steps.append(entry.version - versions.get(entry.stream, 0))
        if not entry.follows(previous_hash):
            block.odd_hashes[entry.position] = entry.hash
        previous_hash, versions[entry.stream] = entry.hash, entry.version
    block.version_steps.extend(version_steps)
    return block


def _steps(numbers: list[int]) -> list[int]:
    """Each number less the one before it. The first stays as it is."""
    return list(map(sub, numbers, [0, *numbers]))


def decode_block(log: str, encoded: bytes) -> list[Entry]:
    block = ArchiveBlock.FromString(encoded)
    columns = zip(
        accumulate(block.position_steps),
        block.streams,
        block.version_steps,
        block.kinds,
        accumulate(block.time_steps),
        block.requests,
        block.bodies,
        block.privates,
        strict=True,
    )
    entries, hash_, odd_hashes = [], block.previous_hash, dict(block.odd_hashes)
    versions: dict[str, int] = {}
    for position, stream, step, kind, time_ms, request, body, private in columns:
        version = versions[stream] = versions.get(stream, 0) + step
        row = log, position, stream or log, version, kind, time_ms, request, body, private
        hash_ = odd_hashes[position] if position in odd_hashes else chain_hash(hash_, *row)
        entries.append(tuple.__new__(Entry, (*row, hash_)))
    return entries
