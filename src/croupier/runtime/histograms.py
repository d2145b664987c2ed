"""What prometheus-client's histograms lack."""

from bisect import bisect_left

from prometheus_client import Histogram


def observe_many(histogram: Histogram, amount: float, count: int) -> None:
    """Does what `count` calls of `observe` would, at the cost of one."""
    histogram._sum.inc(amount * count)
    histogram._buckets[bisect_left(histogram._upper_bounds, amount)].inc(count)
