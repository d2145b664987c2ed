"""WaitingListService: joining, leaving and reading the lists."""

from functools import partial

from croupier.games.reasons import TableReason
from croupier.journal import Journal
from croupier.refusals import Refused
from croupier.runtime.limits import check_id
from croupier.runtime.nicknames import may_identify, nicknames_of
from croupier.runtime.security.identity import Caller
from croupier.v1 import waiting_list_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_wallet.books import waiting_lists
from croupier_wallet.books.state import table_keys
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, player_keys, run_command


class WaitingListServicer:
    def __init__(self, journal: Journal, command_loop: CommandLoop) -> None:
        self._journal, self._command_loop = journal, command_loop

    async def JoinList(self, request: pb.JoinListRequest, caller: Caller) -> pb.JoinListResponse:
        table_id = check_id("table_id", request.table_id)
        if caller.fixed_table:
            where = {"table_id": caller.fixed_table, "seat": str(caller.fixed_seat)}
            raise Refused(TableReason.SEAT_IS_FIXED, caller.fixed_table, **where)
        join = partial(waiting_lists.join, caller.subject, table_id)
        command = make_command(caller.subject, request.request_id, ("JoinList", table_id), join)
        needs = [*player_keys(caller.subject), *table_keys(table_id)]
        joined = (
            await run_command(self._command_loop, command, needs, catch_up=True)
        ).event.list_joined
        return pb.JoinListResponse(list_id=joined.list_id, ticket=joined.ticket)

    async def LeaveList(self, request: pb.LeaveListRequest, caller: Caller) -> pb.LeaveListResponse:
        player_id = caller.subject if caller.role == ROLE_PLAYER else ""
        leave = partial(waiting_lists.leave, request.ticket, player_id)
        fields = ("LeaveList", request.ticket)
        await run_command(
            self._command_loop, make_command(caller.subject, request.request_id, fields, leave)
        )
        return pb.LeaveListResponse()

    async def ListWaiting(
        self, request: pb.ListWaitingRequest, caller: Caller
    ) -> pb.ListWaitingResponse:
        lists = await self._command_loop.submit(
            lambda ledger_writer: waiting_lists.view(ledger_writer.books.floor)
        )
        waiters = [waiter for line in lists for waiter in line.waiters]
        nicknames = await nicknames_of(self._journal, [waiter.player_id for waiter in waiters])
        for waiter in waiters:
            waiter.nickname = nicknames.get(waiter.player_id, "")
            if not may_identify(caller, waiter.player_id):
                waiter.player_id = ""
        return pb.ListWaitingResponse(lists=lists)
