"""The console: web pages for the floor, the table, the cage and the audit."""

import structlog

from croupier.runtime.host import Host
from croupier_console.app import build_app
from croupier_console.data.clients import ServiceClients
from croupier_console.garbage import collect_steadily
from croupier_console.tasks import first_of
from croupier_console.web.context import AppContext
from croupier_console.web.server import web_server

log = structlog.get_logger()


async def serve(host: Host) -> None:
    async with ServiceClients(host.settings) as clients:
        context = AppContext(host, clients)
        async with web_server(build_app(context), host.settings), host.grpc({}):
            log.info("listening", http=host.settings.http)
            host.set_ready(True)
            try:
                await first_of(
                    context.throughput.listen(host.settings.nats_url), collect_steadily()
                )
            finally:
                context.streams.closing.set()
                await context.sessions.close()
