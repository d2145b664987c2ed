import pytest
from prometheus_client import Histogram

from croupier.runtime.histograms import observe_many


@pytest.mark.parametrize("amount", [0.5, 1, 1.5, 2, 99])
def test_observing_many_at_once_is_observing_each(amount):
    at_once, each = (Histogram("h", "", buckets=(1, 2), registry=None) for _ in range(2))
    observe_many(at_once, amount, 4)
    for _ in range(4):
        each.observe(amount)

    def figures(histogram):
        return [s for s in histogram.collect()[0].samples if s.name != "h_created"]

    assert figures(at_once) == figures(each)
