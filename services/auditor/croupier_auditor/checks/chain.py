"""One log's hash chain, and the places in it that checkpoints have signed."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from croupier.journal import START, Entry, Head
from croupier.journal.entry import chain_hash
from croupier_auditor.checks.findings import Check, Report, finding, finding_in_log


class SignedHead(NamedTuple):
    """A log's head, as a checkpoint signed it."""

    position: int
    hash: bytes
    signed_by: str


class _Rewrite(NamedTuple):
    """The first pin of a run that the log does not fit, and the entries at the run's two ends."""

    pin: SignedHead
    first: Entry
    last: Entry


_NO_PIN = SignedHead(2**63, b"", "")


class ChainCheck:
    def __init__(
        self, log: str, report: Report, head: Head = START, pins: Iterable[SignedHead] = ()
    ) -> None:
        self.log, self.head = log, head
        self.signed_position = 0
        self._report, self._pins = report, iter(pins)
        self._pin = next(self._pins, _NO_PIN)
        # A rewrite changes every later hash too, so a run of pins that differ is one finding.
        self._rewrite: _Rewrite | None = None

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
            while position >= self._pin.position:
                self._pass_pin(entry)
        self.head = Head(position, previous)

    def finish(self) -> None:
        self._report_rewrite()
        if self._pin is not _NO_PIN:
            last = max(chain([self._pin], self._pins))
            expected = f"entries up to {last.position}, as {last.signed_by} signed"
            end = self.head.position
            actual = f"the log ends at {end}" if end else "the log is missing"
            self._report(finding_in_log(Check.CHECKPOINT, self.log, end + 1, expected, actual))

    def _report_gap(self, position: int, entry: Entry, digest: bytes) -> None:
        # The chain cannot vouch for this entry, so the finding does: a later change makes another.
        actual = f"the next entry is at {entry.position}, with digest {digest.hex()}"
        gap = finding_in_log(Check.CHAIN, self.log, position, f"an entry at {position}", actual)
        gap.time_ms = entry.time_ms
        self._report(gap)

    def _pass_pin(self, entry: Entry) -> None:
        pin, self._pin = self._pin, next(self._pins, _NO_PIN)
        if pin.position != entry.position:
            # It lies in a gap, or behind an earlier pin, and either has been reported.
            return
        if pin.hash == entry.hash:
            self._report_rewrite()
            self.signed_position = pin.position
        else:
            self._rewrite = (self._rewrite or _Rewrite(pin, entry, entry))._replace(last=entry)

    def _report_rewrite(self) -> None:
        if self._rewrite is None:
            return
        (pin, first, last), self._rewrite = self._rewrite, None
        expected = f"hash {pin.hash.hex()}, as {pin.signed_by} signed"
        actual = (
            f"hash {first.hash.hex()}: the log was rewritten between"
            f" {min(self.signed_position + 1, pin.position)} and {pin.position}"
        )
        if last is not first:
            actual += f" (and differs up to {last.position}, which has hash {last.hash.hex()})"
        self._report(finding(Check.CHECKPOINT, first, expected, actual))
