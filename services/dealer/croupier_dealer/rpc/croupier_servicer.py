"""The gRPC CroupierService: croupiers, shoes and the rulings on real cards."""

import asyncio
from collections.abc import Callable
from functools import partial

from croupier.games.events import KINDS, Fact
from croupier.games.physical.reasons import PhysicalReason
from croupier.games.table import dealing, rulings
from croupier.games.table.state import Table
from croupier.games.table.view import public_view
from croupier.journal import TABLE_LOGS, Entry
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1 import croupier_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_SHOE
from croupier.v1.events_pb2 import TablePrivate
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.rpc.player_requests import receipt, staff_act
from croupier_dealer.storage.croupiers import tables_taken_by
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.refused_cards import RefusedCards

_Command = (
    pb.TakeTableRequest
    | pb.LeaveTableRequest
    | pb.ReportCardRequest
    | pb.ConfirmDealRequest
    | pb.ConfirmResultRequest
    | pb.DeclareMisdealRequest
    | pb.DeclareExposedCardRequest
    | pb.DeclareEarlyBoardRequest
    | pb.CorrectCardRequest
)


class CroupierServicer:
    def __init__(self, dealer: LogOwner, tokens: Tokens) -> None:
        self._dealer, self._tokens = dealer, tokens
        self._refused_cards = RefusedCards()
        # Taking a table holds two of the journal's few connections, so croupiers do it in turn.
        self._taking = asyncio.Lock()

    async def TakeTable(self, request: pb.TakeTableRequest, caller: Caller) -> pb.TakeTableResponse:
        writer = self._dealer.writer
        registry, control = writer.registry, writer.deps.control
        other_logs = [log for log in TABLE_LOGS if log not in registry.chains]
        if control.shut:
            await control.catch_up()

        def decide(live: LiveTable) -> Fact:
            if control.shut:
                raise Refused(CallReason.FLOOR_SHUT)
            position = max(control.position, caller.control_position)
            fact = dealing.take_table(live.table, caller.subject, position)
            here = [
                table_id
                for table_id, other in registry.tables.items()
                if other.table.croupier_id == caller.subject
            ]
            if taken := here + elsewhere:
                raise Refused(PhysicalReason.AT_ANOTHER_TABLE, taken[0], table_id=taken[0])
            return fact

        journal = writer.deps.journal
        async with self._taking, tables_taken_by(journal, caller.subject, other_logs) as elsewhere:
            entry = await self._once(request, caller, decide)
        return pb.TakeTableResponse(receipt=receipt(entry))

    async def LeaveTable(
        self, request: pb.LeaveTableRequest, caller: Caller
    ) -> pb.LeaveTableResponse:
        if caller.role == ROLE_CROUPIER:
            entry = await self._as_croupier(request, caller, dealing.leave_table)
        else:
            entry = await self._once(
                request, caller, lambda live: dealing.leave_table(live.table), staff_act(caller, "")
            )
        return pb.LeaveTableResponse(receipt=receipt(entry))

    async def GetDeal(self, request: pb.GetDealRequest, caller: Caller) -> pb.GetDealResponse:
        _check_own_shoe(caller, request.table_id)
        writer = self._dealer.writer
        async with writer.commits.holding_refusals():
            live = await writer.registry.find(request.table_id)
            dealing.check_physical(live.table)
        refusals = self._refused_cards.at(live)
        response = pb.GetDealResponse(
            croupier_id=live.table.croupier_id,
            result=dealing.result_to_confirm(live.table, live.deck),
            refused_card=refusals.latest,
            refused_cards=refusals.total,
        )
        principals = Principals(self._tokens, self._dealer.deps.control.revocations, caller)
        response.update.ParseFromString(
            live.subscribers.snapshot(live.deck, principals, live.now_ms())
        )
        await writer.commits.committed()
        return response

    async def ReportCard(
        self, request: pb.ReportCardRequest, caller: Caller
    ) -> pb.ReportCardResponse:
        _check_own_shoe(caller, request.table_id)
        is_shoe = caller.role == ROLE_SHOE

        def decide(live: LiveTable) -> Fact:
            if is_shoe:
                dealing.check_shoe(live.table)
            else:
                dealing.check_croupier(live.table, caller.subject)
            try:
                card = dealing.read_card(request.card)
                return dealing.report_card(live.table, live.deck, card, request.step)
            except Refused as refused:
                self._refused_cards.note(live, refused)
                raise

        asker = TablePrivate(terminal_id=caller.subject if is_shoe else "")
        entry = await self._once(request, caller, decide, asker)
        writer = self._dealer.writer
        deal = public_view((await writer.registry.find(request.table_id)).table).deal
        await writer.commits.committed()
        return pb.ReportCardResponse(receipt=receipt(entry), deal=deal)

    async def ConfirmDeal(
        self, request: pb.ConfirmDealRequest, caller: Caller
    ) -> pb.ConfirmDealResponse:
        decide = partial(dealing.confirm_deal, step=request.step)
        entry = await self._as_croupier(request, caller, decide)
        return pb.ConfirmDealResponse(receipt=receipt(entry))

    async def ConfirmResult(
        self, request: pb.ConfirmResultRequest, caller: Caller
    ) -> pb.ConfirmResultResponse:
        decide = partial(dealing.confirm_result, step=request.step)
        entry = await self._as_croupier(request, caller, decide)
        return pb.ConfirmResultResponse(receipt=receipt(entry))

    async def DeclareMisdeal(
        self, request: pb.DeclareMisdealRequest, caller: Caller
    ) -> pb.DeclareMisdealResponse:
        why = TablePrivate(reason=check_text("reason", request.reason))
        decide = partial(rulings.declare_misdeal, hand_number=request.hand)
        entry = await self._as_croupier(request, caller, decide, why)
        return pb.DeclareMisdealResponse(receipt=receipt(entry))

    async def DeclareExposedCard(
        self, request: pb.DeclareExposedCardRequest, caller: Caller
    ) -> pb.DeclareExposedCardResponse:
        decide = partial(rulings.declare_exposed, hand_number=request.hand, place=request.place)
        why = TablePrivate(reason="exposed card")
        entry = await self._as_croupier(request, caller, decide, why)
        return pb.DeclareExposedCardResponse(receipt=receipt(entry), misdeal=_is_void(entry))

    async def DeclareEarlyBoard(
        self, request: pb.DeclareEarlyBoardRequest, caller: Caller
    ) -> pb.DeclareEarlyBoardResponse:
        decide = partial(rulings.declare_early_board, hand_number=request.hand)
        entry = await self._as_croupier(request, caller, decide, TablePrivate(reason="early board"))
        return pb.DeclareEarlyBoardResponse(receipt=receipt(entry), misdeal=_is_void(entry))

    async def CorrectCard(
        self, request: pb.CorrectCardRequest, caller: Caller
    ) -> pb.CorrectCardResponse:
        order = staff_act(caller, check_text("reason", request.reason))
        hand, place = request.hand, request.place

        def decide(live: LiveTable) -> Fact:
            if not request.card:
                return rulings.order_rescan(live.table, hand, place, order)
            card = dealing.read_card(request.card)
            return rulings.correct_card(live.table, live.deck, hand, place, card, order)

        return pb.CorrectCardResponse(receipt=receipt(await self._once(request, caller, decide)))

    async def _as_croupier(
        self,
        request: _Command,
        caller: Caller,
        decide: Callable[[Table], Fact],
        private: TablePrivate | None = None,
    ) -> Entry:
        # Checked as the command is decided, so that a relieved croupier's retry gets its answer.
        def checked(live: LiveTable) -> Fact:
            dealing.check_croupier(live.table, caller.subject)
            return decide(live.table)

        return await self._once(request, caller, checked, private)

    async def _once(
        self,
        request: _Command,
        caller: Caller,
        decide: Callable[[LiveTable], Fact],
        private: TablePrivate | None = None,
    ) -> Entry:
        writer = self._dealer.writer
        async with writer.commits.holding_refusals():
            await writer.registry.find(request.table_id)
        return await writer.requests.once(
            Request(
                request_key(caller.subject, request.request_id),
                request,
                partial(writer.registry.table, request.table_id),
                lambda live: [decide(live)],
                private or TablePrivate(),
                holds_card=isinstance(request, pb.ReportCardRequest | pb.CorrectCardRequest),
            )
        )


def _check_own_shoe(caller: Caller, table_id: str) -> None:
    if caller.role == ROLE_SHOE and caller.fixed_table != table_id:
        raise Refused(PhysicalReason.NOT_YOUR_TABLE, "this is another table's shoe")


def _is_void(entry: Entry) -> bool:
    return entry.kind == KINDS["hand_voided"]
