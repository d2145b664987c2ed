"""Undoing a receipt that was made in error."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import reversals_pb2 as pb
from croupier.v1.reversals_pb2_grpc import ReversalServiceStub
from croupier.v1.wallet_pb2 import Movement


class Reversals:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = ReversalServiceStub(connection.channel)

    async def receipt(self, number: int) -> Movement:
        request = pb.GetReceiptRequest(receipt_number=number)
        return (await self._call(self._stub.GetReceipt, request)).receipt

    async def reverse(
        self,
        number: int,
        reason: str,
        approver_token: str,
        *,
        right_cents: int = 0,
        right_player_id: str = "",
        request_id: str = "",
    ) -> pb.ReverseResponse:
        """Undoes a receipt, and books `right_cents` in its place if cash did change hands.

        That is above zero for a deposit and below for a payout. It is the same player's, unless
        `right_player_id` names another.
        """
        request = pb.ReverseRequest(
            request_id=or_new(request_id),
            receipt_number=number,
            reason=reason,
            approver_token=approver_token,
        )
        if right_cents or right_player_id:
            request.replacement.player_id = right_player_id
            request.replacement.amount_cents = right_cents
        return await self._call(self._stub.Reverse, request)
