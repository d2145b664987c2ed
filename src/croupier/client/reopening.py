"""After a restore: entering the lost cash again, and opening the cage and the tables."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import reopening_pb2 as pb
from croupier.v1.reopening_pb2_grpc import ReopeningServiceStub


class Reopening:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = ReopeningServiceStub(connection.channel)

    async def status(self) -> pb.GetRestoreResponse:
        """Whether the floor is shut, with all the lost cash that is known."""
        whole = await self._call(self._stub.GetRestore, pb.GetRestoreRequest())
        while token := whole.next_page_token:
            page = await self._call(self._stub.GetRestore, pb.GetRestoreRequest(page_token=token))
            whole.items.extend(page.items)
            whole.next_page_token = page.next_page_token
        return whole

    async def enter_listed(
        self, receipt_number: int, *, request_id: str = ""
    ) -> pb.EnterLostCashResponse:
        request = pb.EnterLostCashRequest(
            request_id=or_new(request_id), receipt_number=receipt_number
        )
        return await self._call(self._stub.EnterLostCash, request)

    async def enter_paper(
        self,
        receipt_number: int,
        player_id: str,
        cents: int,
        time_ms: int = 0,
        *,
        cashier: str,
        approver_token: str = "",
        request_id: str = "",
    ) -> pb.EnterLostCashResponse:
        """`cents` is above zero for a deposit, and below for a payout.

        It takes an approver if the house must cover it, or if the old database survived.
        `cashier` is the username on the receipt, whose drawer has the cash. Give "" only for cash
        that was in no drawer.
        """
        paper = pb.EnterLostCashRequest.Paper(
            player_id=player_id, amount_cents=cents, time_ms=time_ms, cashier=cashier
        )
        request = pb.EnterLostCashRequest(
            request_id=or_new(request_id),
            receipt_number=receipt_number,
            paper=paper,
            approver_token=approver_token,
        )
        return await self._call(self._stub.EnterLostCash, request)

    async def reopen(
        self,
        *,
        abandon_lost_cash: bool = False,
        records_entered: bool = False,
        request_id: str = "",
    ) -> None:
        """It takes `records_entered` if the restore could not read all that was lost."""
        request = pb.ReopenFloorRequest(
            request_id=or_new(request_id),
            abandon_lost_cash=abandon_lost_cash,
            records_entered=records_entered,
        )
        await self._call(self._stub.ReopenFloor, request)
