"""The console: web pages for the floor, the table, the cage and the audit."""

import structlog

from croupier.runtime.host import Host
from croupier_console.app import build_app
from croupier_console.context import AppContext
from croupier_console.data.clients import ServiceClients
from croupier_console.web.server import web_server

log = structlog.get_logger()


async def serve(host: Host) -> None:
    async with ServiceClients(host.settings) as peers:
        console = AppContext(host, peers)
        async with web_server(build_app(console), host.settings), host.grpc({}):
            log.info("listening", http=host.settings.http)
            host.set_ready(True)
            try:
                await console.pulse.listen(host.settings.nats_url)
            finally:
                console.streams.closing.set()
                await console.sessions.close()
