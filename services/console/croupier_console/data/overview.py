"""The state of the whole floor, asked for once however many people are watching."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from croupier.bus.connection import connect
from croupier.client.auditor import Auditor
from croupier.client.connection import Connection
from croupier.client.deal_view import needs_the_pit
from croupier.client.tables import Tables
from croupier.client.tournaments import Tournaments
from croupier.client.waiting_lists import WaitingLists
from croupier.client.wallet import Wallet
from croupier.stakes import list_id
from croupier.v1.auditor_pb2 import GetAuditStatusResponse
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.tournament_service_pb2 import TOURNAMENT_STATUS_QUARANTINED, TournamentSummary
from croupier.v1.waiting_list_pb2 import WaitingList
from croupier.v1.wallet_pb2 import GetBooksResponse
from croupier_console.data.answers import if_answered, without_retries
from croupier_console.data.clients import ServiceClients
from croupier_console.data.names import names_of
from croupier_console.i18n import Translator

_FRESH_S = 1.0
# A larger floor is cached for longer (5 s at 1,000 tables), so that watching takes little CPU.
_FRESH_S_PER_TABLE = 0.005
_NATS_FRESH_S = 10.0
_SLOW_SETTLEMENT_MS, _SLOW_AUDIT_MS = 5_000, 60_000


class Alert(NamedTuple):
    """`name` is its text among the `alerts`, and the last three fill that text's blanks."""

    name: str
    link: str = ""
    grave: bool = True
    number: int = 0
    cents: int = 0
    service: str = ""

    def text(self, t: Translator) -> str:
        number, amount = t.number(self.number), t.money(self.cents)
        service = t.label("services", self.service)
        return t(f"alerts.{self.name}", number=number, amount=amount, service=service)


@dataclass(frozen=True)
class Overview:
    """The floor's tables, books, audit and health. A field is None if no answer came in time."""

    # Those that are not closed.
    tables: list[TableSummary] | None
    books: GetBooksResponse | None
    audit: GetAuditStatusResponse | None
    health: dict[str, bool]
    waiting_lists: list[WaitingList] = field(default_factory=list)
    # Of those who wait, by id.
    names: dict[str, str] = field(default_factory=dict)
    # Those that have not ended.
    tournaments: list[TournamentSummary] = field(default_factory=list)

    def table_of(self, waiting: WaitingList) -> str:
        """The id of a table of that list's game and stakes, if there is one."""
        sound = (table for table in self.tables or () if not table.quarantined)
        alike = (each for each in sound if list_id(each.view.settings) == waiting.list_id)
        return next((each.table_id for each in alike), "")

    @cached_property
    def open_tables(self) -> int:
        return len(self.tables or ()) + sum(len(each.view.tables) for each in self.tournaments)

    @cached_property
    def players(self) -> int:
        playing = sum(each.view.players_left for each in self.tournaments if each.view.level)
        return playing + sum(len(table.view.sittings) for table in self.tables or ())

    @cached_property
    def house_cents(self) -> int:
        accounts = self.books.accounts.items() if self.books else ()
        return sum(cents for name, cents in accounts if name.startswith("house:"))

    @cached_property
    def alerts(self) -> list[Alert]:
        down = [Alert("down", service=name) for name, up in self.health.items() if not up]
        alerts = [*down, *self._books_alerts(), *self._audit_alerts()]
        if stopped := sum(table.quarantined for table in self.tables or ()):
            alerts.append(Alert("quarantine", "/floor?state=stopped", number=stopped))
        if stopped := sum(
            each.view.status == TOURNAMENT_STATUS_QUARANTINED for each in self.tournaments
        ):
            alerts.append(Alert("tournament_quarantine", "/floor/tournaments", number=stopped))
        if waiting := sum(needs_the_pit(table.view.deal) for table in self.tables or ()):
            alerts.append(Alert("deals", "/deal", number=waiting))
        if full := sum(each.fills_a_table for each in self.waiting_lists):
            alerts.append(Alert("fills", "#lists", grave=False, number=full))
        return sorted(alerts, key=lambda alert: not alert.grave)

    def _books_alerts(self) -> Iterator[Alert]:
        books = self.books or GetBooksResponse()
        if books.sum_cents:
            yield Alert("books_out", cents=books.sum_cents)
        if frozen := books.frozen_tables:
            yield Alert("frozen", "/floor/approvals", number=frozen, cents=books.frozen_cents)
        if books.held_wins:
            yield Alert("held", "/floor/approvals", grave=False, number=books.held_wins)
        if books.lag_entries and books.lag_ms > _SLOW_SETTLEMENT_MS:
            yield Alert("slow_settlement", grave=False, number=books.lag_ms // 1000)

    def _audit_alerts(self) -> Iterator[Alert]:
        audit = self.audit or GetAuditStatusResponse()
        if audit.finding_count:
            yield Alert("findings", "/audit", number=audit.finding_count)
        if audit.lag_ms > _SLOW_AUDIT_MS:
            yield Alert("slow_audit", grave=False, number=audit.lag_ms // 1000)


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
        probes = {name: _is_serving(each) for name, each in clients.connections.items()}
        probes["nats"] = self._nats_is_up()
        tables, tournaments, books, audit, waiting, health = await asyncio.gather(
            if_answered(Tables(clients.dealers.as_bearer(token)).list_all()),
            if_answered(Tournaments(clients.dealers.as_bearer(token)).list_all()),
            if_answered(Wallet(clients.wallet(token)).books(catch_up=False)),
            if_answered(Auditor(clients.auditor(token)).status()),
            if_answered(WaitingLists(without_retries(clients.wallet(token))).list_all()),
            asyncio.gather(*map(if_answered, probes.values())),
        )
        is_up = dict(zip(probes, map(bool, health), strict=True))
        # A service that gave no figures counts as down. With stuck commits it still passes
        # its health check.
        for name, answer in (("dealer", tables), ("wallet", books), ("auditor", audit)):
            is_up[name] &= answer is not None
        lists = [each for each in waiting or () if each.waiters]
        waiters = [waiter.player_id for each in lists for waiter in each.waiters]
        names = await names_of(clients.wallet(token), waiters)
        return Overview(tables, books, audit, is_up, lists, names, tournaments or [])

    async def _nats_is_up(self) -> bool:
        if time.monotonic() >= self._nats_up_until:
            async with connect(self._nats_url):
                self._nats_up_until = time.monotonic() + _NATS_FRESH_S
        return True


async def _is_serving(connection: Connection) -> bool:
    health: Any = HealthStub(connection.channel)
    answer = await connection.call(health.Check, HealthCheckRequest(), retry=False)
    return bool(answer.status == HealthCheckResponse.SERVING)
