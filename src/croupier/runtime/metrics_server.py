"""The HTTP server of the metrics, which the probes use too. No idle caller can hold it up.

prometheus-client's own shakes hands for TLS in the one thread that accepts connections, and has no
time-out and no limit on connections.
"""

import socket
import ssl
import sys
import threading
from contextlib import suppress
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import make_wsgi_app

MAX_CONNECTIONS = 32
IDLE_SECONDS = 10


class _Handler(WSGIRequestHandler):
    timeout = IDLE_SECONDS

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing, since a line for each scrape and probe would drown the log."""


class MetricsServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        self.address_family, *_, address = socket.getaddrinfo(host, port, type=self.socket_type)[0]
        super().__init__((str(address[0]), port), _Handler)
        self.set_app(make_wsgi_app())
        if tls:
            # The handshake then comes with the first read, in the connection's own thread.
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self._open: list[socket.socket] = []
        self._lock = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, name="metrics", daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock:
            self._open.append(request)
            # Close the oldest connection. Refusing the newest would let idle callers shut a probe
            # out.
            if len(self._open) > MAX_CONNECTIONS:
                with suppress(OSError):
                    # Shut the raw socket, since the TLS state belongs to the connection's thread.
                    socket.socket.shutdown(self._open.pop(0), socket.SHUT_RDWR)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        with self._lock, suppress(ValueError):
            self._open.remove(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A caller that hangs up, idles or speaks no TLS is no fault of the service.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
