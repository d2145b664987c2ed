"""Finding two hands with one secret, whose cards would be known to whoever saw the first.

One secret has one commitment, and that is public, so this needs no key. Only eight bytes of each
are kept. If any repeat, the logs are read again to compare those commitments whole.
"""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from google.protobuf.message import DecodeError

from croupier.games.events import KINDS
from croupier.journal.entry import Entry
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.events_pb2 import TableEvent
from croupier_auditor.checks.findings import Check, finding

# Prefixes are kept in arrays, and searched for repeats one bucket at a time. One set of them all
# would take ten times the memory.
_BUCKETS = 256


class Commitments:
    def __init__(self) -> None:
        self.buckets: defaultdict[int, array[int]] = defaultdict(partial(array, "Q"))

    def add(self, commitment: bytes) -> None:
        prefix = _prefix(commitment)
        self.buckets[prefix % _BUCKETS].append(prefix)

    def count(self) -> int:
        return sum(map(len, self.buckets.values()))

    def has(self, prefix: int) -> bool:
        return prefix in self.buckets.get(prefix % _BUCKETS, ())

    def encode(self) -> bytes:
        """The size of each bucket, and then each bucket's prefixes, all as big-endian u64."""
        buckets = [self.buckets[number] for number in range(_BUCKETS)]
        return _big_endian(array("Q", chain(map(len, buckets), *buckets))).tobytes()

    def add_encoded(self, encoded: bytes) -> None:
        numbers, start = _big_endian(array("Q", encoded)), _BUCKETS
        for number, size in enumerate(numbers[:_BUCKETS]):
            self.buckets[number] += numbers[start : start + size]
            start += size


def shared_prefixes(recent: Sequence[Commitments], earlier: Commitments) -> set[int]:
    shared: set[int] = set()
    for number, prefixes in earlier.buckets.items():
        own = set(chain.from_iterable(each.buckets.get(number, ()) for each in recent))
        shared |= own.intersection(prefixes) if own else set()
    return shared


def repeated_prefixes(partitions: Sequence[Commitments]) -> set[int]:
    repeated: set[int] = set()
    for number in range(_BUCKETS):
        counts: Counter[int] = Counter()
        for partition in partitions:
            counts.update(partition.buckets.get(number, ()))
        repeated.update(prefix for prefix, count in counts.items() if count > 1)
    return repeated


def reuses(entries: Iterable[Entry], prefixes: Collection[int]) -> Iterator[Finding]:
    """Names each hand that has the secret of an earlier one."""
    firsts: dict[bytes, tuple[Entry, int]] = {}
    for entry, event in _starts(entries):
        if _prefix(commitment := event.hand_started.commitment) not in prefixes:
            continue
        start = entry, event.hand
        first = firsts.setdefault(commitment, start)
        if first is not start:
            # A log is read in its order. Across two logs, only the times say which came first.
            is_earlier = entry.log != first[0].log and entry.time_ms < first[0].time_ms
            first, later = (start, first) if is_earlier else (first, start)
            firsts[commitment] = first
            actual = f"that of hand {first[1]} at {first[0].stream}"
            yield finding(Check.SECRET, later[0], "a new secret", actual, later[1])


def _starts(entries: Iterable[Entry]) -> Iterator[tuple[Entry, TableEvent]]:
    for entry in entries:
        if entry.kind == KINDS["hand_started"]:
            # Skips an entry that cannot be decoded. The check of columns reports it.
            with suppress(DecodeError):
                event = TableEvent.FromString(entry.body)
                if event.HasField("hand_started"):
                    yield entry, event


def _prefix(commitment: bytes) -> int:
    return int.from_bytes(commitment[:8])


def _big_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers
