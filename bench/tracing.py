"""What tracing costs: the same floor and bots with it off, on for a sample, and on for all."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median
from unittest.mock import patch

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import new_floor
from bench.whole_floor import play_round
from croupier.client.stakes import Game

_SHARES = {"off": None, "1% sampled": "0.01", "all sampled": "1"}
_FIGURES = ("actions a second", *(f"CPU per action, µs: {name}" for name in ("dealer", "wallet")))


def tracing(length: RunLength) -> Results:
    rounds: dict[str, list[dict[str, float]]] = {name: [] for name in _SHARES}
    with _discarding_collector() as endpoint:
        for _ in range(length.repeats):
            for name, share in _SHARES.items():
                with _floor_variables(endpoint, share), new_floor() as temp_floor:
                    # The bots do not trace, so each trace starts at the dealer.
                    os.environ["OTEL_SDK_DISABLED"] = "true"
                    rounds[name].append(play_round(length, temp_floor, Game.HOLDEM))
    rows: list[list[str | float]] = [
        [figure, *(median(each[figure] for each in rounds[name]) for name in _SHARES)]
        for figure in _FIGURES
    ]
    yield Sheet("Hold'em on the whole floor, with tracing", ["", *_SHARES], rows)


@contextmanager
def _floor_variables(endpoint: str, share: str | None) -> Iterator[None]:
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint if share else "",
        "OTEL_TRACES_SAMPLER": "parentbased_traceidratio",
        "OTEL_TRACES_SAMPLER_ARG": share or "",
        "no_proxy": "127.0.0.1",
    }
    with patch.dict(os.environ, variables):
        yield


class _Discard(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *line: object) -> None:
        pass


@contextmanager
def _discarding_collector() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Discard) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
