"""The gRPC PitService: supervisors' orders to tables and to the floor."""

import asyncio
from collections.abc import Callable
from functools import partial

from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.table import pit, play, rulings, seating
from croupier.games.table.settings import check_settings, check_table_id
from croupier.games.table.view import public_view
from croupier.jackpots.tables import check_can_join, with_jackpot
from croupier.journal import table_log
from croupier.refusals import Refused
from croupier.runtime.limits import check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller, Tokens
from croupier.stakes import check_move
from croupier.tournament_ids import tournament_of
from croupier.v1 import pit_pb2 as pb
from croupier.v1.dealer_pb2 import Receipt
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableSettings,
)
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.rpc.floor_orders import order_floor
from croupier_dealer.rpc.player_requests import receipt, staff_act
from croupier_dealer.tables.live_table import LiveTable

_TableRequest = (
    pb.SetTableStatusRequest
    | pb.ChangeSettingsRequest
    | pb.RemovePlayerRequest
    | pb.MovePlayerRequest
    | pb.VoidHandRequest
)
_Decide = Callable[[LiveTable], list[Fact]]
_STANDING_STILL = (TABLE_STATUS_PAUSED, TABLE_STATUS_CLOSED)


class PitServicer:
    def __init__(self, dealer: LogOwner, tokens: Tokens) -> None:
        self._dealer, self._tokens = dealer, tokens

    async def OpenTable(self, request: pb.OpenTableRequest, caller: Caller) -> pb.OpenTableResponse:
        check_table_id(request.table_id)
        await _check(request.settings)
        settings = await self._joining(request.settings)
        writer = self._dealer.writer
        await writer.registry.fetch(request.table_id)
        opening = Request(
            request_key(caller.subject, request.request_id),
            request,
            lambda: writer.registry.table_to_open(request.table_id, settings()),
            lambda live: [pit.open_table(live.table)],
            TablePrivate(staff_id=caller.subject),
        )
        return pb.OpenTableResponse(receipt=receipt(await writer.requests.once(opening)))

    async def SetTableStatus(
        self, request: pb.SetTableStatusRequest, caller: Caller
    ) -> pb.SetTableStatusResponse:
        pit.check_order(request.status)
        registry = self._dealer.writer.registry
        done = await self._ending_quarantine(
            request,
            caller,
            lambda live: [registry.status_change(live, request.status)],
            pause_first=request.status in (TABLE_STATUS_OPEN, TABLE_STATUS_CLOSING),
        )
        return pb.SetTableStatusResponse(receipt=done)

    async def SetFloorStatus(
        self, request: pb.SetFloorStatusRequest, caller: Caller
    ) -> pb.SetFloorStatusResponse:
        pit.check_order(request.status)
        writer = self._dealer.writer
        key, private = (
            request_key(caller.subject, request.request_id),
            staff_act(caller, request.reason),
        )
        other_dealers = writer.registry.other_dealers()
        changed = await order_floor(writer, key, request, private)
        return pb.SetFloorStatusResponse(table_ids=changed, other_dealers=other_dealers)

    async def ChangeSettings(
        self, request: pb.ChangeSettingsRequest, caller: Caller
    ) -> pb.ChangeSettingsResponse:
        await _check(request.settings)
        settings = await self._joining(request.settings)
        done = await self._once(
            request, caller, lambda live: [pit.change_settings(live.table, settings())]
        )
        return pb.ChangeSettingsResponse(receipt=done)

    async def RemovePlayer(
        self, request: pb.RemovePlayerRequest, caller: Caller
    ) -> pb.RemovePlayerResponse:
        check_text("reason", request.reason)
        done = await self._once(
            request, caller, lambda live: [seating.leave(live.table, request.sitting)]
        )
        return pb.RemovePlayerResponse(receipt=done)

    async def MovePlayer(
        self, request: pb.MovePlayerRequest, caller: Caller
    ) -> pb.MovePlayerResponse:
        check_table_id(request.to_table_id)
        registry = self._dealer.writer.registry
        await registry.fetch(request.to_table_id)

        def decide(live: LiveTable) -> list[Fact]:
            # Another dealer's table is checked by the wallet, once the player is cashed out.
            if table_log(request.to_table_id) in registry.chains:
                to_table = registry.table(request.to_table_id).table
                check_move(live.table.settings, public_view(to_table))
            return [seating.move(live.table, request.sitting, request.to_table_id)]

        return pb.MovePlayerResponse(receipt=await self._once(request, caller, decide))

    async def VoidHand(self, request: pb.VoidHandRequest, caller: Caller) -> pb.VoidHandResponse:
        check_text("reason", request.reason)
        # Leave the approver's token out of the request's digest, so that a retry with a fresher
        # token is the same request.
        approver_token = request.approver_token
        request.ClearField("approver_token")

        def decide(live: LiveTable) -> list[Fact]:
            approver = self._tokens.approver(approver_token, caller)
            void = play.void_hand(
                live.table, request.hand, live.deck, rulings.void_cause(live.table)
            )
            void = Fact(void.event, TablePrivate(approver_id=approver.subject))
            # A closing table deals no more hands, so a pause would only keep its players waiting.
            # A tournament is paused as a whole or not at all.
            table = live.table
            if (
                table.orders.own_pause
                or table.status == TABLE_STATUS_CLOSING
                or table.settings.tournament_id
            ):
                return [void]
            return [pit.set_status(live.table, TABLE_STATUS_PAUSED), void]

        done = await self._ending_quarantine(request, caller, decide, pause_first=True)
        return pb.VoidHandResponse(receipt=done)

    async def _ending_quarantine(
        self, request: _TableRequest, caller: Caller, decide: _Decide, *, pause_first: bool
    ) -> Receipt:
        """Carries out an order. If it is accepted, it also ends the table's quarantine."""
        writer = self._dealer.writer
        await writer.registry.fetch(request.table_id)
        # A tournament's table is loaded again with its tournament.
        is_cash = not tournament_of(request.table_id)
        copy = await writer.registry.reload(request.table_id) if is_cash else None
        if copy is None:
            return await self._once(request, caller, decide)

        def find() -> LiveTable:
            return (
                copy.live
                if writer.registry.can_reinstate(copy)
                else writer.registry.table(request.table_id)
            )

        def reinstate_and_decide(live: LiveTable) -> list[Fact]:
            if live is copy.live:
                try:
                    decide(live)
                except Refused as refused:
                    # A table that was open can be resumed once it has been paused.
                    if not (pause_first and refused.reason == TableReason.STATUS_UNCHANGED):
                        raise
                writer.registry.reinstate(copy)
                if pause_first and live.table.status not in _STANDING_STILL:
                    pause = pit.set_status(live.table, TABLE_STATUS_PAUSED).event
                    live.record([Fact(pause, staff_act(caller, request.reason))])
            return decide(live)

        return await self._once(request, caller, reinstate_and_decide, find)

    async def _joining(self, settings: TableSettings) -> Callable[[], TableSettings]:
        """Gives what adds the jackpot's terms to a table's settings, or refuses.

        It is called as the order is decided, so that a retry gets its first answer.
        """
        control = self._dealer.writer.deps.control
        if settings.jackpot_id:
            # The jackpot may have been opened a moment ago.
            await control.catch_up()

        def joined() -> TableSettings:
            check_can_join(settings, control.jackpots)
            return with_jackpot(settings, control.jackpots)

        return joined

    async def _once(
        self,
        request: _TableRequest,
        caller: Caller,
        decide: _Decide,
        find: Callable[[], LiveTable] | None = None,
    ) -> Receipt:
        writer = self._dealer.writer
        private = staff_act(caller, request.reason)
        await writer.registry.fetch(request.table_id)
        find = find or partial(writer.registry.table, request.table_id)
        order = Request(
            request_key(caller.subject, request.request_id), request, find, decide, private
        )
        return receipt(await writer.requests.once(order))


async def _check(settings: TableSettings) -> None:
    settings.DiscardUnknownFields()
    # Check in a thread, since working out a new pay table's odds would hold up every table.
    await asyncio.to_thread(check_settings, settings)
