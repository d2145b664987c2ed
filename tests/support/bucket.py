"""As much of S3 as the archiver uses, on this machine: an upload in parts, and reading it back."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO


def _unchunked(stream):
    body = b""
    while size := int(stream.readline(), 16):
        body += stream.read(size + 2)[:size]
    stream.readline()
    return body


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def _handle(self):
        bucket, (name, _, query) = self.server, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "aws-chunked":
            # S3's own chunks come inside HTTP's.
            body = _unchunked(BytesIO(_unchunked(self.rfile)))
        status, answer = 200, b""
        if f"Credential={bucket.key_id}/" not in self.headers.get("Authorization", ""):
            status, answer = 403, b"<Error><Code>AccessDenied</Code></Error>"
        elif self.command == "PUT":
            bucket.files[name] = bucket.files.get(name, b"") + body
        elif self.command == "POST" and "uploadId" in query:
            answer = b"<CompleteMultipartUploadResult></CompleteMultipartUploadResult>"
        elif self.command == "POST":
            bucket.files[name] = b""
            answer = b"<Result><UploadId>1</UploadId></Result>"
        else:
            answer = bucket.files[name]
        if span := self.headers.get("Range"):
            first, last = map(int, span.removeprefix("bytes=").split("-"))
            status, answer = 206, answer[first : last + 1]
        self.send_response(status)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else answer)

    do_GET = do_HEAD = do_POST = do_PUT = _handle

    def log_message(self, *arguments):
        pass


@contextmanager
def bucket(key_id):
    """Gives a server with a `url`, and its `files` by path. It admits only its `key_id`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.key_id, server.files = key_id, {}
        endpoint = f"endpoint_override=127.0.0.1:{server.server_port}"
        server.url = f"s3://floor/archive?scheme=http&region=test&{endpoint}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
