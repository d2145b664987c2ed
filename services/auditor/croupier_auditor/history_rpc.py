"""The auditor's calls that read the past, and who may see what.

A running floor and an export both answer with this code, so that their answers are the same.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, MutableSequence

from croupier.games.events import Fact
from croupier.games.table.settings import check_table_id
from croupier.games.table.view import public_view
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.runtime.calendars import read_calendar
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.security.identity import Caller
from croupier.tournament_ids import is_tournament_table
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_PLAYER
from croupier.v1.audit_log_pb2 import AuditEvent, CardsRevealed
from croupier.v1.events_pb2 import TableEvent
from croupier_auditor.checks.observer import HAND_ENDS
from croupier_auditor.index.hands import summary_of
from croupier_auditor.queries.archived_index import ArchivedIndex
from croupier_auditor.queries.days import Days, read_life
from croupier_auditor.queries.hand_replay import recall
from croupier_auditor.queries.hands_in_order import HandsInOrder
from croupier_auditor.queries.held_wins import add_held_wins
from croupier_auditor.queries.history import LATEST, History, known_versions
from croupier_auditor.queries.notes import find_events
from croupier_auditor.queries.reports import Reporter
from croupier_auditor.queries.search import find_hands, hands_of
from croupier_auditor.reasons import HistoryReason

_MOST_PLAYERS = 100


class HistoryServicer(ABC):
    def __init__(self, journal: Journal) -> None:
        self._journal, self._archived = journal, ArchivedIndex(journal)
        self._history = History(journal, self._archived)

    async def GetAuditCalendar(
        self, request: pb.GetAuditCalendarRequest, caller: Caller
    ) -> pb.GetAuditCalendarResponse:
        return pb.GetAuditCalendarResponse(periods=(await read_calendar(self._journal)).messages())

    async def FindHands(self, request: pb.FindHandsRequest, caller: Caller) -> pb.FindHandsResponse:
        request.player_id = _player_for(caller, request.player_id)
        if request.table_id:
            _check_any_table(request.table_id)
        if request.with_player_ids and caller.role == ROLE_PLAYER:
            raise Refused(HistoryReason.NOT_YOUR_HISTORY)
        _check_players("with_player_ids", request.with_player_ids)
        behind, now_ms = await self._is_behind(), self._now_ms()
        rows, next_page_token = await find_hands(self._journal, self._archived, request, now_ms)
        own = caller.role == ROLE_PLAYER
        hands = [summary_of(row, request.player_id, only_own_id=own) for row in rows]
        return pb.FindHandsResponse(hands=hands, next_page_token=next_page_token, behind=behind)

    async def GetHand(self, request: pb.GetHandRequest, caller: Caller) -> pb.GetHandResponse:
        return await self.recall_hand(self._history, request, caller)

    async def recall_hand(
        self, history: History, request: pb.GetHandRequest, caller: Caller
    ) -> pb.GetHandResponse:
        _check_any_table(request.table_id)
        if request.reveal and caller.role != ROLE_AUDITOR:
            raise Refused(HistoryReason.ONLY_AUDITORS)
        reason = check_text("reason", request.reason, empty=not request.reveal)
        table, hand = await history.hand(request.table_id, min(request.hand, LATEST))
        player_id = _player_for(caller, "")
        secret = self._secret(hand[-1].fact) if request.reveal or player_id else b""
        shows = await history.shows_after(hand[-1].fact.event)
        with known_versions():
            response = recall(table, hand, secret, player_id, reveal=request.reveal, shows=shows)
        if player_id and all(player.player_id != player_id for player in response.players):
            raise Refused(HistoryReason.NOT_YOUR_HISTORY)
        await add_held_wins(self._journal, response, player_id)
        if request.reveal:
            reveal = CardsRevealed(
                staff_id=caller.subject, table_id=table.id, hand=request.hand, reason=reason
            )
            await self._record(AuditEvent(cards_revealed=reveal))
        return response

    async def Replay(
        self, request: pb.ReplayRequest, caller: Caller
    ) -> AsyncIterator[pb.ReplayResponse]:
        player_id = _player_for(caller, request.player_id)
        if player_id and request.table_id and caller.role == ROLE_PLAYER:
            raise Refused(HistoryReason.NOT_YOUR_HISTORY)
        if bool(player_id) == bool(request.table_id) or (player_id and request.hand):
            raise Refused(CallReason.BAD_FIELD, "give a table, a table and a hand, or a player")
        runs = self._of_player(request, player_id) if player_id else self._of_table(request)
        async for events in runs:
            if events:
                yield pb.ReplayResponse(events=events)

    async def GetPastTable(
        self, request: pb.GetPastTableRequest, caller: Caller
    ) -> pb.GetPastTableResponse:
        _check_any_table(request.table_id)
        version = min(request.version or LATEST, LATEST)
        table = await self._history.table_at(request.table_id, version, request.at_ms or LATEST)
        return pb.GetPastTableResponse(
            view=public_view(table),
            version=table.version,
            time_ms=table.time_ms,
            player_ids={sitting.id: sitting.player_id for sitting in table.sittings.values()},
        )

    async def GetPastBalance(
        self, request: pb.GetPastBalanceRequest, caller: Caller
    ) -> pb.GetPastBalanceResponse:
        player_id = check_text("player_id", _player_for(caller, request.player_id))
        return await self._history.balance_at(player_id, request.at_ms or LATEST)

    async def GetReport(self, request: pb.GetReportRequest, caller: Caller) -> pb.GetReportResponse:
        _check_players("player_ids", request.player_ids)
        days = await self._days(request, total=request.total, all_time=request.all_time)
        whole = await self._has_checked(days)
        if request.all_time:
            # The index may have grown during that wait.
            days = await self._days(request, total=request.total, all_time=True)
        with known_versions():
            report = await Reporter(self._journal, days).report(request)
        report.behind = not whole
        return pb.GetReportResponse(report=report)

    async def FindEvents(
        self, request: pb.FindEventsRequest, caller: Caller
    ) -> pb.FindEventsResponse:
        days = await self._days(request)
        whole = await self._has_checked(days)
        response = await find_events(self._journal, days, request)
        response.behind = not whole
        return response

    @abstractmethod
    async def _is_behind(self) -> bool:
        """Whether a search may miss the latest hands. It may wait a moment for them."""

    @abstractmethod
    async def _has_checked(self, days: Days) -> bool:
        """Whether the index holds all of those days. It may wait some seconds for that."""

    @abstractmethod
    def _now_ms(self) -> int:
        """The moment that "today" goes by."""

    @abstractmethod
    def _secret(self, end: Fact) -> bytes:
        """The secret of the hand that ended so."""

    @abstractmethod
    async def _record(self, event: AuditEvent) -> None:
        """Commits an event to the audit log."""

    async def _days(
        self,
        request: pb.GetReportRequest | pb.FindEventsRequest,
        *,
        total: bool = False,
        all_time: bool = False,
    ) -> Days:
        floors = await read_calendar(self._journal)
        calendar = floors.replacing(request.time_zone, request.cut_off)
        first, last = request.first_day, request.last_day
        if all_time and first:
            raise Refused(CallReason.BAD_FIELD, "give a first day or all time, not both")
        if all_time:
            born, latest = await read_life(self._journal, calendar, self._now_ms())
            first, last = born.isoformat(), last or latest.isoformat()
        return Days(calendar, calendar.days(first, last, self._now_ms()), total=total)

    async def _of_player(
        self, request: pb.ReplayRequest, player_id: str
    ) -> AsyncIterator[list[TableEvent]]:
        await self._is_behind()
        span = request.from_ms, request.until_ms or LATEST
        hands = hands_of(self._journal, self._archived, player_id, span, follow=request.follow)
        history = HandsInOrder(self._journal, self._archived)
        async for hand in hands:
            versions = hand.first_version, hand.last_version
            yield await history.hand_events(hand.table_id, *versions)

    async def _of_table(self, request: pb.ReplayRequest) -> AsyncIterator[list[TableEvent]]:
        _check_any_table(request.table_id)
        hand, until_ms = min(request.hand, LATEST), request.until_ms or LATEST
        first, last = await self._history.versions_within(
            request.table_id, hand, request.from_ms, until_ms
        )
        after = min(max(first, request.after_version), LATEST)
        async for page in self._history.pages(request.table_id, after, follow=request.follow):
            events = [TableEvent.FromString(entry.body) for entry in page]
            end = next((e for e in events if e.hand >= hand > 0 and _ends_hand(e)), None)
            chosen = [e for e in events if e.hand == hand and not e.HasField("hand_shown")]
            if end and end.hand == hand:
                chosen += await self._history.shows_after(end)
            yield [
                e for e in (chosen if hand else events) if request.from_ms <= e.time_ms < until_ms
            ]
            if end or (events[-1].version >= last and events[-1].time_ms >= until_ms):
                return


def _check_any_table(table_id: str) -> None:
    """It refuses a tournament's own stream, whose events are not a table's."""
    if not is_tournament_table(table_id):
        check_table_id(table_id)


def _check_players(field: str, player_ids: MutableSequence[str]) -> None:
    if len(player_ids) > _MOST_PLAYERS:
        raise Refused(CallReason.BAD_FIELD, f"give at most {_MOST_PLAYERS} {field}")
    player_ids[:] = [check_text(field, each, MAX_ID_CHARS) for each in player_ids]


def _ends_hand(event: TableEvent) -> bool:
    return event.WhichOneof("fact") in HAND_ENDS


def _player_for(caller: Caller, asked: str) -> str:
    """The player whom a call is about. A player can ask about nobody else."""
    if caller.role != ROLE_PLAYER:
        return check_text("player_id", asked, MAX_ID_CHARS, empty=True)
    if asked not in ("", caller.subject):
        raise Refused(HistoryReason.NOT_YOUR_HISTORY)
    return caller.subject
