"""How a command reaches the auditor."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from croupier_cli.connect.target import Target

if TYPE_CHECKING:
    from croupier.client.auditor import Auditor


@asynccontextmanager
async def auditor_at(target: Target) -> AsyncIterator["Auditor"]:
    from croupier.client.auditor import Auditor
    from croupier.v1.access_pb2 import ROLE_AUDITOR

    async with target.connect("auditor", ROLE_AUDITOR) as connection:
        yield Auditor(connection)
