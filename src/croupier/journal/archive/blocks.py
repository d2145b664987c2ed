"""Consecutive entries of a log, as the columns of one block. Pure."""

from collections.abc import Sequence
from itertools import accumulate

from croupier.journal.entry import Entry, chain_hash
from croupier.v1.archive_pb2 import ArchiveBlock


def encode_block(previous_hash: bytes, entries: Sequence[Entry]) -> ArchiveBlock:
    block = ArchiveBlock(
        previous_hash=previous_hash,
        streams=["" if entry.stream == entry.log else entry.stream for entry in entries],
        kinds=[entry.kind for entry in entries],
        requests=[entry.request for entry in entries],
        bodies=[entry.body for entry in entries],
        privates=[entry.private for entry in entries],
    )
    position = time_ms = 0
    versions: dict[str, int] = {}
    for entry in entries:
        block.position_steps.append(entry.position - position)
        block.time_steps.append(entry.time_ms - time_ms)
        block.version_steps.append(entry.version - versions.get(entry.stream, 0))
        if not entry.follows(previous_hash):
            block.odd_hashes[entry.position] = entry.hash
        position, time_ms, previous_hash = entry.position, entry.time_ms, entry.hash
        versions[entry.stream] = entry.version
    return block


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
