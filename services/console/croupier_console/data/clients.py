"""The console's channels to the other services. Each call goes under a person's own token."""

from contextlib import AsyncExitStack
from typing import Self

from croupier.client.connection import Connection
from croupier.client.dealers import Dealers
from croupier.runtime.settings import Settings
from croupier.services import SERVICES

# How long a call is retried. It is short, since a person is waiting and can send the form again.
_PATIENCE_S = 8.0


class ServiceClients:
    def __init__(self, settings: Settings) -> None:
        self.dealers = Dealers(
            settings.dealer,
            "",
            ca=settings.tls_ca,
            patience_s=_PATIENCE_S,
            public_host=settings.dealers_host,
            physical_cards=True,
        )
        self.connections = {
            name: Connection(settings.address_of(name), ca=settings.tls_ca, patience_s=_PATIENCE_S)
            for name in SERVICES
            if name != "console"
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        async with AsyncExitStack() as closing:
            closing.push_async_callback(self.dealers.close)
            for connection in self.connections.values():
                closing.push_async_callback(connection.close)

    def wallet(self, token: str = "") -> Connection:
        return self.connections["wallet"].as_bearer(token)

    def auditor(self, token: str) -> Connection:
        return self.connections["auditor"].as_bearer(token)
