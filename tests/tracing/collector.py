"""Small OTLP collectors on loopback, which keep all that they are sent."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest.mock import patch

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc

from croupier import tracing


class Span(NamedTuple):
    service: str
    name: str
    trace_id: str
    id: str
    parent_id: str
    attributes: dict
    error: str
    links: list

    @property
    def shown(self):
        """All but its random ids."""
        return self.service, self.name, self.attributes, self.error


class _Collector:
    endpoint = protocol = ""

    def __init__(self):
        self.bodies, self.spans = [], []

    def variables(self, **more):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.endpoint,
            "OTEL_EXPORTER_OTLP_PROTOCOL": self.protocol,
            "OTEL_BSP_SCHEDULE_DELAY": "100",
            "no_proxy": "127.0.0.1",
            **more,
        }

    @contextmanager
    def tracing(self, **more):
        """This process, and any that it starts meanwhile, send their spans here."""
        with patch.dict(os.environ, self.variables(**more)):
            try:
                yield
            finally:
                # A stop waits only a second for the last spans, which a busy machine may overrun.
                if tracing.tracer:
                    tracing.tracer._own_provider.force_flush()
                tracing.stop()

    def named(self, name, **attributes):
        wanted = {f"croupier.{key}": value for key, value in attributes.items()}.items()
        return [s for s in self.spans if s.name == name and wanted <= s.attributes.items()]

    def path_to(self, span):
        """The spans from the root down to this one, or None while one of them has yet to come."""
        path, by_id = [span], {each.id: each for each in self.spans}
        while path[0].parent_id:
            if path[0].parent_id not in by_id:
                return None
            path.insert(0, by_id[path[0].parent_id])
        assert len({each.trace_id for each in path}) == 1
        return [f"{each.service.removeprefix('croupier-')}: {each.name}" for each in path]

    def _keep(self, request):
        self.bodies.append(request.SerializeToString())
        for group in request.resource_spans:
            service = _plain(group.resource.attributes)["service.name"]
            self.spans += [_span(service, s) for scope in group.scope_spans for s in scope.spans]


class HttpCollector(_Collector):
    """Clear `answering`, and it takes requests but does not answer them."""

    def __enter__(self):
        collector, self.answering, self.requests = self, threading.Event(), 0
        self.answering.set()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                assert self.path == "/v1/traces"
                body = self.rfile.read(int(self.headers["content-length"]))
                collector.requests += 1
                collector.answering.wait()
                collector._keep(otlp.ExportTraceServiceRequest.FromString(body))
                self.send_response(200)
                self.send_header("content-length", "0")
                self.end_headers()

            def log_message(self, *line):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *request: None
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()


class GrpcCollector(_Collector, otlp_grpc.TraceServiceServicer):
    protocol = "grpc"

    def __enter__(self):
        self._server = grpc.server(ThreadPoolExecutor(2))
        otlp_grpc.add_TraceServiceServicer_to_server(self, self._server)
        self.endpoint = f"http://127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()
        return self

    def __exit__(self, *error):
        self._server.stop(None).wait()

    def Export(self, request, context):
        self._keep(request)
        return otlp.ExportTraceServiceResponse()


def _plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def _span(service, span):
    ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
    links = [link.span_id.hex() for link in span.links]
    return Span(service, span.name, *ids, _plain(span.attributes), span.status.message, links)
