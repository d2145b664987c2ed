"""ReviewService: held wins and frozen tables."""

from functools import partial

from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1 import review_pb2 as pb
from croupier_wallet.books import review
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, run_command, with_approval


class ReviewServicer:
    def __init__(self, tokens: Tokens, command_loop: CommandLoop) -> None:
        self._tokens, self._command_loop = tokens, command_loop

    async def ListHeldWins(
        self, request: pb.ListHeldWinsRequest, caller: Caller
    ) -> pb.ListHeldWinsResponse:
        wins = await self._command_loop.submit(
            lambda ledger_writer: list(ledger_writer.books.floor.held_wins.values()), catch_up=True
        )
        return pb.ListHeldWinsResponse(wins=map(review.held_win, wins))

    async def DecideHeldWin(
        self, request: pb.DecideHeldWinRequest, caller: Caller
    ) -> pb.DecideHeldWinResponse:
        table_id = check_id("table_id", request.table_id)
        decision, reason = request.WhichOneof("decision"), request.reject.reason
        if decision is None:
            raise Refused(CallReason.BAD_FIELD, "the decision is to approve or to reject")
        decide_with = partial(review.decide_held_win, request)
        if decision == "reject":
            check_text("reason", reason)
            decide = with_approval(self._tokens, request.reject.approver_token, caller, decide_with)
        else:
            decide = partial(decide_with, "")
        fields = "DecideHeldWin", table_id, request.hand, request.sitting, decision, reason
        prize = (request.jackpot_id,) if request.jackpot_id else ()
        command = make_command(caller.subject, request.request_id, (*fields, *prize), decide)
        needs = partial(review.players_at_stake, table_id)
        entry, event = await run_command(self._command_loop, command, needs, catch_up=True)
        return pb.DecideHeldWinResponse(win=getattr(event, entry.kind))

    async def ListFrozenTables(
        self, request: pb.ListFrozenTablesRequest, caller: Caller
    ) -> pb.ListFrozenTablesResponse:
        def read(ledger_writer: LedgerWriter) -> pb.ListFrozenTablesResponse:
            tables = [
                review.frozen_table(ledger_writer.books, each)
                for each in ledger_writer.books.floor.frozen
            ]
            return pb.ListFrozenTablesResponse(tables=tables)

        return await self._command_loop.submit(read, catch_up=True)

    async def ReleaseTable(
        self, request: pb.ReleaseTableRequest, caller: Caller
    ) -> pb.ReleaseTableResponse:
        table_id = check_id("table_id", request.table_id)
        reason = check_text("reason", request.reason)
        release = partial(review.release_table, request)
        command = make_command(
            caller.subject,
            request.request_id,
            ("ReleaseTable", table_id, reason, *sorted(request.corrected_cents.items())),
            with_approval(self._tokens, request.approver_token, caller, release),
        )
        needs = partial(review.players_at_stake, table_id)
        outcome = await run_command(self._command_loop, command, needs, catch_up=True)
        return pb.ReleaseTableResponse(lifted=outcome.event.freeze_lifted)
