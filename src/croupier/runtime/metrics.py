"""The metrics that every service has. A label never names a player, hand or table."""

import platform
import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from cryptography import x509
from prometheus_client import Counter, Gauge, Histogram, Metric

# The library's own buckets start at 5 ms, above most of what a floor does.
LATENCY_BUCKETS_S = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

READY = Gauge("croupier_ready", "1 while the service is ready for calls", ["service"])
STOOD_DOWN = Gauge("croupier_stood_down", "1 while it is not ready, having once been", ["service"])
CALLS = Counter("croupier_calls", "gRPC calls started", ["method"])
REFUSALS = Counter("croupier_refusals", "Calls and commands refused", ["method", "reason"])
FAULTS = Counter("croupier_call_faults", "Calls ended by a fault in the service", ["method"])
CALL_SECONDS = Histogram(
    "croupier_call_seconds",
    "Time to answer a unary call, or a command on a stream",
    ["method"],
    buckets=LATENCY_BUCKETS_S,
)
OPEN_STREAMS = Gauge("croupier_open_streams", "gRPC streams that are open")
LOG_LINES_LOST = Counter("croupier_log_lines_lost", "Log lines that could not be written")
DISK_SIZE = Gauge("croupier_disk_size_bytes", "Size of the disk under a folder", ["disk"])
DISK_FREE = Gauge("croupier_disk_free_bytes", "Free space on the disk under a folder", ["disk"])
CONTROL_POSITION = Gauge("croupier_control_position", "How far the control log has been read")
CONTROL_READ_AT = Gauge(
    "croupier_control_read_timestamp_seconds", "When the control log was last read to its end"
)


class ActiveGauge(Gauge):
    """A reading that only the active service keeps up to date, so a standby does not report it."""

    # Set in a process that runs one service, whose readiness then decides.
    follows_readiness = False

    def collect(self) -> Iterable[Metric]:
        is_ready = any(each.value for metric in READY.collect() for each in metric.samples)
        return super().collect() if is_ready or not self.follows_readiness else []


def report_build(service: str) -> None:
    labels = ["service", "version", "python"]
    build = Gauge("croupier_build_info", "Always 1. Its labels name the release that runs", labels)
    build.labels(service, version("croupier"), platform.python_version()).set(1)


def report_certificates(*files: Path) -> None:
    expiry = Gauge(
        "croupier_certificate_expiry_timestamp_seconds", "When the first TLS certificate runs out"
    )
    chains = [x509.load_pem_x509_certificates(file.read_bytes()) for file in files]
    expiry.set(min(each.not_valid_after_utc for chain in chains for each in chain).timestamp())


def report_disk(name: str, folder: Path) -> None:
    def usage() -> tuple[int, int, int]:
        # The folder's service may not have made it yet, and that must not fail a scrape.
        return shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists()))

    DISK_SIZE.labels(name).set_function(lambda: usage()[0])
    DISK_FREE.labels(name).set_function(lambda: usage()[2])
