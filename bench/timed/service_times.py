"""The time that the services spend on each gRPC method, by their own metrics."""

from collections import Counter

import httpx
from prometheus_client.parser import text_string_to_metric_families

from bench.timed.steps import Times
from croupier_ops.local.data_folder import DataFolder

# By a metric's name and a method's.
Readings = Counter[tuple[str, str]]


def readings(floor: DataFolder) -> Readings:
    found = Readings()
    for process in floor.processes():
        page = httpx.get(f"http://{floor.metrics_address(process)}/metrics", trust_env=False).text
        for family in text_string_to_metric_families(page):
            for sample in family.samples:
                found[sample.name, sample.labels.get("method", "")] += sample.value
    return found


def mean_times(grown: Readings) -> Times:
    """For unary calls, and for the commands on a stream."""
    for (name, method), calls in sorted(grown.items()):
        if name == "croupier_call_seconds_count":
            yield f"`{method}`", 1_000 * grown["croupier_call_seconds_sum", method] / calls


def methods_called(grown: Readings) -> set[str]:
    return {method for name, method in grown if name == "croupier_calls_total"}
