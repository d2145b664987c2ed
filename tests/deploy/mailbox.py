"""Stand-ins for a mail server and a webhook, on loopback. Each keeps what it is sent."""

import email.policy
import json
import socketserver
import threading
from base64 import b64decode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.received.append((self.path, body))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *line):
        pass


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        login = []
        for line in self.rfile:
            verb, answer = line[:4].upper(), b"250 ok"
            if verb == b"EHLO":
                answer = b"250-here\r\n250 AUTH PLAIN"
            elif verb == b"AUTH":
                login, answer = b64decode(line.split()[2]).decode().split("\0")[1:], b"235 ok"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                message = email.message_from_bytes(text, policy=email.policy.default)
                self.server.received.append((login, message))
            elif verb == b"QUIT":
                answer = b"221 bye"
            self.wfile.write(answer + b"\r\n")


@contextmanager
def mailbox(handler):
    """Gives the address, and the list of what has come."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", server.received
        finally:
            server.shutdown()
