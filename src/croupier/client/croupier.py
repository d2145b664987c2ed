"""Dealing physical cards. A call sent again with its `request_id` acts once."""

from croupier.client.dealers import Dealers
from croupier.client.request_ids import or_new
from croupier.v1 import croupier_pb2 as pb
from croupier.v1.dealer_pb2 import Receipt


class Croupier:
    """The calls of one table's croupier or shoe, and a supervisor's correction.

    `step` is that of the table's `view.deal`. It names the wait that a call answers.
    """

    def __init__(self, dealers: Dealers, table_id: str) -> None:
        self._dealers, self.table_id = dealers, table_id

    async def take_table(self, *, request_id: str = "") -> Receipt:
        """Signs the bearer in as the table's croupier, in place of any other."""
        request = pb.TakeTableRequest(request_id=request_id, table_id=self.table_id)
        return await self._dealers.command(lambda channel: channel.croupier.TakeTable, request)

    async def leave_table(self, *, request_id: str = "") -> Receipt:
        request = pb.LeaveTableRequest(request_id=request_id, table_id=self.table_id)
        return await self._dealers.command(lambda channel: channel.croupier.LeaveTable, request)

    async def deal(self) -> pb.GetDealResponse:
        """What is due, who deals, any result to confirm, and why the last card was refused."""
        request = pb.GetDealRequest(table_id=self.table_id)
        return await self._dealers.call(
            lambda channel: channel.croupier.GetDeal, request, self.table_id
        )

    async def report_card(
        self, card: str, step: int = 0, *, request_id: str = ""
    ) -> pb.ReportCardResponse:
        """Reports a card such as "As". With no `step`, it is whichever card is due."""
        request = pb.ReportCardRequest(
            request_id=or_new(request_id), table_id=self.table_id, card=card, step=step
        )
        return await self._dealers.call(
            lambda channel: channel.croupier.ReportCard, request, self.table_id
        )

    async def confirm_deal(self, step: int, *, request_id: str = "") -> Receipt:
        """At a keyed table: the face-down cards are out."""
        request = pb.ConfirmDealRequest(request_id=request_id, table_id=self.table_id, step=step)
        return await self._dealers.command(lambda channel: channel.croupier.ConfirmDeal, request)

    async def confirm_result(self, step: int, *, request_id: str = "") -> Receipt:
        """At a keyed table: settles the hand as `deal` shows it."""
        request = pb.ConfirmResultRequest(request_id=request_id, table_id=self.table_id, step=step)
        return await self._dealers.command(lambda channel: channel.croupier.ConfirmResult, request)

    async def declare_misdeal(self, hand: int, reason: str, *, request_id: str = "") -> Receipt:
        request = pb.DeclareMisdealRequest(
            request_id=request_id, table_id=self.table_id, hand=hand, reason=reason
        )
        return await self._dealers.command(lambda channel: channel.croupier.DeclareMisdeal, request)

    async def declare_exposed_card(self, hand: int, place: int, *, request_id: str = "") -> bool:
        """A Hold'em hole card was seen. Gives whether that made a misdeal."""
        request = pb.DeclareExposedCardRequest(
            request_id=or_new(request_id), table_id=self.table_id, hand=hand, place=place
        )
        response = await self._dealers.call(
            lambda channel: channel.croupier.DeclareExposedCard, request, self.table_id
        )
        return response.misdeal

    async def declare_early_board(self, hand: int, *, request_id: str = "") -> bool:
        """Common cards came before the betting had ended. Gives whether that made a misdeal."""
        request = pb.DeclareEarlyBoardRequest(
            request_id=or_new(request_id), table_id=self.table_id, hand=hand
        )
        response = await self._dealers.call(
            lambda channel: channel.croupier.DeclareEarlyBoard, request, self.table_id
        )
        return response.misdeal

    async def correct_card(
        self, hand: int, place: int, card: str, reason: str, *, request_id: str = ""
    ) -> Receipt:
        """As a supervisor. With no `card`, the shoe's next report is the correction."""
        request = pb.CorrectCardRequest(
            request_id=request_id,
            table_id=self.table_id,
            hand=hand,
            place=place,
            card=card,
            reason=reason,
        )
        return await self._dealers.command(lambda channel: channel.croupier.CorrectCard, request)
