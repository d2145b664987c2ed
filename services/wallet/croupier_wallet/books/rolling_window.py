"""Running totals over the recent past, in a bounded space."""

from typing import NamedTuple

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier_wallet.books.timeline import Timeline

# Amounts by slot of steady time, oldest first.
Buckets = dict[int, int]


class RollingWindow(NamedTuple):
    """Adds amounts to time slots of `slot_ms`, and drops slots older than `kept_ms`.

    A slot counts towards a period until the whole slot has passed out of that period.
    """

    slot_ms: int
    kept_ms: int

    def add(self, buckets: Buckets, timeline: Timeline, steady_ms: int, amount: int) -> None:
        slot = steady_ms // self.slot_ms
        if slot not in buckets:
            oldest = timeline.surely_before(steady_ms, self.kept_ms) // self.slot_ms
            kept = sorted([(slot, 0), *(each for each in buckets.items() if each[0] >= oldest)])
            buckets.clear()
            buckets.update(kept)
        buckets[slot] += amount

    def take_back(self, buckets: Buckets, steady_ms: int, amount: int) -> None:
        """Undoes an `add`, unless its slot has been dropped since."""
        if (slot := steady_ms // self.slot_ms) in buckets:
            buckets[slot] = max(0, buckets[slot] - amount)

    def add_span(self, buckets: Buckets, timeline: Timeline, start_ms: int, end_ms: int) -> None:
        """Counts the time between two steady moments, less any that no wallet measured."""
        start_ms = max(start_ms, timeline.surely_before(end_ms, self.kept_ms))
        for from_ms, until_ms in timeline.measured(start_ms, end_ms):
            for slot in range(from_ms // self.slot_ms, (until_ms - 1) // self.slot_ms + 1):
                first_ms = max(from_ms, slot * self.slot_ms)
                last_ms = min(until_ms, (slot + 1) * self.slot_ms)
                self.add(buckets, timeline, first_ms, last_ms - first_ms)

    def since(self, buckets: Buckets, steady_ms: int) -> int:
        first = steady_ms // self.slot_ms
        if next(iter(buckets), first) >= first:
            return sum(buckets.values())
        return sum([amount for slot, amount in buckets.items() if slot >= first])

    def most_around(self, buckets: Buckets, steady_ms: int) -> int:
        """The greatest total of any period of the kept length that includes a past moment."""
        own, slots = steady_ms // self.slot_ms, self.kept_ms // self.slot_ms
        ends = [own, *(slot for slot in buckets if own < slot <= own + slots)]
        return max(
            sum(amount for slot, amount in buckets.items() if end - slots <= slot <= end)
            for end in ends
        )


CASH_WINDOW = RollingWindow(MINUTE_MS, DAY_MS)
LIMIT_WINDOW = RollingWindow(HOUR_MS, 30 * DAY_MS)
