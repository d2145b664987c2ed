"""The gRPC DealerService: what players and terminals ask of tables."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from google.protobuf.message import Message

from croupier.games.game import Sitting
from croupier.games.table import chips
from croupier.posted_rules import rules_sheet
from croupier.refusals import Refused
from croupier.runtime.calls import Details
from croupier.runtime.nicknames import may_identify, nicknames_of
from croupier.runtime.rpc.rate_limiter import RateLimiter
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.rpc import command_calls, hand_commands, seat_commands
from croupier_dealer.rpc.listing import list_tables
from croupier_dealer.rpc.terminal_stream import TerminalStream
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.updates import embed


class DealerServicer:
    def __init__(self, dealer: LogOwner, tokens: Tokens, rates: RateLimiter) -> None:
        self._dealer, self._tokens, self._rates = dealer, tokens, rates

    async def ListTables(
        self, request: pb.ListTablesRequest, caller: Caller
    ) -> pb.ListTablesResponse:
        return await list_tables(self._dealer.writer, request, caller)

    async def ListDealers(
        self, request: pb.ListDealersRequest, caller: Caller
    ) -> pb.ListDealersResponse:
        return pb.ListDealersResponse(other_dealers=self._dealer.writer.registry.other_dealers())

    async def GetTable(self, request: pb.GetTableRequest, caller: Caller) -> bytes:
        async with self._holding_refusals() as writer:
            live = await writer.registry.find(request.table_id)
        if own := live.table.sitting_of(caller.subject):
            writer.attendance.note(request.table_id, own.id)
        update = live.subscribers.snapshot(live.deck, self._principals(caller), live.now_ms())
        buy_in = pb.GetTableResponse()
        if caller.role == ROLE_PLAYER:
            sitting = own or Sitting(0, caller.subject)
            cents = chips.buy_in_range(live.table, sitting, live.now_ms())
            buy_in.min_buy_in_cents, buy_in.max_buy_in_cents = cents
        await writer.commits.committed()
        return embed([update]) + buy_in.SerializeToString()

    async def ListSitters(
        self, request: pb.ListSittersRequest, caller: Caller
    ) -> pb.ListSittersResponse:
        async with self._holding_refusals() as writer:
            sittings = list((await writer.registry.find(request.table_id)).table.sittings.values())
        await writer.commits.committed()
        nicknames = await nicknames_of(writer.deps.journal, [each.player_id for each in sittings])
        response = pb.ListSittersResponse()
        for each in sittings:
            response.sitters.add(
                sitting=each.id,
                nickname=nicknames.get(each.player_id, ""),
                player_id=each.player_id if may_identify(caller, each.player_id) else "",
            )
        return response

    async def GetRules(self, request: pb.GetRulesRequest, caller: Caller) -> pb.GetRulesResponse:
        async with self._holding_refusals() as writer:
            settings = (await writer.registry.find(request.table_id)).table.settings
            own_id, tournament = settings.tournament_id, None
            if own_id:
                tournament = (await writer.tournaments.find(own_id)).tournament.settings
        await writer.commits.committed()
        if terms := writer.deps.control.jackpots.get(settings.jackpot_id):
            # A jackpot's long-run return takes a moment to work out, which play must not wait for.
            return await asyncio.to_thread(
                rules_sheet, settings, request.language, jackpot=terms.settings
            )
        return rules_sheet(settings, request.language, tournament)

    async def Sit(self, request: pb.SitRequest, caller: Caller) -> pb.SitResponse:
        async with self._holding_refusals() as writer:
            receipt = await seat_commands.sit(writer, caller, request)
        return pb.SitResponse(receipt=receipt)

    async def BuyChips(self, request: pb.BuyChipsRequest, caller: Caller) -> pb.BuyChipsResponse:
        async with self._holding_refusals() as writer:
            receipt = await seat_commands.buy_chips(writer, self._principals(caller), request)
        return pb.BuyChipsResponse(receipt=receipt)

    async def Act(self, request: pb.ActRequest, caller: Caller) -> pb.ActResponse:
        writer, principals = self._dealer.writer, self._principals(caller)
        writer.commits.check_room()
        try:
            entry = hand_commands.act(writer, principals, request)
        except Refused as refused:
            async with writer.commits.holding_refusals():
                receipt = await hand_commands.first_answer(writer, principals, request, refused)
        else:
            receipt = pb.Receipt(version=entry.version, sitting=request.sitting)
            await writer.commits.committed()
        return pb.ActResponse(receipt=receipt)

    async def SitOut(self, request: pb.SitOutRequest, caller: Caller) -> pb.SitOutResponse:
        async with self._holding_refusals() as writer:
            receipt = await seat_commands.sit_out(writer, self._principals(caller), request)
        return pb.SitOutResponse(receipt=receipt)

    async def SitIn(self, request: pb.SitInRequest, caller: Caller) -> pb.SitInResponse:
        async with self._holding_refusals() as writer:
            receipt = await seat_commands.sit_in(writer, self._principals(caller), request)
        return pb.SitInResponse(receipt=receipt)

    async def Leave(self, request: pb.LeaveRequest, caller: Caller) -> pb.LeaveResponse:
        async with self._holding_refusals() as writer:
            receipt = await seat_commands.leave(writer, self._principals(caller), request)
        return pb.LeaveResponse(receipt=receipt)

    async def ShowHand(self, request: pb.ShowHandRequest, caller: Caller) -> pb.ShowHandResponse:
        async with self._holding_refusals() as writer:
            receipt = await hand_commands.show_hand(writer, self._principals(caller), request)
        return pb.ShowHandResponse(receipt=receipt)

    def Watch(self, request: pb.WatchRequest, caller: Caller) -> AsyncIterator[bytes]:
        return self._terminal(caller).watch(request)

    def Play(self, requests: AsyncIterator[pb.PlayRequest], caller: Caller) -> AsyncIterator[bytes]:
        return self._terminal(caller).play(requests)

    def describe(self, request: Message) -> Details:
        try:
            return command_calls.describe(self._dealer.writer.registry, request)
        except Refused:
            return {}

    @asynccontextmanager
    async def _holding_refusals(self) -> AsyncIterator[DealerWriter]:
        writer = self._dealer.writer
        async with writer.commits.holding_refusals():
            yield writer

    def _principals(self, caller: Caller) -> Principals:
        return Principals(self._tokens, self._dealer.deps.control.revocations, caller)

    def _terminal(self, caller: Caller) -> TerminalStream:
        return TerminalStream(self._dealer.writer, self._principals(caller), self._rates)
