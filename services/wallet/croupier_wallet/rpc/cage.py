"""CageService: accounts, cash and adjustments."""

from collections.abc import Awaitable
from dataclasses import asdict
from functools import partial
from typing import TypeVar

from croupier.ledger import accounts
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import cage_pb2 as pb
from croupier.v1.ledger_pb2 import CagePolicy
from croupier_wallet.books import cage, drawers, views
from croupier_wallet.books.ledger_writer import Command, LedgerWriter
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.accounts import Accounts
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    run_command,
    with_approval,
)
from croupier_wallet.rpc.validation import check_batch

_MAX_QUERY_CHARS = 250
_Response = TypeVar("_Response", pb.DepositResponse, pb.PayOutResponse)


class CageServicer:
    def __init__(self, host: Host, command_loop: CommandLoop, player_accounts: Accounts) -> None:
        self._host, self._command_loop = host, command_loop
        self._accounts = player_accounts

    async def OpenAccount(
        self, request: pb.OpenAccountRequest, caller: Caller
    ) -> pb.OpenAccountResponse:
        player, near_matches = await self._accounts.open(request, caller)
        return pb.OpenAccountResponse(player=player, near_matches=near_matches)

    async def FindPlayers(
        self, request: pb.FindPlayersRequest, caller: Caller
    ) -> pb.FindPlayersResponse:
        # A stripe reader types each of a card's tracks, and may end each with a new line.
        query = check_text("query", " ".join(request.query.split()), _MAX_QUERY_CHARS)
        return await self._accounts.directory.find(query, request.page_size, request.page_token)

    async def Deposit(self, request: pb.DepositRequest, caller: Caller) -> pb.DepositResponse:
        return await self._move_once(request, caller, pb.DepositResponse)

    async def PayOut(self, request: pb.PayOutRequest, caller: Caller) -> pb.PayOutResponse:
        return await self._move_once(request, caller, pb.PayOutResponse, catch_up=True)

    async def MoveCash(self, request: pb.MoveCashRequest, caller: Caller) -> pb.MoveCashResponse:
        check_batch("orders", len(request.orders))
        self._host.rates.charge(caller, len(request.orders))
        asked = [
            each.pay_out if each.HasField("pay_out") else each.deposit for each in request.orders
        ]
        commands = [_cash_command(each, caller) for each in asked]

        def move(ledger_writer: LedgerWriter) -> pb.MoveCashResponse:
            response = pb.MoveCashResponse()
            add_outcome = response.outcomes.add
            for command in commands:
                outcome = add_outcome()
                try:
                    views.fill_movement(outcome.receipt, ledger_writer.execute(command))
                except Refused as refused:
                    outcome.refusal.CopyFrom(refusal_of(refused))
            return response

        return await self._command_loop.submit(
            move,
            [accounts.player(each.player_id) for each in asked],
            [command.request for command in commands],
            catch_up=any(isinstance(each, pb.PayOutRequest) for each in asked),
        )

    async def Adjust(self, request: pb.AdjustRequest, caller: Caller) -> pb.AdjustResponse:
        player_id = check_id("player_id", request.player_id)
        reason = check_text("reason", request.reason)
        fields = "Adjust", player_id, request.amount_cents, reason
        command = make_command(
            caller.subject,
            request.request_id,
            (*fields, "on top") if request.on_top else fields,
            with_approval(
                self._host.tokens, request.approver_token, caller, partial(cage.adjust, request)
            ),
        )
        outcome = await run_command(
            self._command_loop, command, player_keys(player_id), catch_up=True
        )
        return pb.AdjustResponse(receipt=views.movement(outcome))

    async def ErasePlayer(
        self, request: pb.ErasePlayerRequest, caller: Caller
    ) -> pb.ErasePlayerResponse:
        await self._accounts.erase(request, caller)
        return pb.ErasePlayerResponse()

    async def GetPolicy(self, request: pb.GetPolicyRequest, caller: Caller) -> pb.GetPolicyResponse:
        policy = await self._command_loop.submit(
            lambda ledger_writer: asdict(ledger_writer.books.floor.policy)
        )
        return pb.GetPolicyResponse(policy=CagePolicy(**policy))

    async def SetPolicy(self, request: pb.SetPolicyRequest, caller: Caller) -> pb.SetPolicyResponse:
        given = [(field.name, value) for field, value in request.ListFields()]
        command = make_command(
            caller.subject,
            request.request_id,
            ("SetPolicy", *given),
            partial(cage.set_policy, request),
        )
        return pb.SetPolicyResponse(
            policy=(await run_command(self._command_loop, command)).event.policy_set
        )

    def _move_once(
        self,
        request: pb.DepositRequest | pb.PayOutRequest,
        caller: Caller,
        response_type: type[_Response],
        *,
        catch_up: bool = False,
    ) -> Awaitable[_Response]:
        command = _cash_command(request, caller)

        def move(ledger_writer: LedgerWriter) -> _Response:
            response = response_type()
            views.fill_movement(response.receipt, ledger_writer.execute(command))
            return response

        needs = player_keys(request.player_id)
        return self._command_loop.submit(move, needs, (command.request,), catch_up=catch_up)


def _cash_command(request: pb.DepositRequest | pb.PayOutRequest, caller: Caller) -> Command:
    player_id, cents = check_id("player_id", request.player_id), request.amount_cents
    name, decide = (
        ("Deposit", cage.deposit)
        if isinstance(request, pb.DepositRequest)
        else ("PayOut", cage.pay_out)
    )
    fields = (name, player_id, cents)
    in_drawer = partial(drawers.at_window, decide, caller.subject, player_id, cents)
    return make_command(caller.subject, request.request_id, fields, in_drawer)
