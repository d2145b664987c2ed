"""JackpotService: the meters, and the pit's orders about pools."""

import asyncio
from collections.abc import Callable
from functools import partial

from croupier.jackpots import orders
from croupier.jackpots.pools import Pools, meters_of, staff_view
from croupier.jackpots.settings import check_jackpot, check_jackpot_id
from croupier.runtime.limits import check_text
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1 import jackpot_service_pb2 as pb
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.ledger_writer import Decision, LedgerWriter
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, run_command, with_approval

_Order = Callable[[Pools], LedgerEvent]


class JackpotServicer:
    def __init__(self, tokens: Tokens, command_loop: CommandLoop) -> None:
        self._tokens, self._command_loop = tokens, command_loop

    async def ListMeters(
        self, request: pb.ListMetersRequest, caller: Caller
    ) -> pb.ListMetersResponse:
        meters = await self._command_loop.submit(lambda it: meters_of(it.books.floor.jackpots))
        return pb.ListMetersResponse(meters=meters)

    async def ListJackpots(
        self, request: pb.ListJackpotsRequest, caller: Caller
    ) -> pb.ListJackpotsResponse:
        def read(ledger_writer: LedgerWriter) -> list[pb.Jackpot]:
            return [
                staff_view(jackpot_id, pool)
                for jackpot_id, pool in sorted(ledger_writer.books.floor.jackpots.items())
                if request.include_retired or not pool.successor_id
            ]

        return pb.ListJackpotsResponse(
            jackpots=await self._command_loop.submit(read, catch_up=True)
        )

    async def OpenJackpot(
        self, request: pb.OpenJackpotRequest, caller: Caller
    ) -> pb.OpenJackpotResponse:
        jackpot_id, meter_cents = request.jackpot_id, request.meter_cents
        check_jackpot_id(jackpot_id)
        settings = await _checked(request.settings)
        fields = "OpenJackpot", jackpot_id, settings.SerializeToString(), meter_cents
        decide = _alone(lambda pools: orders.open_jackpot(pools, jackpot_id, settings, meter_cents))
        event = await self._run(caller, request.request_id, fields, decide)
        return pb.OpenJackpotResponse(movement=event.jackpots[0])

    async def ChangeJackpot(
        self, request: pb.ChangeJackpotRequest, caller: Caller
    ) -> pb.ChangeJackpotResponse:
        jackpot_id, settings = request.jackpot_id, await _checked(request.settings)
        fields = "ChangeJackpot", jackpot_id, settings.SerializeToString()
        decide = _alone(lambda pools: orders.change_jackpot(pools, jackpot_id, settings))
        event = await self._run(caller, request.request_id, fields, decide)
        waits = event.jackpot_changed.waits
        return pb.ChangeJackpotResponse(waits=waits, movement=event.jackpots[0])

    async def CorrectJackpot(
        self, request: pb.CorrectJackpotRequest, caller: Caller
    ) -> pb.CorrectJackpotResponse:
        asked = request.jackpot_id, request.seed_cents, request.take_back_cents
        decide = self._approved(request, caller, lambda it: orders.correct_jackpot(it, *asked))
        fields = "CorrectJackpot", *asked, request.reason
        event = await self._run(caller, request.request_id, fields, decide)
        return pb.CorrectJackpotResponse(movement=event.jackpots[0])

    async def RetireJackpot(
        self, request: pb.RetireJackpotRequest, caller: Caller
    ) -> pb.RetireJackpotResponse:
        asked = request.jackpot_id, request.successor_id
        decide = self._approved(request, caller, lambda it: orders.retire_jackpot(it, *asked))
        fields = "RetireJackpot", *asked, request.reason
        event = await self._run(caller, request.request_id, fields, decide)
        return pb.RetireJackpotResponse(movement=event.jackpots[1])

    def _approved(
        self,
        request: pb.CorrectJackpotRequest | pb.RetireJackpotRequest,
        caller: Caller,
        order: _Order,
    ) -> Decision:
        decide = partial(_with_second_person, order, check_text("reason", request.reason))
        return with_approval(self._tokens, request.approver_token, caller, decide)

    async def _run(
        self, caller: Caller, request_id: str, fields: tuple[object, ...], decide: Decision
    ) -> LedgerEvent:
        """Settles every finished hand first, so that an order never reaches back to one."""
        command = make_command(caller.subject, request_id, fields, decide)
        return (await run_command(self._command_loop, command, catch_up=True)).event


async def _checked(settings: JackpotSettings) -> JackpotSettings:
    """Working out the odds takes long enough to hold up the cage, so a thread does it."""
    settings.DiscardUnknownFields()
    await asyncio.to_thread(check_jackpot, settings)
    return settings


def _alone(order: _Order) -> Decision:
    return lambda books, now_ms: [order(books.floor.jackpots)]


def _with_second_person(
    order: _Order, reason: str, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    event = order(books.floor.jackpots)
    event.approver_id, event.reason = approver_id, reason
    return [event]
