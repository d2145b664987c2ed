"""CageService: accounts, cash and adjustments."""

import secrets
from dataclasses import asdict
from datetime import date
from functools import partial

from croupier.ledger import accounts
from croupier.names import plain_words
from croupier.refusal_message import refusal_of
from croupier.refusals import CallReason, Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_ID_CHARS, MAX_NAME_CHARS, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import cage_pb2 as pb
from croupier.v1.ledger_pb2 import CagePolicy
from croupier_wallet.books import cage, views
from croupier_wallet.books.ledger_writer import Command, LedgerWriter
from croupier_wallet.books.personal_data import Erasure, NewPerson
from croupier_wallet.books.records import PERSON
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity import marks
from croupier_wallet.identity.credentials import Credentials, check_pin
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    request_key,
    run_command,
    with_approval,
)
from croupier_wallet.rpc.secret_commands import SecretCommands
from croupier_wallet.rpc.validation import check_batch, check_id

MAX_FOUND = 50
_CARD_DIGITS = 12


class CageServicer:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._host, self._command_loop = host, command_loop
        self._people, self._credentials = people, credentials
        self._secret_commands = SecretCommands(host.keys, command_loop)

    async def OpenAccount(
        self, request: pb.OpenAccountRequest, caller: Caller
    ) -> pb.OpenAccountResponse:
        name = " ".join(check_text("name", request.name, MAX_NAME_CHARS).split())
        document = check_text("document", request.document, MAX_ID_CHARS, empty=True).strip()
        born = _birth_date(request.birth_date)
        if not plain_words(name):
            raise Refused(CallReason.BAD_FIELD, "name has no letters")
        found = marks.marks_of(self._host.keys, name, born.isoformat(), document)
        needs = [PERSON + mark for each in found for mark in (each.exact, *each.loose)]
        key = request_key(caller.subject, request.request_id)
        secret_hash = await self._credentials.hash(check_pin(request.pin), key)
        player_id, card_number = f"p-{secrets.token_hex(8)}", await self._unused_card_number()
        others = await self._others_sharing(found, needs)
        command = make_command(
            caller.subject,
            request.request_id,
            # Digest the keyed marks, not the details. A plain digest of those would let someone
            # confirm a guess at them after an erasure.
            ("OpenAccount", *(each.loose[0] for each in found)),
            partial(marks.open_account, player_id, born, found, others),
            NewPerson(player_id, name, secret_hash, card_number, born.isoformat(), document),
        )
        outcome = await self._secret_commands.submit(command, (secret_hash, name, document), needs)
        player_id = outcome.event.player_id
        details = await self._people.details(player_id) or pb.PlayerDetails(player_id=player_id)
        return pb.OpenAccountResponse(player=details)

    async def FindPlayers(
        self, request: pb.FindPlayersRequest, caller: Caller
    ) -> pb.FindPlayersResponse:
        query = check_text("query", request.query, MAX_NAME_CHARS).strip()
        if holder := await self._people.holder_of(query):
            return pb.FindPlayersResponse(players=[holder])
        player_id = query.lower()
        if await self._command_loop.submit(
            lambda it: it.books.has_player(player_id), player_keys(player_id)
        ):
            details = await self._people.details(player_id) or pb.PlayerDetails(player_id=player_id)
            return pb.FindPlayersResponse(players=[details])
        words = plain_words(query)
        found = await self._people.named(words, MAX_FOUND + 1) if words else []
        return pb.FindPlayersResponse(players=found[:MAX_FOUND], more=len(found) > MAX_FOUND)

    async def Deposit(self, request: pb.DepositRequest, caller: Caller) -> pb.DepositResponse:
        command = _cash_command(request, caller)
        outcome = await run_command(self._command_loop, command, player_keys(request.player_id))
        return pb.DepositResponse(receipt=views.movement(outcome))

    async def PayOut(self, request: pb.PayOutRequest, caller: Caller) -> pb.PayOutResponse:
        command = _cash_command(request, caller)
        outcome = await run_command(
            self._command_loop, command, player_keys(request.player_id), catch_up=True
        )
        return pb.PayOutResponse(receipt=views.movement(outcome))

    async def MoveCash(self, request: pb.MoveCashRequest, caller: Caller) -> pb.MoveCashResponse:
        check_batch("orders", len(request.orders))
        self._host.rates.charge(caller, len(request.orders))
        asked = [
            each.pay_out if each.HasField("pay_out") else each.deposit for each in request.orders
        ]
        commands = [_cash_command(each, caller) for each in asked]

        def move(ledger_writer: LedgerWriter) -> pb.MoveCashResponse:
            response = pb.MoveCashResponse()
            for command in commands:
                try:
                    response.outcomes.add(receipt=views.movement(ledger_writer.execute(command)))
                except Refused as refused:
                    response.outcomes.add(refusal=refusal_of(refused))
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
        command = make_command(
            caller.subject,
            request.request_id,
            ("Adjust", player_id, request.amount_cents, reason),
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
        player_id = check_id("player_id", request.player_id)
        command = make_command(
            caller.subject,
            request.request_id,
            ("ErasePlayer", player_id),
            partial(cage.erase, player_id),
            Erasure(player_id),
        )
        await run_command(self._command_loop, command, player_keys(player_id), catch_up=True)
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

    async def _others_sharing(self, found: list[marks.Marks], needs: list[str]) -> set[str]:
        """The players who hold one of these loose marks, and whose details show another person."""

        def read(ledger_writer: LedgerWriter) -> set[str]:
            return {
                ledger_writer.books.person(mark).player_id for each in found for mark in each.loose
            }

        others, exact = set(), {each.exact for each in found}
        for player_id in await self._command_loop.submit(read, needs) - {""}:
            if holder := await self._people.details(player_id):
                details = holder.name, holder.birth_date, holder.document
                theirs = marks.marks_of(self._host.keys, *details)
                if exact.isdisjoint(each.exact for each in theirs):
                    others.add(player_id)
        return others

    async def _unused_card_number(self) -> str:
        least = 10 ** (_CARD_DIGITS - 1)
        while await self._people.holder_of(number := str(least + secrets.randbelow(9 * least))):
            pass
        return number


def _cash_command(request: pb.DepositRequest | pb.PayOutRequest, caller: Caller) -> Command:
    player_id, cents = check_id("player_id", request.player_id), request.amount_cents
    name, decide = (
        ("Deposit", cage.deposit)
        if isinstance(request, pb.DepositRequest)
        else ("PayOut", cage.pay_out)
    )
    fields = (name, player_id, cents)
    return make_command(
        caller.subject, request.request_id, fields, partial(decide, player_id, cents)
    )


def _birth_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused(CallReason.BAD_FIELD, "birth_date is not a date such as 1990-12-31") from None
