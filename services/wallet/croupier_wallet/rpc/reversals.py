"""ReversalService: finding a receipt, and undoing it."""

from functools import partial

from croupier.journal import LEDGER_LOG
from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import reversals_pb2 as pb
from croupier_wallet.books import reversals, views
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.engine.cage_history import CageHistory
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, player_keys, run_command, with_approval


class ReversalServicer:
    def __init__(self, host: Host, command_loop: CommandLoop) -> None:
        self._tokens, self._journal, self._command_loop = host.tokens, host.journal, command_loop
        self._history = CageHistory(host.journal)

    async def GetReceipt(
        self, request: pb.GetReceiptRequest, caller: Caller
    ) -> pb.GetReceiptResponse:
        if (record := await self._history.receipt(request.receipt_number)) is None:
            raise Refused(WalletReason.NO_SUCH_RECEIPT, str(request.receipt_number))
        receipt = views.movement(record)
        await self._command_loop.submit(
            lambda writer: views.mark_reversals(writer.books, receipt.player_id, [receipt]),
            player_keys(receipt.player_id),
        )
        return pb.GetReceiptResponse(receipt=receipt)

    async def Reverse(self, request: pb.ReverseRequest, caller: Caller) -> pb.ReverseResponse:
        reason, right, replacement = check_text("reason", request.reason), request.replacement, None
        if request.HasField("replacement"):
            player_id = right.player_id and check_id("player_id", right.player_id)
            replacement = player_id, right.amount_cents
        wrong = await self._history.wrong_receipt(request.receipt_number, right.player_id)
        decide = partial(reversals.reverse, request, wrong)
        command = make_command(
            caller.subject,
            request.request_id,
            ("Reverse", request.receipt_number, reason, replacement),
            with_approval(self._tokens, request.approver_token, caller, decide),
        )
        needs = reversals.records_for(request, wrong)
        first = await run_command(self._command_loop, command, needs, catch_up=True)
        return await self._answer(first, is_replaced=replacement is not None)

    async def _answer(self, first: LedgerRecord, *, is_replaced: bool) -> pb.ReverseResponse:
        """Reads the command's entries, of which there are up to four, for a retry as well."""
        answer = pb.ReverseResponse()
        later = await self._journal.read(LEDGER_LOG, first.entry.position, 3)
        for record in map(LedgerRecord.of, (first.entry, *later)):
            entry, event = record
            if entry.kind == "shortfall_repaid":
                answer.repayments.append(views.movement(record))
            elif answer.HasField("receipt") and answer.HasField("replacement") == is_replaced:
                break
            elif entry.kind == "shortfall_covered":
                answer.shortfall_cents = event.shortfall_covered.amount_cents
            elif entry.kind == "receipt_reversed":
                answer.receipt.CopyFrom(views.movement(record))
                answer.corrected_drawer = event.drawer if event.corrects_drawer else 0
            else:
                answer.replacement.CopyFrom(views.movement(record))
        return answer
