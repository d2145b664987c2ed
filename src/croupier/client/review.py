"""Money that waits for a supervisor: held wins and frozen tables."""

from collections.abc import Mapping

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import review_pb2 as pb
from croupier.v1.ledger_pb2 import FreezeLifted, HeldWin
from croupier.v1.review_pb2_grpc import ReviewServiceStub


class Review:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = ReviewServiceStub(connection.channel)

    async def held_wins(self) -> list[HeldWin]:
        return list((await self._call(self._stub.ListHeldWins, pb.ListHeldWinsRequest())).wins)

    async def approve_win(self, win: HeldWin, *, request_id: str = "") -> HeldWin:
        """Releases a held win to its player. `win` needs only what names it.

        That is its table, hand and sitting, and for a prize from a meter its jackpot.
        """
        request = _about(win, request_id)
        request.approve.SetInParent()
        return (await self._call(self._stub.DecideHeldWin, request)).win

    async def reject_win(
        self, win: HeldWin, reason: str, approver_token: str, *, request_id: str = ""
    ) -> HeldWin:
        request = _about(win, request_id)
        request.reject.reason, request.reject.approver_token = reason, approver_token
        return (await self._call(self._stub.DecideHeldWin, request)).win

    async def frozen_tables(self) -> list[pb.FrozenTable]:
        response = await self._call(self._stub.ListFrozenTables, pb.ListFrozenTablesRequest())
        return list(response.tables)

    async def release_table(
        self,
        table_id: str,
        reason: str,
        approver_token: str,
        corrected_cents: Mapping[int, int] | None = None,
        *,
        request_id: str = "",
    ) -> FreezeLifted:
        """`corrected_cents` gives, by sitting, what players who have left are really owed."""
        request = pb.ReleaseTableRequest(
            request_id=or_new(request_id),
            table_id=table_id,
            reason=reason,
            approver_token=approver_token,
            corrected_cents=corrected_cents,
        )
        return (await self._call(self._stub.ReleaseTable, request)).lifted


def _about(win: HeldWin, request_id: str) -> pb.DecideHeldWinRequest:
    return pb.DecideHeldWinRequest(
        request_id=or_new(request_id),
        table_id=win.table_id,
        hand=win.hand,
        sitting=win.sitting,
        jackpot_id=win.jackpot_id,
    )
