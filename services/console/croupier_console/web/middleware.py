"""What every request passes through, and the headers that every response carries."""

from pathlib import Path

from cryptography import x509
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from croupier.runtime.settings import Settings, split_address

MAX_BODY_BYTES = 16 << 10

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    # Not "no-referrer", with which browsers hide the origin of the console's own forms too.
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_ENCODED_HEADERS = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message["headers"]
                caching = [] if b"cache-control" in dict(own) else [(b"cache-control", b"no-store")]
                message["headers"] = [*own, *_ENCODED_HEADERS, *caching]
            await send(message)

        await self._app(scope, receive, send_with_headers)


def allowed_hosts(settings: Settings) -> list[str]:
    """The host names that the console answers to. Refusing others prevents DNS rebinding."""
    hosts = ["localhost", "127.0.0.1", "::1", split_address(settings.http)[0]]
    if settings.tls_cert:
        hosts += _certified_hosts(settings.tls_cert)
    return [f"[{host}]" if ":" in host else host for host in hosts]


def _certified_hosts(certificate: Path) -> list[str]:
    extensions = x509.load_pem_x509_certificate(certificate.read_bytes()).extensions
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    addresses = names.get_values_for_type(x509.IPAddress)
    return [*names.get_values_for_type(x509.DNSName), *map(str, addresses)]
