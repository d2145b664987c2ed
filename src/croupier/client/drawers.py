"""Cashiers' drawers and the vault. A `drawer` of 0 means the caller's open drawer."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import drawers_pb2 as pb
from croupier.v1.drawers_pb2_grpc import DrawerServiceStub


class Drawers:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = DrawerServiceStub(connection.channel)

    async def open(self, float_cents: int = 0, *, request_id: str = "") -> pb.Drawer:
        request = pb.OpenDrawerRequest(request_id=or_new(request_id), float_cents=float_cents)
        return (await self._call(self._stub.OpenDrawer, request)).drawer

    async def fill(
        self, cents: int, approver_token: str, *, drawer: int = 0, request_id: str = ""
    ) -> pb.CashLine:
        request = pb.FillDrawerRequest(
            request_id=or_new(request_id),
            drawer=drawer,
            amount_cents=cents,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.FillDrawer, request)).line

    async def drop(
        self, cents: int, approver_token: str, *, drawer: int = 0, request_id: str = ""
    ) -> pb.CashLine:
        request = pb.DropCashRequest(
            request_id=or_new(request_id),
            drawer=drawer,
            amount_cents=cents,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.DropCash, request)).line

    async def close(
        self,
        counted_cents: int,
        reason: str,
        approver_token: str,
        *,
        hand_to: str = "",
        drawer: int = 0,
        request_id: str = "",
    ) -> pb.Drawer:
        """With `hand_to`, a username, the counted cash opens that cashier's drawer.

        A count that differs and has no reason is refused with `COUNT_DIFFERS`.
        """
        request = pb.CloseDrawerRequest(
            request_id=or_new(request_id),
            drawer=drawer,
            counted_cents=counted_cents,
            reason=reason,
            approver_token=approver_token,
            hand_to=hand_to,
        )
        return (await self._call(self._stub.CloseDrawer, request)).drawer

    async def correct_count(
        self,
        drawer: int,
        counted_cents: int,
        reason: str,
        approver_token: str,
        *,
        request_id: str = "",
    ) -> pb.CashLine:
        request = pb.CorrectCountRequest(
            request_id=or_new(request_id),
            drawer=drawer,
            counted_cents=counted_cents,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.CorrectCount, request)).line

    async def drawer(
        self, number: int = 0, *, size: int = 0, token: str = ""
    ) -> pb.GetDrawerResponse:
        """A drawer, with a page of its transactions."""
        request = pb.GetDrawerRequest(drawer=number, page_size=size, page_token=token)
        return await self._call(self._stub.GetDrawer, request)

    async def drawers(self, *, size: int = 0, token: str = "") -> pb.ListDrawersResponse:
        request = pb.ListDrawersRequest(page_size=size, page_token=token)
        return await self._call(self._stub.ListDrawers, request)

    async def transfer_with_bank(
        self, cents: int, reason: str, approver_token: str, *, request_id: str = ""
    ) -> pb.CashLine:
        """`cents` is above zero from the bank to the vault, and below zero to the bank."""
        request = pb.TransferWithBankRequest(
            request_id=or_new(request_id),
            amount_cents=cents,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.TransferWithBank, request)).line

    async def count_vault(
        self, counted_cents: int, reason: str, approver_token: str, *, request_id: str = ""
    ) -> pb.CashLine:
        request = pb.CountVaultRequest(
            request_id=or_new(request_id),
            counted_cents=counted_cents,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.CountVault, request)).line

    async def vault(self, *, size: int = 0, token: str = "") -> pb.GetVaultResponse:
        request = pb.GetVaultRequest(page_size=size, page_token=token)
        return await self._call(self._stub.GetVault, request)
