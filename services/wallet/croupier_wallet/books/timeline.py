"""How long ago something happened, whatever has been done to the wall clock since.

The books keep moments in *steady time*, which is the wall clock less every step that it has made.
The wallet finds steps by the monotonic clock, and journals them. So setting the clock ends no
exclusion and frees no limit: it only changes the dates on which they are said to end.

No monotonic clock spans a reboot. The wall clock is believed about such a *gap*, until it is set
back. That puts as much of the latest gaps in doubt, and time in doubt does not count as passed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from croupier.durations import DAY_MS, HOUR_MS
from croupier.v1.ledger_pb2 import ClockReading

# The two clocks may part by this much before it counts as a step.
TOLERANCE_MS = 2_000
# A gap this long may well be a wrong clock.
_SUSPECT_GAP_MS = 7 * DAY_MS
# A clock that has stood this long since it jumped is taken to be right.
_SUSPICION_MS = 30 * DAY_MS


class Term(NamedTuple):
    """A length of time that runs from a steady moment."""

    start_ms: int = 0
    length_ms: int = 0


class Gap(NamedTuple):
    """A span that no monotonic clock measured, such as a reboot."""

    # In steady time.
    end_ms: int
    length_ms: int
    # The timeline's `offset_ms` just after the gap.
    offset_ms: int


@dataclass(slots=True)
class Timeline:
    # The wall clock less steady time.
    offset_ms: int = 0
    # The monotonic clock in use, and the steady time at which it read 0. Empty before any reading.
    boot_id: str = ""
    booted_ms: int = 0
    # Oldest first.
    gaps: list[Gap] = field(default_factory=list)
    # The parts of gaps that are in doubt, newest first.
    doubts: list[Gap] = field(default_factory=list)
    # How far recent jumps have put the wall clock ahead, and the steady time of the last.
    jumped_ms: int = 0
    jumped_at_ms: int = 0

    def steady(self, wall_ms: int) -> int:
        """Converts a time on the present wall clock, no later than now, to steady time."""
        if not self.doubts:
            return wall_ms - self.offset_ms
        return _skipping(wall_ms - self.offset_ms, self.doubts)

    def wall(self, steady_ms: int) -> int:
        """Converts a steady time to the present wall clock."""
        skipped_ms = sum(max(0, min(end - steady_ms, length)) for end, length, _ in self.doubts)
        return steady_ms + self.offset_ms + skipped_ms

    def term(self, from_ms: int, until_ms: int) -> Term:
        return Term(self.steady(from_ms), until_ms - from_ms)

    def end_of(self, *terms: Term) -> int:
        """The wall time at which the last of them ends, or 0 if none has any length."""
        return max((self.wall(start) + length for start, length in terms if length), default=0)

    def surely_before(self, steady_ms: int, length_ms: int) -> int:
        """A steady time at least `length_ms` earlier, even if the gaps really took no time."""
        gaps = (gap for gap in reversed(self.gaps) if gap.end_ms <= steady_ms)
        return _skipping(steady_ms - length_ms, gaps)

    def measured(self, start_ms: int, end_ms: int) -> Iterator[tuple[int, int]]:
        """The parts of a span of steady time that lie in no gap, newest first."""
        for gap in reversed(self.gaps):
            if gap.end_ms <= start_ms:
                break
            if gap.end_ms < end_ms:
                yield gap.end_ms, end_ms
            end_ms = min(end_ms, gap.end_ms - gap.length_ms)
        if start_ms < end_ms:
            yield start_ms, end_ms

    def behind_ms(self, now_ms: int) -> int:
        """How far the wall clock was lately set back, other than to undo a jump forward."""
        return max(0, -self._recent_jumps_ms(self.steady(now_ms)))

    def reading(
        self, last_ms: int, now_ms: int, boot_id: str, monotonic_ms: int
    ) -> ClockReading | None:
        """The clock reading to journal after a step or a reboot, or else None.

        `last_ms` is the time of the ledger's last entry.
        """
        if boot_id == self.boot_id:
            due_ms = self.booted_ms + monotonic_ms + self.offset_ms
            if abs(now_ms - due_ms) <= TOLERANCE_MS:
                return None
            step_ms, unmeasured_ms = now_ms - max(due_ms, last_ms), 0
        else:
            since_ms, behind_ms = now_ms - (last_ms or now_ms), self.behind_ms(last_ms)
            # A gap that makes up for most of a step back is the clock being put right.
            step_ms = min(since_ms, behind_ms if 2 * since_ms >= behind_ms else 0)
            unmeasured_ms = since_ms - step_ms
        return ClockReading(
            boot_id=boot_id, monotonic_ms=monotonic_ms, step_ms=step_ms, unmeasured_ms=unmeasured_ms
        )

    def follow(self, reading: ClockReading, now_ms: int) -> None:
        """Applies a journalled reading, and works out again which gaps are in doubt."""
        self.offset_ms += reading.step_ms
        steady_ms = now_ms - self.offset_ms
        self.boot_id, self.booted_ms = reading.boot_id, steady_ms - reading.monotonic_ms
        if reading.step_ms:
            self._jump(steady_ms - reading.unmeasured_ms, reading.step_ms)
        if reading.unmeasured_ms:
            self._add_gap(steady_ms, reading.unmeasured_ms)
        self.doubts, doubted_ms = [], 0
        for gap in reversed(self.gaps):
            set_back_ms = gap.offset_ms - self.offset_ms
            if (length_ms := min(gap.length_ms, set_back_ms - doubted_ms)) > 0:
                self.doubts.append(gap._replace(length_ms=length_ms))
                doubted_ms += length_ms

    def follow_unread(self, last_ms: int, now_ms: int) -> None:
        """Counts a wait of over an hour between two of release 0.1.0's entries as a gap.

        That release journalled no clock readings, so any long wait may have been a jump.
        """
        if last_ms and now_ms - last_ms > HOUR_MS:
            self._add_gap(now_ms, now_ms - last_ms)

    def _add_gap(self, end_ms: int, length_ms: int) -> None:
        self.gaps.append(Gap(end_ms, length_ms, self.offset_ms))
        if length_ms >= _SUSPECT_GAP_MS:
            self._jump(end_ms, length_ms)

    def _jump(self, steady_ms: int, by_ms: int) -> None:
        self.jumped_ms, self.jumped_at_ms = self._recent_jumps_ms(steady_ms) + by_ms, steady_ms

    def _recent_jumps_ms(self, steady_ms: int) -> int:
        return self.jumped_ms if steady_ms < self.jumped_at_ms + _SUSPICION_MS else 0


def _skipping(steady_ms: int, newest_first: Iterable[Gap]) -> int:
    """Moves a moment back by each of these gaps that comes after it."""
    for gap in newest_first:
        if steady_ms >= gap.end_ms:
            break
        steady_ms -= gap.length_ms
    return steady_ms
