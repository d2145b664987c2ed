"""Entering, following and running tournaments. A command sent again with its id acts once."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Protocol, TypeVar

from croupier.client.connection import Unanswered
from croupier.client.dealers import FROZEN_AFTER_S, DealerChannel, Dealers, Method
from croupier.client.request_ids import or_new
from croupier.refusals import Refused
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.tournament_pb2 import CancelMode, DealMethod, TournamentSettings

_Updates = AsyncGenerator[pb.WatchTournamentResponse, None]
# A watch that is silent for this long is lost. The dealer sends at least every 3 s, or with the
# largest crowd of watchers every 10.
_SILENCE_S = 15


class _Command(Protocol):
    request_id: str
    tournament_id: str


_Request = TypeVar("_Request", bound=_Command)
_Response = TypeVar("_Response")


class Tournaments:
    def __init__(self, dealers: Dealers) -> None:
        self._dealers = dealers

    async def list_all(self, *, ended: int = 0) -> list[pb.TournamentSummary]:
        """Those of every dealer by id, and then the `ended` that ended last, the latest first."""
        request = pb.ListTournamentsRequest(ended=ended)

        async def ask(channel: DealerChannel) -> pb.ListTournamentsResponse:
            return await self._dealers.try_once(
                channel, lambda at: at.tournaments.ListTournaments, request
            )

        async def ask_everyone(first: DealerChannel) -> list[pb.TournamentSummary]:
            listed = await ask(first)
            others = [await ask(self._dealers.channel_to(at)) for at in listed.other_dealers]
            return [each for answer in (listed, *others) for each in answer.tournaments]

        found = sorted(await self._dealers.retry(ask_everyone), key=lambda it: it.view.version)
        # Keep each one's newest entry, since one that moves meanwhile is listed by two dealers.
        by_id = dict(sorted({each.view.tournament_id: each for each in found}.items()))
        over = [each for each in by_id.values() if each.view.ended]
        over.sort(key=lambda each: -each.view.time_ms)
        return [each for each in by_id.values() if not each.view.ended] + over[:ended]

    async def paused_ids(self) -> set[str]:
        views = [each.view for each in await self.list_all()]
        return {view.tournament_id for view in views if view.status == pb.TOURNAMENT_STATUS_PAUSED}

    async def get(
        self, tournament_id: str, *, standings: int = 0, skip: int = 0
    ) -> pb.GetTournamentResponse:
        """With that many standings. Once the tournament has ended, they are its results."""
        request = pb.GetTournamentRequest(
            tournament_id=tournament_id, standings=standings, skip=skip
        )
        return await self._dealers.call(
            lambda at: at.tournaments.GetTournament, request, tournament_id
        )

    async def watch(self, tournament_id: str) -> AsyncGenerator[pb.TournamentSummary, None]:
        """The tournament now and as it changes, until it has ended. It follows a failover."""
        request = pb.WatchTournamentRequest(tournament_id=tournament_id)

        async def begin(channel: DealerChannel) -> tuple[_Updates, pb.TournamentSummary]:
            connection = channel.connection.as_bearer(self._dealers.bearer.token)
            updates = connection.stream(channel.tournaments.WatchTournament, request)
            try:
                return updates, await _next(updates, FROZEN_AFTER_S)
            except Unanswered:
                self._dealers.note_failure(channel)
                raise

        while True:
            updates, summary = await self._dealers.retry(begin, tournament_id)
            async with aclosing(updates):
                while not summary.view.ended:
                    yield summary
                    try:
                        summary = await _next(updates, _SILENCE_S)
                    # Whatever ended the watch is met again by the next, if it lasts.
                    except (Unanswered, Refused):
                        break
                else:
                    yield summary
                    return

    async def register(self, tournament_id: str, *, request_id: str = "") -> int:
        """Pays for an entry, and gives its number."""
        request = pb.RegisterRequest(request_id=request_id, tournament_id=tournament_id)
        return (await self._command(lambda at: at.tournaments.Register, request)).entry

    async def unregister(
        self, tournament_id: str, player_id: str = "", reason: str = "", *, request_id: str = ""
    ) -> None:
        """A supervisor names the player."""
        request = pb.UnregisterRequest(
            request_id=request_id, tournament_id=tournament_id, player_id=player_id, reason=reason
        )
        await self._command(lambda at: at.tournaments.Unregister, request)

    async def rebuy(self, tournament_id: str, *, request_id: str = "") -> None:
        request = pb.RebuyRequest(request_id=request_id, tournament_id=tournament_id)
        await self._command(lambda at: at.tournaments.Rebuy, request)

    async def decline_rebuy(self, tournament_id: str, *, request_id: str = "") -> None:
        request = pb.DeclineRebuyRequest(request_id=request_id, tournament_id=tournament_id)
        await self._command(lambda at: at.tournaments.DeclineRebuy, request)

    async def add_on(self, tournament_id: str, *, request_id: str = "") -> None:
        request = pb.AddOnRequest(request_id=request_id, tournament_id=tournament_id)
        await self._command(lambda at: at.tournaments.AddOn, request)

    async def propose_deal(
        self,
        tournament_id: str,
        method: DealMethod.ValueType,
        shares_cents: Mapping[int, int] | None = None,
        *,
        request_id: str = "",
    ) -> None:
        """`shares_cents` are the players' own figures, by entry."""
        request = pb.ProposeDealRequest(
            request_id=request_id, tournament_id=tournament_id, method=method
        )
        for entry, cents in (shares_cents or {}).items():
            request.shares.add(entry=entry, amount_cents=cents)
        await self._command(lambda at: at.tournaments.ProposeDeal, request)

    async def answer_deal(
        self, tournament_id: str, offer: int, *, agreed: bool, request_id: str = ""
    ) -> None:
        request = pb.AnswerDealRequest(
            request_id=request_id, tournament_id=tournament_id, offer=offer, agreed=agreed
        )
        await self._command(lambda at: at.tournaments.AnswerDeal, request)

    async def create(
        self, series: str, settings: TournamentSettings, *, request_id: str = ""
    ) -> str:
        """Announces the next event of the series, and gives its id."""
        request = pb.CreateTournamentRequest(
            request_id=or_new(request_id), series=series, settings=settings
        )
        created = await self._dealers.call(
            lambda at: at.tournaments.CreateTournament, request, f"{series}-"
        )
        return created.tournament_id

    async def set_paused(
        self, tournament_id: str, *, paused: bool, reason: str = "", request_id: str = ""
    ) -> None:
        request = pb.SetTournamentPausedRequest(
            request_id=request_id, tournament_id=tournament_id, paused=paused, reason=reason
        )
        await self._command(lambda at: at.tournaments.SetTournamentPaused, request)

    async def disqualify(
        self, tournament_id: str, player_id: str, reason: str, *, request_id: str = ""
    ) -> None:
        request = pb.DisqualifyRequest(
            request_id=request_id, tournament_id=tournament_id, player_id=player_id, reason=reason
        )
        await self._command(lambda at: at.tournaments.Disqualify, request)

    async def cancel(
        self,
        tournament_id: str,
        mode: CancelMode.ValueType,
        reason: str,
        approver_token: str,
        *,
        request_id: str = "",
    ) -> None:
        request = pb.CancelTournamentRequest(
            request_id=request_id,
            tournament_id=tournament_id,
            mode=mode,
            reason=reason,
            approver_token=approver_token,
        )
        await self._command(lambda at: at.tournaments.CancelTournament, request)

    async def _command(self, method: Method[_Request, _Response], request: _Request) -> _Response:
        self._dealers.bearer.note_activity()
        request.request_id = or_new(request.request_id)
        return await self._dealers.call(method, request, request.tournament_id)


async def _next(updates: _Updates, patience_s: float) -> pb.TournamentSummary:
    try:
        async with asyncio.timeout(patience_s):
            return (await anext(updates)).tournament
    except (TimeoutError, StopAsyncIteration):
        raise Unanswered("The dealer has stopped sending the tournament") from None
