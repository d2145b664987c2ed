"""One service as a process: its loop, logs, metrics endpoint and signals."""

import asyncio
import resource
import signal
import ssl
import sys
from contextlib import suppress

import structlog
import uvloop
from prometheus_client import disable_created_metrics

from croupier.garbage_collection import collect_seldom
from croupier.journal import JournalError, SchemaError
from croupier.refusals import Refused
from croupier.runtime import metrics
from croupier.runtime.calls import Call
from croupier.runtime.errors import SetupError
from croupier.runtime.host import Serve, host_service
from croupier.runtime.logs import log_as_json
from croupier.runtime.metrics_server import MetricsServer
from croupier.runtime.mirror_status import report_mirror
from croupier.runtime.settings import Settings, is_loopback, read_settings, split_address
from croupier.runtime.setup_check import check_certificate, start_tracing

log = structlog.get_logger()


def run(name: str, serve: Serve) -> None:
    """Serves until SIGINT or SIGTERM. Raises `SetupError` for what the operator must mend."""
    settings = read_settings()
    if settings.tls_cert:
        check_certificate(settings.tls_cert)
    log_as_json(name, settings.log_level)
    Call.slow_s = settings.slow_ms / 1000
    start_tracing(name)
    tune_process()
    metrics.report_build(name)
    _serve_metrics(settings)
    try:
        uvloop.run(_serve_until_signal(name, serve, settings))
    except (SetupError, SchemaError, JournalError, Refused) as error:
        raise SetupError(str(error)) from None
    except Exception as error:
        log.critical("stopped by a fault", exc_info=error)
        sys.exit(1)
    log.info("stopped")


def tune_process() -> None:
    """Tunes garbage collection and the limit on open files, for thousands of streams."""
    collect_seldom()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


async def _serve_until_signal(name: str, serve: Serve, settings: Settings) -> None:
    serving = asyncio.create_task(host_service(name, serve, settings))
    for stop in (signal.SIGINT, signal.SIGTERM):
        # A second signal must not cut short the hand-over that the first began.
        asyncio.get_running_loop().add_signal_handler(
            stop, lambda: serving.cancelling() or serving.cancel()
        )
    with suppress(asyncio.CancelledError):
        await serving


def _serve_metrics(settings: Settings) -> None:
    if settings.metrics is None:
        return
    metrics.ActiveGauge.follows_readiness = True
    if settings.tls_cert and settings.tls_ca:
        metrics.report_certificates(settings.tls_cert, settings.tls_ca)
    if settings.checkpoints:
        metrics.report_disk("checkpoints", settings.checkpoints)
    if settings.mirror_status:
        report_mirror(settings.mirror_status)
    host, port = split_address(settings.metrics)
    tls = None
    if not is_loopback(host):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(str(settings.tls_cert), settings.tls_key)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        MetricsServer(host, port, tls).start()
    except OSError as error:
        raise SetupError(f"Cannot serve metrics at {settings.metrics}: {error}") from None
