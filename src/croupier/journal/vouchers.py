"""A writer's signature of a log's head, made with a key that the database never sees. Pure.

A head's hash covers every entry before it, so one voucher for each log in a commit is enough.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple, Protocol

from croupier.journal.entry import (
    AUDIT_LOG,
    CONTROL_LOG,
    LEDGER_LOG,
    START,
    TABLE_LOGS,
    Entry,
    Head,
    JournalError,
    chain_hash,
)

# The service whose key vouches for each log.
WRITER_OF = dict.fromkeys(TABLE_LOGS, "dealer") | {
    LEDGER_LOG: "wallet",
    CONTROL_LOG: "wallet",
    AUDIT_LOG: "auditor",
}

_LABEL = b"croupier/voucher/1"
# A key's id and its signature. The eight table logs need a path of three digests.
_SIGNATURE_BYTES, _DIGEST_BYTES = 68, 32
_MOST_BYTES = _SIGNATURE_BYTES + 3 * _DIGEST_BYTES

# A row of the journal: an entry's columns, and then its voucher, which may be empty or left out.
Row = tuple[Any, ...]


class VoucherChecker(Protocol):
    def is_voucher(self, service: str, data: bytes, voucher: bytes) -> bool: ...


class VoucherKeys(VoucherChecker, Protocol):
    def sign_voucher(self, service: str, data: bytes) -> bytes: ...


class Forgery(NamedTuple):
    """The entries of one log that its writer did not vouch for."""

    first: Entry
    entries: int

    def __str__(self) -> str:
        first, more = self.first, f" and {self.entries - 1} more" if self.entries > 1 else ""
        return (
            f"No writer vouched for entry {first.position} of {first.log[:50]!r}"
            f" ({first.kind[:50]!r}){more}"
        )


class UnvouchedEntry(JournalError):
    """An entry in the midst of a log is not what its writer vouched for."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(
            f"Entry {entry.position} of {entry.log} is not what its writer vouched for, so the"
            " database has been changed. Run `croupier audit verify`"
        )


def vouch(keys: VoucherKeys, log: str, head: Head) -> bytes:
    return vouch_together(keys, {log: head})[log]


def vouch_together(keys: VoucherKeys, heads: Mapping[str, Head]) -> dict[str, bytes]:
    """Vouchers for logs of one writer, which share a signature: that of a Merkle tree's root.

    Each voucher is the signature, and then the digests that lead from its head to the root.
    """
    paths = dict.fromkeys(heads, b"")
    nodes = [(_leaf(log, head), [log]) for log, head in heads.items()]
    while len(nodes) > 1:
        (one, its_logs), (other, other_logs), *rest = nodes
        for logs, sibling in (its_logs, other), (other_logs, one):
            for log in logs:
                paths[log] += sibling
        nodes = [*rest, (_parent(one, other), its_logs + other_logs)]
    if not nodes:
        return {}
    root, logs = nodes[0]
    signature = keys.sign_voucher(WRITER_OF[logs[0]], _LABEL + root)
    return {log: signature + path for log, path in paths.items()}


def vouches_for(keys: VoucherChecker, log: str, head: Head, voucher: bytes) -> bool:
    if log not in WRITER_OF or len(voucher) > _MOST_BYTES:
        return False
    node = _leaf(log, head)
    for start in range(_SIGNATURE_BYTES, len(voucher), _DIGEST_BYTES):
        node = _parent(node, voucher[start : start + _DIGEST_BYTES])
    return keys.is_voucher(WRITER_OF[log], _LABEL + node, voucher[:_SIGNATURE_BYTES])


def unproved(keys: VoucherChecker, rows: Sequence[Row]) -> list[Row]:
    """Those of one log's rows, given in order, that the others do not prove.

    A row is proved if its hash follows from the row before it, and it or a proved successor has
    a valid voucher. So an unbroken run costs one signature check.
    """
    left, is_proved = [], False
    for row, is_linked in zip(reversed(rows), reversed(linked(rows)), strict=True):
        is_proved = is_linked and (
            is_proved
            or any(vouches_for(keys, row[0], Head(row[1], row[9]), it) for it in row[10:] if it)
        )
        if not is_proved:
            left.append(row)
    return left[::-1]


def linked(rows: Sequence[Row]) -> list[bool]:
    """For each of one log's rows, whether it follows from the one before it or starts the log."""
    links, (last, previous) = [], START
    for row in rows:
        log, position, stream, version, kind, time_ms, request, body, private, hash_ = row[:10]
        is_linked = position == last + 1 and hash_ == chain_hash(
            previous, log, position, stream, version, kind, time_ms, request, body, private
        )
        links.append(is_linked)
        last, previous = (position, hash_) if position > 0 else START
    return links


def _leaf(log: str, head: Head) -> bytes:
    return sha256(
        b"\0" + head.position.to_bytes(8, signed=True) + head.hash + log.encode()
    ).digest()


def _parent(one: bytes, other: bytes) -> bytes:
    return sha256(b"\1" + min(one, other) + max(one, other)).digest()
