"""The cashier's work: accounts, cash and adjustments."""

from collections.abc import Iterable
from datetime import date

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.refusal_message import refused_by
from croupier.refusals import Refused
from croupier.v1 import cage_pb2 as pb
from croupier.v1.cage_pb2_grpc import CageServiceStub
from croupier.v1.ledger_pb2 import CagePolicy
from croupier.v1.wallet_pb2 import Movement


class Cage:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = CageServiceStub(connection.channel)

    async def open_account(
        self,
        name: str,
        born: date,
        pin: str,
        document: str = "",
        *,
        reason: str = "",
        approver_token: str = "",
        request_id: str = "",
    ) -> pb.PlayerDetails:
        """If a near match is barred, it needs a supervisor's `reason` why this is someone else.

        The supervisor is the caller, or the bearer of `approver_token`.
        """
        request = pb.OpenAccountRequest(
            request_id=or_new(request_id),
            name=name,
            birth_date=born.isoformat(),
            document=document,
            pin=pin,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.OpenAccount, request)).player

    async def find_players(
        self, query: str, *, size: int = 0, token: str = ""
    ) -> pb.FindPlayersResponse:
        request = pb.FindPlayersRequest(query=query, page_size=size, page_token=token)
        return await self._call(self._stub.FindPlayers, request)

    async def deposit(self, player_id: str, cents: int, *, request_id: str = "") -> Movement:
        request = pb.DepositRequest(
            request_id=or_new(request_id), player_id=player_id, amount_cents=cents
        )
        return (await self._call(self._stub.Deposit, request)).receipt

    async def pay_out(self, player_id: str, cents: int, *, request_id: str = "") -> Movement:
        request = pb.PayOutRequest(
            request_id=or_new(request_id), player_id=player_id, amount_cents=cents
        )
        return (await self._call(self._stub.PayOut, request)).receipt

    async def move_cash(
        self, orders: Iterable[pb.DepositRequest | pb.PayOutRequest]
    ) -> list[Movement | Refused]:
        """Sends up to 1,000 orders in one call. Each gets a receipt or a refusal of its own.

        An order with no request id is given one in place, so the same object again is a retry.
        """
        request = pb.MoveCashRequest()
        for order in orders:
            order.request_id = or_new(order.request_id)
            if isinstance(order, pb.DepositRequest):
                request.orders.add(deposit=order)
            else:
                request.orders.add(pay_out=order)
        return [
            outcome.receipt if outcome.HasField("receipt") else refused_by(outcome.refusal)
            for outcome in (await self._call(self._stub.MoveCash, request)).outcomes
        ]

    async def adjust(
        self,
        player_id: str,
        cents: int,
        reason: str,
        approver_token: str,
        *,
        on_top: bool = False,
        request_id: str = "",
    ) -> Movement:
        """`on_top` says that a credit repeats nothing that the house has covered for the player."""
        request = pb.AdjustRequest(
            request_id=or_new(request_id),
            player_id=player_id,
            amount_cents=cents,
            reason=reason,
            approver_token=approver_token,
            on_top=on_top,
        )
        return (await self._call(self._stub.Adjust, request)).receipt

    async def erase(self, player_id: str, *, request_id: str = "") -> None:
        request = pb.ErasePlayerRequest(request_id=or_new(request_id), player_id=player_id)
        await self._call(self._stub.ErasePlayer, request)

    async def policy(self) -> CagePolicy:
        return (await self._call(self._stub.GetPolicy, pb.GetPolicyRequest())).policy

    async def set_policy(
        self,
        *,
        cash_threshold_cents: int | None = None,
        minimum_age: int | None = None,
        retention_days: int | None = None,
        request_id: str = "",
    ) -> CagePolicy:
        """Changes the values that are given. One that is None stays as it is."""
        request = pb.SetPolicyRequest(
            request_id=or_new(request_id),
            cash_threshold_cents=cash_threshold_cents,
            minimum_age=minimum_age,
            retention_days=retention_days,
        )
        return (await self._call(self._stub.SetPolicy, request)).policy
