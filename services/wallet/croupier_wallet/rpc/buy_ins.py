"""BuyInService: the dealer asks for the answers that settlement has stored."""

from croupier.journal import TABLE_LOGS
from croupier.refusals import Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import buy_ins_pb2 as pb
from croupier.v1.journal_pb2 import Citation
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.settlement_merge import DECLINED, buy_in_key
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.validation import check_batch


class BuyInServicer:
    def __init__(self, command_loop: CommandLoop) -> None:
        self._command_loop = command_loop

    async def AnswerBuyIns(
        self, request: pb.AnswerBuyInsRequest, caller: Caller
    ) -> pb.AnswerBuyInsResponse:
        check_batch("requests", len(request.requests))
        if any(cited.log not in TABLE_LOGS for cited in request.requests):
            raise Refused(WalletReason.NO_SUCH_BUY_IN, "it cites no table log")
        keys = [buy_in_key(cited.log, cited.position) for cited in request.requests]

        def answer(ledger_writer: LedgerWriter) -> pb.AnswerBuyInsResponse:
            response = pb.AnswerBuyInsResponse()
            for key, cited in zip(keys, request.requests, strict=True):
                outcome = ledger_writer.batch.outcomes.get(key)
                if outcome is None or outcome.event.cause != cited:
                    raise Refused(WalletReason.NO_SUCH_BUY_IN, key)
                entry, event = outcome
                answered = Citation(log=entry.log, position=entry.position, hash=entry.hash)
                refusal = getattr(event, entry.kind).refusal if entry.kind in DECLINED else None
                response.answers.add(entry=answered, refusal=refusal)
            return response

        return await self._command_loop.submit(answer, requests=keys, catch_up=True)
