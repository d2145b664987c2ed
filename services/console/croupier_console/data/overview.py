"""The state of the whole floor, asked for once however many people are watching."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from croupier.bus import BusError
from croupier.bus.connection import connect
from croupier.client.auditor import Auditor
from croupier.client.connection import Connection, Unanswered
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.auditor_pb2 import GetAuditStatusResponse
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED
from croupier.v1.wallet_pb2 import GetBooksResponse
from croupier_console.data.clients import ServiceClients

Answer = TypeVar("Answer")

_TIMEOUT_S = 3.0
_FRESH_S = 1.0
# A larger floor is cached for longer (5 s at 1,000 tables), so that watching takes little CPU.
_FRESH_S_PER_TABLE = 0.005
_NATS_FRESH_S = 10.0
_SLOW_SETTLEMENT_MS, _SLOW_AUDIT_MS = 5_000, 60_000


class Alert(NamedTuple):
    text: str
    link: str = ""
    grave: bool = True


@dataclass(frozen=True)
class Overview:
    """The floor's tables, books, audit and health. A field is None if no answer came in time."""

    tables: list[TableSummary] | None
    books: GetBooksResponse | None
    audit: GetAuditStatusResponse | None
    health: dict[str, bool]

    @cached_property
    def open_tables(self) -> int:
        return sum(table.view.status != TABLE_STATUS_CLOSED for table in self.tables or ())

    @cached_property
    def players(self) -> int:
        return sum(len(table.view.sittings) for table in self.tables or ())

    @cached_property
    def house_cents(self) -> int:
        accounts = self.books.accounts.items() if self.books else ()
        return sum(cents for name, cents in accounts if name.startswith("house:"))

    @cached_property
    def alerts(self) -> list[Alert]:
        down = [Alert(f"{name} is not answering") for name, up in self.health.items() if not up]
        alerts = [*down, *self._books_alerts(), *self._audit_alerts()]
        if stopped := sum(table.quarantined for table in self.tables or ()):
            alerts.append(Alert(f"Tables in quarantine: {stopped}", "/floor?state=stopped"))
        return sorted(alerts, key=lambda alert: not alert.grave)

    def _books_alerts(self) -> Iterator[Alert]:
        books = self.books or GetBooksResponse()
        if books.sum_cents:
            yield Alert(f"The books are out by {format_money(books.sum_cents)}")
        if books.frozen_tables:
            text = f"Frozen tables: {books.frozen_tables}, with {format_money(books.frozen_cents)}"
            yield Alert(text, "/floor/approvals")
        if books.held_wins:
            yield Alert(f"Wins to approve: {books.held_wins}", "/floor/approvals", grave=False)
        if books.lag_entries and books.lag_ms > _SLOW_SETTLEMENT_MS:
            yield Alert(f"Settlement is {books.lag_ms // 1000} s behind", grave=False)

    def _audit_alerts(self) -> Iterator[Alert]:
        audit = self.audit or GetAuditStatusResponse()
        if audit.finding_count:
            yield Alert(f"Audit findings: {audit.finding_count}", "/audit")
        if audit.lag_ms > _SLOW_AUDIT_MS:
            yield Alert(f"The audit is {audit.lag_ms // 1000} s behind", grave=False)


class OverviewCache:
    """Shares one overview among all staff. The services give every role the same answers."""

    def __init__(self, clients: ServiceClients, nats_url: str) -> None:
        self._clients, self._nats_url = clients, nats_url
        self._lock = asyncio.Lock()
        self._overview = Overview(None, None, None, {})
        self._fresh_until = self._nats_up_until = 0.0

    def invalidate(self) -> None:
        self._fresh_until = 0.0

    async def overview(self, token: str) -> Overview:
        async with self._lock:
            if time.monotonic() >= self._fresh_until:
                self._overview = await self._fetch(token)
                fresh_s = max(_FRESH_S, _FRESH_S_PER_TABLE * len(self._overview.tables or ()))
                self._fresh_until = time.monotonic() + fresh_s
            return self._overview

    async def _fetch(self, token: str) -> Overview:
        clients = self._clients
        probes = {name.title(): _is_serving(each) for name, each in clients.connections.items()}
        probes["NATS"] = self._nats_is_up()
        tables, books, audit, health = await asyncio.gather(
            _if_answered(Tables(clients.dealers.as_bearer(token)).list_all(include_closed=True)),
            _if_answered(Wallet(clients.wallet(token)).books(catch_up=False)),
            _if_answered(Auditor(clients.auditor(token)).status()),
            asyncio.gather(*map(_if_answered, probes.values())),
        )
        is_up = dict(zip(probes, map(bool, health), strict=True))
        # A service that gave no figures counts as down. With stuck commits it still passes
        # its health check.
        for name, answer in (("Dealer", tables), ("Wallet", books), ("Auditor", audit)):
            is_up[name] &= answer is not None
        return Overview(tables, books, audit, is_up)

    async def _nats_is_up(self) -> bool:
        if time.monotonic() >= self._nats_up_until:
            async with connect(self._nats_url):
                self._nats_up_until = time.monotonic() + _NATS_FRESH_S
        return True


async def _is_serving(connection: Connection) -> bool:
    health: Any = HealthStub(connection.channel)
    answer = await connection.call(health.Check, HealthCheckRequest(), retry=False)
    return bool(answer.status == HealthCheckResponse.SERVING)


async def _if_answered(call: Awaitable[Answer]) -> Answer | None:
    try:
        return await asyncio.wait_for(call, _TIMEOUT_S)
    except (TimeoutError, Unanswered, Refused, BusError):
        return None
