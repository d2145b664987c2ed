"""A player's money and limits, and the floor's books.

Here and in the wallet's other classes, a command makes its own request id and is retried under it.
Pass `request_id` to repeat one safely after `Unanswered`, or after your own program has restarted.
"""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.gaming_days import Calendar
from croupier.v1 import wallet_pb2 as pb
from croupier.v1.ledger_pb2 import LimitKind, LimitPeriod, LimitSet
from croupier.v1.wallet_pb2_grpc import WalletServiceStub

_DEMO_PLAYERS_A_CALL = 1_000


class DemoPlayers(NamedTuple):
    players: list[pb.FundDemoPlayersResponse.Player]
    terminal_token: str


class Wallet:
    """Under a player's token, leave `player_id` out."""

    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = WalletServiceStub(connection.channel)

    async def balance(self, player_id: str = "") -> pb.Balance:
        request = pb.GetBalanceRequest(player_id=player_id)
        return (await self._call(self._stub.GetBalance, request)).balance

    async def statement_page(
        self, player_id: str = "", *, size: int = 0, token: str = ""
    ) -> pb.GetStatementResponse:
        request = pb.GetStatementRequest(player_id=player_id, page_size=size, page_token=token)
        return await self._call(self._stub.GetStatement, request)

    async def statement(self, player_id: str = "") -> AsyncIterator[pb.Movement]:
        """Every movement, newest first."""
        token = ""
        while True:
            page = await self.statement_page(player_id, size=1_000, token=token)
            for movement in page.movements:
                yield movement
            if not (token := page.next_page_token):
                return

    async def limits(self, player_id: str = "") -> pb.GetLimitsResponse:
        return await self._call(self._stub.GetLimits, pb.GetLimitsRequest(player_id=player_id))

    async def set_limit(
        self,
        kind: LimitKind.ValueType,
        period: LimitPeriod.ValueType,
        most: int | None,
        player_id: str = "",
        *,
        request_id: str = "",
    ) -> LimitSet:
        """`most` is cents, or milliseconds for a time limit. None removes the limit."""
        request = pb.SetLimitRequest(
            request_id=or_new(request_id), player_id=player_id, kind=kind, period=period, most=most
        )
        return (await self._call(self._stub.SetLimit, request)).limit

    async def self_exclude(self, days: int, player_id: str = "", *, request_id: str = "") -> int:
        """Excludes the player, and gives the time at which the exclusion ends."""
        request = pb.SelfExcludeRequest(
            request_id=or_new(request_id), player_id=player_id, days=days
        )
        return (await self._call(self._stub.SelfExclude, request)).until_ms

    async def books(self, *, catch_up: bool = True) -> pb.GetBooksResponse:
        return await self._call(self._stub.GetBooks, pb.GetBooksRequest(catch_up=catch_up))

    async def calendar(self) -> Calendar:
        """The floor's time zone and gaming day, past and present."""
        response = await self._call(self._stub.GetCalendar, pb.GetCalendarRequest())
        return Calendar.from_messages(response.periods)

    async def fund_demo_players(self, keys: Sequence[str], available_cents: int) -> DemoPlayers:
        """Makes a demo player for each key, or finds them again, and tops their balance up."""
        players: list[pb.FundDemoPlayersResponse.Player] = []
        for first in range(0, max(len(keys), 1), _DEMO_PLAYERS_A_CALL):
            request = pb.FundDemoPlayersRequest(
                keys=keys[first : first + _DEMO_PLAYERS_A_CALL], available_cents=available_cents
            )
            response = await self._call(self._stub.FundDemoPlayers, request)
            players += response.players
        return DemoPlayers(players, response.terminal_token)

    async def stand_in_token(self, table_id: str) -> str:
        """As a demo floor's administrator: a croupier's token, to deal for bots at that table."""
        request = pb.FundDemoPlayersRequest(stand_in_table_id=table_id)
        return (await self._call(self._stub.FundDemoPlayers, request)).stand_in_token
