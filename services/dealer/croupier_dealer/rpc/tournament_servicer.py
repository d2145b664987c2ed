"""The gRPC TournamentService: entering, following and running tournaments."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Protocol, cast

from google.protobuf.message import Message

from croupier.games.reasons import TableReason
from croupier.games.setting_checks import bad_setting
from croupier.journal import Entry
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import check_text
from croupier.runtime.nicknames import may_identify, nicknames_of
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller, Tokens
from croupier.tournament_ids import tournament_of
from croupier.tournaments import deals, pit, purchases
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.settings import MAX_ENTRIES, check_series, check_settings
from croupier.tournaments.state import Tournament
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.tournament_pb2 import TournamentEvent
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.rpc.player_requests import catch_up_if_stopped, check_may_play, staff_act
from croupier_dealer.tournaments.live_tournament import LiveTournament

MAX_ENDED_LISTED = 1_000
_HEARTBEAT_S = 3.0
# A tournament's watchers share this many updates a second, and each gets at most four.
_UPDATES_A_SECOND, _LEAST_GAP_S = 1_000, 0.25


class _Command(Protocol):
    request_id: str
    tournament_id: str


_Decide = Callable[[Tournament], TournamentFact]


class TournamentServicer:
    def __init__(self, dealer: LogOwner, tokens: Tokens) -> None:
        self._dealer, self._tokens = dealer, tokens

    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, caller: Caller
    ) -> pb.ListTournamentsResponse:
        writer = self._dealer.writer
        registry, most = writer.tournaments, min(request.ended, MAX_ENDED_LISTED)
        response = pb.ListTournamentsResponse(other_dealers=writer.registry.other_dealers())
        logs, quarantined = registry.logs(), set(registry.damaged)
        for own_id, live in sorted(registry.running.items()):
            if live.quarantined:
                quarantined.add(own_id)
            else:
                response.tournaments.append(_summary(live, caller))
        for own_id in sorted(quarantined):
            view = response.tournaments.add().view
            view.tournament_id, view.status = own_id, pb.TOURNAMENT_STATUS_QUARANTINED
        await writer.commits.committed()
        for view in await writer.registry.closed.index.tournaments(logs, most) if most else ():
            response.tournaments.add(view=view)
        return response

    async def GetTournament(
        self, request: pb.GetTournamentRequest, caller: Caller
    ) -> pb.GetTournamentResponse:
        writer = self._dealer.writer
        async with writer.commits.holding_refusals():
            live = await writer.tournaments.find(request.tournament_id)
        views, end = live.views, request.skip + min(request.standings, MAX_ENTRIES)
        response = pb.GetTournamentResponse(
            tournament=_summary(live, caller),
            standings=map(views.standing, views.in_order[request.skip : end] if end else ()),
            prizes_cents=views.prizes_cents,
        )
        await writer.commits.committed()
        if player_ids := [each.player_id for each in response.standings]:
            nicknames = await nicknames_of(writer.deps.journal, player_ids)
            for each in response.standings:
                each.nickname = nicknames.get(each.player_id, "")
                if not may_identify(caller, each.player_id):
                    each.player_id = ""
        return response

    async def WatchTournament(
        self, request: pb.WatchTournamentRequest, caller: Caller
    ) -> AsyncIterator[pb.WatchTournamentResponse]:
        writer = self._dealer.writer
        live = await writer.tournaments.find(request.tournament_id)
        live.watchers += 1
        try:
            while True:
                live.check_live()
                summary = _summary(live, caller)
                await writer.commits.committed()
                yield pb.WatchTournamentResponse(tournament=summary)
                if summary.view.ended:
                    return
                gap_s = max(_LEAST_GAP_S, live.watchers / _UPDATES_A_SECOND)
                await asyncio.sleep(gap_s)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT_S - gap_s):
                        await live.change_after(summary.view.version)
        finally:
            live.watchers -= 1

    async def Register(self, request: pb.RegisterRequest, caller: Caller) -> pb.RegisterResponse:
        def decide(tournament: Tournament, player_id: str) -> TournamentFact:
            # A tournament moves its players from table to table.
            if caller.fixed_table:
                raise Refused(TableReason.SEAT_IS_FIXED, table_id=caller.fixed_table)
            return purchases.register(tournament, player_id)

        bought = await self._buy(request, caller, decide)
        return pb.RegisterResponse(entry=TournamentEvent.FromString(bought.body).entry)

    async def Rebuy(self, request: pb.RebuyRequest, caller: Caller) -> pb.RebuyResponse:
        await self._buy(request, caller, purchases.rebuy)
        return pb.RebuyResponse()

    async def AddOn(self, request: pb.AddOnRequest, caller: Caller) -> pb.AddOnResponse:
        await self._buy(request, caller, purchases.add_on)
        return pb.AddOnResponse()

    async def Unregister(
        self, request: pb.UnregisterRequest, caller: Caller
    ) -> pb.UnregisterResponse:
        player_id, private = request.player_id, None
        if caller.role != ROLE_PLAYER:
            private = staff_act(caller, request.reason)
        elif player_id not in ("", caller.subject):
            raise Refused(CallReason.ROLE_NOT_ALLOWED, "a player unregisters only themselves")
        player_id = player_id or caller.subject
        await self._once(request, caller, lambda it: purchases.unregister(it, player_id), private)
        return pb.UnregisterResponse()

    async def DeclineRebuy(
        self, request: pb.DeclineRebuyRequest, caller: Caller
    ) -> pb.DeclineRebuyResponse:
        await self._once(request, caller, lambda it: purchases.decline_rebuy(it, caller.subject))
        return pb.DeclineRebuyResponse()

    async def ProposeDeal(
        self, request: pb.ProposeDealRequest, caller: Caller
    ) -> pb.ProposeDealResponse:
        shares = {each.entry: each.amount_cents for each in request.shares}
        if len(shares) < len(request.shares):
            raise Refused(CallReason.BAD_FIELD, "an entry has two shares")
        await self._once(
            request, caller, lambda it: deals.propose(it, caller.subject, request.method, shares)
        )
        return pb.ProposeDealResponse()

    async def AnswerDeal(
        self, request: pb.AnswerDealRequest, caller: Caller
    ) -> pb.AnswerDealResponse:
        await self._once(
            request,
            caller,
            lambda it: deals.answer(it, caller.subject, request.offer, agreed=request.agreed),
        )
        return pb.AnswerDealResponse()

    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, caller: Caller
    ) -> pb.CreateTournamentResponse:
        writer, settings = self._dealer.writer, request.settings
        settings.DiscardUnknownFields()
        check_series(request.series)
        check_settings(settings)
        await writer.tournaments.look_up_series(request.series)

        def decide(live: LiveTournament) -> list[TournamentFact]:
            writer.tournaments.check_room()
            if 0 < settings.starts_ms <= live.now_ms():
                raise bad_setting("starts_ms", "must be in the future")
            return [live.announcement()]

        creation = Request(
            request_key(caller.subject, request.request_id),
            request,
            lambda: writer.tournaments.to_announce(request.series, settings),
            decide,
            TablePrivate(staff_id=caller.subject),
        )
        entry = await writer.requests.once(creation)
        return pb.CreateTournamentResponse(tournament_id=tournament_of(entry.stream))

    async def SetTournamentPaused(
        self, request: pb.SetTournamentPausedRequest, caller: Caller
    ) -> pb.SetTournamentPausedResponse:
        writer, private = self._dealer.writer, staff_act(caller, request.reason)

        def decide(tournament: Tournament) -> TournamentFact:
            if writer.deps.control.shut and not request.paused:
                raise Refused(CallReason.FLOOR_SHUT)
            return pit.set_paused(tournament, paused=request.paused)

        request_key(caller.subject, request.request_id)
        await writer.tournaments.end_quarantine(request.tournament_id, private)
        await self._once(request, caller, decide, private)
        return pb.SetTournamentPausedResponse()

    async def Disqualify(
        self, request: pb.DisqualifyRequest, caller: Caller
    ) -> pb.DisqualifyResponse:
        await self._once(
            request,
            caller,
            lambda it: pit.disqualify(it, request.player_id),
            staff_act(caller, check_text("reason", request.reason)),
            lambda live, entry: live.sit_out(TournamentEvent.FromString(entry.body).entry),
        )
        return pb.DisqualifyResponse()

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, caller: Caller
    ) -> pb.CancelTournamentResponse:
        # Leave the approver's token out of the request's digest, so that a retry with a fresher
        # token is the same request.
        approver_token = request.approver_token
        request.ClearField("approver_token")

        def decide(tournament: Tournament) -> TournamentFact:
            approver = self._tokens.approver(approver_token, caller)
            event = pit.cancel(tournament, request.mode).event
            return TournamentFact(event, TablePrivate(approver_id=approver.subject))

        private = staff_act(caller, check_text("reason", request.reason))
        await self._once(request, caller, decide, private)
        return pb.CancelTournamentResponse()

    async def _buy(
        self,
        request: _Command,
        player: Caller,
        decide: Callable[[Tournament, str], TournamentFact],
    ) -> Entry:
        writer = self._dealer.writer
        control = writer.deps.control
        await catch_up_if_stopped(control, player.subject)

        def check_and_decide(tournament: Tournament) -> TournamentFact:
            check_may_play(control, player.subject)
            return decide(tournament, player.subject)

        then = writer.buy_ins.ask_for_tournament
        requested = await self._once(request, player, check_and_decide, None, then, is_money=True)
        return await writer.buy_ins.granted(requested)

    async def _once(
        self,
        request: _Command,
        caller: Caller,
        decide: _Decide,
        private: TablePrivate | None = None,
        then: Callable[[LiveTournament, Entry], None] | None = None,
        *,
        is_money: bool = False,
    ) -> Entry:
        writer = self._dealer.writer
        async with writer.commits.holding_refusals():
            await writer.tournaments.find(request.tournament_id)
        command = Request(
            request_key(caller.subject, request.request_id),
            cast(Message, request),
            lambda: writer.tournaments.tournament(request.tournament_id),
            lambda live: [decide(live.tournament)],
            private or TablePrivate(terminal_id=caller.terminal),
            then,
            involves_money=is_money,
        )
        return await writer.requests.once(command)


def _summary(live: LiveTournament, caller: Caller) -> pb.TournamentSummary:
    now_ms = live.now_ms()
    own = live.views.own(caller.subject, now_ms) if caller.role == ROLE_PLAYER else None
    return pb.TournamentSummary(view=live.views.public(now_ms), own=own)
