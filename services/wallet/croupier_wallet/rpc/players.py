"""PlayerService: who is who, the upkeep of accounts, and bans."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from croupier.runtime.host import Host
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import players_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import account_details, bans
from croupier_wallet.books.personal_data import NewCard, NewNickname
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.details import check_details, check_nickname
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.accounts import Accounts
from croupier_wallet.rpc.commands import make_command, player_keys, run_command, with_approval
from croupier_wallet.rpc.validation import check_batch, target_player


class PlayerServicer:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, accounts: Accounts
    ) -> None:
        self._keys, self._tokens, self._command_loop = host.keys, host.tokens, command_loop
        self._people, self._accounts, self._directory = people, accounts, accounts.directory
        # Held from the check that a nickname is free until it is stored.
        self._choosing_nickname = asyncio.Lock()

    async def GetNames(self, request: pb.GetNamesRequest, caller: Caller) -> pb.GetNamesResponse:
        check_batch("player ids", len(request.player_ids))
        asked = request.player_ids or ([""] if caller.role == ROLE_PLAYER else [])
        ids = [target_player(each, caller) for each in asked]
        found = await self._people.details_of(ids)
        response = pb.GetNamesResponse()
        for each in (found[player_id] for player_id in ids if player_id in found):
            response.players.add(
                player_id=each.player_id,
                name=each.name,
                nickname=each.nickname,
                card_number=each.card_number,
            )
        return response

    async def ListPlayers(
        self, request: pb.ListPlayersRequest, caller: Caller
    ) -> pb.ListPlayersResponse:
        players, token = await self._directory.page(request.page_size, request.page_token)
        return pb.ListPlayersResponse(players=players, next_page_token=token)

    async def FindNearMatches(
        self, request: pb.FindNearMatchesRequest, caller: Caller
    ) -> pb.FindNearMatchesResponse:
        person = check_details(request.name, request.birth_date, request.document)
        return pb.FindNearMatchesResponse(matches=await self._directory.matches(person))

    async def SetNickname(
        self, request: pb.SetNicknameRequest, caller: Caller
    ) -> pb.SetNicknameResponse:
        player_id = target_player(request.player_id, caller)
        nickname = check_nickname(request.nickname)
        async with self._choosing_nickname:
            holder_id = await self._people.nickname_holder(nickname)
            command = make_command(
                caller.subject,
                request.request_id,
                ("SetNickname", player_id, self._keys.identity_digest(f"nickname/{nickname}")),
                partial(account_details.set_nickname, player_id, holder_id not in ("", player_id)),
                NewNickname(player_id, nickname),
            )
            await run_command(self._command_loop, command, player_keys(player_id))
        return pb.SetNicknameResponse(nickname=nickname)

    async def CorrectDetails(
        self, request: pb.CorrectDetailsRequest, caller: Caller
    ) -> pb.CorrectDetailsResponse:
        return pb.CorrectDetailsResponse(player=await self._accounts.correct(request, caller))

    async def ReplaceCard(
        self, request: pb.ReplaceCardRequest, caller: Caller
    ) -> pb.ReplaceCardResponse:
        player_id = check_id("player_id", request.player_id)
        await self._accounts.card_holder(player_id)
        command = make_command(
            caller.subject,
            request.request_id,
            ("ReplaceCard", player_id),
            partial(account_details.replace_card, player_id),
            NewCard(player_id, await self._people.unused_card_number()),
        )
        await run_command(self._command_loop, command, player_keys(player_id))
        return pb.ReplaceCardResponse(player=await self._directory.player(player_id))

    async def BanPlayer(self, request: pb.BanPlayerRequest, caller: Caller) -> pb.BanPlayerResponse:
        player_id = check_id("player_id", request.player_id)
        reason = check_text("reason", request.reason)
        command = make_command(
            caller.subject,
            request.request_id,
            ("BanPlayer", player_id, request.days, reason),
            partial(bans.ban, player_id, request.days, reason),
        )
        outcome = await run_command(self._command_loop, command, player_keys(player_id))
        return pb.BanPlayerResponse(until_ms=outcome.event.player_banned.until_ms)

    async def LiftBan(self, request: pb.LiftBanRequest, caller: Caller) -> pb.LiftBanResponse:
        player_id = check_id("player_id", request.player_id)
        reason = check_text("reason", request.reason)
        command = make_command(
            caller.subject,
            request.request_id,
            ("LiftBan", player_id, reason),
            partial(bans.lift, player_id, reason),
        )
        await run_command(self._command_loop, command, player_keys(player_id))
        return pb.LiftBanResponse()

    async def FreezePayouts(
        self, request: pb.FreezePayoutsRequest, caller: Caller
    ) -> pb.FreezePayoutsResponse:
        await self._run_approved("FreezePayouts", request, caller, bans.freeze_payouts)
        return pb.FreezePayoutsResponse()

    async def ReleasePayouts(
        self, request: pb.ReleasePayoutsRequest, caller: Caller
    ) -> pb.ReleasePayoutsResponse:
        await self._run_approved("ReleasePayouts", request, caller, bans.release_payouts)
        return pb.ReleasePayoutsResponse()

    async def _run_approved(
        self,
        call: str,
        request: pb.FreezePayoutsRequest | pb.ReleasePayoutsRequest,
        caller: Caller,
        decide: Callable[[str, str, str, Books, int], Sequence[LedgerEvent]],
    ) -> None:
        player_id = check_id("player_id", request.player_id)
        reason = check_text("reason", request.reason)
        decision = with_approval(
            self._tokens, request.approver_token, caller, partial(decide, player_id, reason)
        )
        fields = call, player_id, reason
        command = make_command(caller.subject, request.request_id, fields, decision)
        await run_command(self._command_loop, command, player_keys(player_id))
