"""ReopeningService: lost cash, and opening the floor after a restore."""

from functools import partial

from croupier.journal import LEDGER_LOG, Journal
from croupier.runtime.limits import check_id
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1 import reopening_pb2 as pb
from croupier_wallet.books import reopening, views
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, run_command, with_approval
from croupier_wallet.rpc.validation import MAX_BATCH, check_page_token


class ReopeningServicer:
    def __init__(self, journal: Journal, tokens: Tokens, command_loop: CommandLoop) -> None:
        self._journal, self._tokens, self._command_loop = journal, tokens, command_loop

    async def GetRestore(
        self, request: pb.GetRestoreRequest, caller: Caller
    ) -> pb.GetRestoreResponse:
        first = int(check_page_token(request.page_token, "this list") or 0)
        return await self._command_loop.submit(
            lambda ledger_writer: reopening.status(ledger_writer.books, first, MAX_BATCH)
        )

    async def EnterLostCash(
        self, request: pb.EnterLostCashRequest, caller: Caller
    ) -> pb.EnterLostCashResponse:
        paper, details = request.paper, None
        if request.HasField("paper"):
            details = (
                check_id("player_id", paper.player_id),
                paper.amount_cents,
                paper.time_ms,
                paper.cashier,
            )
        enter, token = partial(reopening.enter, request, caller.subject), request.approver_token
        command = make_command(
            caller.subject,
            request.request_id,
            ("EnterLostCash", request.receipt_number, details),
            with_approval(self._tokens, token, caller, enter) if token else partial(enter, ""),
        )
        needs = partial(reopening.players_named, request)
        outcome = await run_command(self._command_loop, command, needs, catch_up=True)
        entries = await self._journal.read(LEDGER_LOG, outcome.entry.position, 1)
        after = list(map(LedgerRecord.of, entries))
        shortfall_cents = outcome.event.shortfall_covered.amount_cents
        return pb.EnterLostCashResponse(
            receipt=views.movement(after[0] if shortfall_cents else outcome),
            shortfall_cents=shortfall_cents,
            repaid_cents=sum(event.shortfall_repaid.amount_cents for _, event in after),
        )

    async def ReopenFloor(
        self, request: pb.ReopenFloorRequest, caller: Caller
    ) -> pb.ReopenFloorResponse:
        command = make_command(
            caller.subject,
            request.request_id,
            ("ReopenFloor", request.abandon_lost_cash, request.records_entered),
            partial(reopening.reopen, request),
        )
        await run_command(self._command_loop, command)
        return pb.ReopenFloorResponse()
