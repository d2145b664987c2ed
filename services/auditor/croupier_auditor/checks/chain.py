"""One log's hash chain, and the places in it that checkpoints have signed."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from croupier.journal.entry import START, Entry, Head, chain_hash
from croupier_auditor.checks.findings import Check, Report, finding, finding_in_log


class SignedHead(NamedTuple):
    """A log's head, as a checkpoint signed it."""

    position: int
    hash: bytes
    signed_by: str


class _Rewrite(NamedTuple):
    """A run of signed heads that the log does not match: the first, and both ends' entries."""

    signed: SignedHead
    first: Entry
    last: Entry


_NO_SIGNED_HEAD = SignedHead(2**63, b"", "")


class ChainCheck:
    def __init__(
        self, log: str, report: Report, head: Head = START, signed_heads: Iterable[SignedHead] = ()
    ) -> None:
        self.log, self.head = log, head
        self.signed_position = 0
        self._report, self._signed_heads = report, iter(signed_heads)
        self._next_signed = next(self._signed_heads, _NO_SIGNED_HEAD)
        # A rewrite changes every later hash too, so a run of mismatched heads makes one finding.
        self._rewrite: _Rewrite | None = None

    def check_start(self, entries_at: Callable[[Sequence[tuple[str, int]]], list[Entry]]) -> None:
        """Compares what was signed up to the head that this check starts from."""
        while (signed := self._next_signed).position <= self.head.position:
            if (signed.position, signed.hash) == self.head:
                self.signed_position = signed.position
            elif earlier := entries_at([(self.log, signed.position)]):
                self._compare_with_signed(earlier[0])
                continue
            self._next_signed = next(self._signed_heads, _NO_SIGNED_HEAD)

    def check(self, entries: Iterable[Entry]) -> None:
        position, previous = self.head
        for entry in entries:
            log, at, stream, version, kind, time_ms, request, body, private, hash_ = entry
            due = chain_hash(
                previous, log, at, stream, version, kind, time_ms, request, body, private
            )
            if at != position + 1:
                self._report_gap(position + 1, entry, due)
            elif hash_ != due:
                expected, actual = f"hash {due.hex()}", f"hash {hash_.hex()}"
                self._report(finding(Check.CHAIN, entry, expected, f"{actual}: it was changed"))
            position, previous = at, hash_
            while position >= self._next_signed.position:
                self._compare_with_signed(entry)
        self.head = Head(position, previous)

    def finish(self) -> None:
        self._report_rewrite()
        if self._next_signed is not _NO_SIGNED_HEAD:
            last = max(chain([self._next_signed], self._signed_heads))
            expected = f"entries up to {last.position}, as {last.signed_by} signed"
            end = self.head.position
            actual = f"the log ends at {end}" if end else "the log is missing"
            self._report(finding_in_log(Check.CHECKPOINT, self.log, end + 1, expected, actual))

    def _report_gap(self, position: int, entry: Entry, digest: bytes) -> None:
        # The finding includes the entry's digest, since the chain cannot protect an entry after a
        # gap. If the entry is changed later, that makes a new finding.
        actual = f"the next entry is at {entry.position}, with digest {digest.hex()}"
        gap = finding_in_log(Check.CHAIN, self.log, position, f"an entry at {position}", actual)
        gap.time_ms = entry.time_ms
        self._report(gap)

    def _compare_with_signed(self, entry: Entry) -> None:
        signed, self._next_signed = self._next_signed, next(self._signed_heads, _NO_SIGNED_HEAD)
        if signed.position != entry.position:
            # The signed position is in a gap, or is out of order. Either has been reported.
            return
        if signed.hash == entry.hash:
            self._report_rewrite()
            self.signed_position = signed.position
        else:
            self._rewrite = (self._rewrite or _Rewrite(signed, entry, entry))._replace(last=entry)

    def _report_rewrite(self) -> None:
        if self._rewrite is None:
            return
        (signed, first, last), self._rewrite = self._rewrite, None
        expected = f"hash {signed.hash.hex()}, as {signed.signed_by} signed"
        actual = (
            f"hash {first.hash.hex()}: the log was rewritten between"
            f" {min(self.signed_position + 1, signed.position)} and {signed.position}"
        )
        if last is not first:
            actual += f" (and differs up to {last.position}, which has hash {last.hash.hex()})"
        self._report(finding(Check.CHECKPOINT, first, expected, actual))
