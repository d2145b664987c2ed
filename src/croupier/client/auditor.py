"""The auditor's calls: findings, past hands and balances, and reports."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from functools import partial
from typing import IO

from croupier.client.connection import Connection
from croupier.client.report_csv import LISTS, SHEETS
from croupier.client.request_ids import or_new
from croupier.gaming_days import Calendar
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.audit_log_pb2 import Acknowledgement, Finding
from croupier.v1.auditor_pb2_grpc import AuditorServiceStub
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.reports_pb2 import EventFilter, Report

_REPORT_DEADLINE_S = 120.0


class Auditor:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._call = connection, connection.call
        self._stub = AuditorServiceStub(connection.channel)

    async def status(self, *, catch_up: bool = False) -> pb.GetAuditStatusResponse:
        return await self._call(
            self._stub.GetAuditStatus, pb.GetAuditStatusRequest(catch_up=catch_up)
        )

    async def caught_up(self) -> pb.GetAuditStatusResponse:
        """Waits until all that was committed before the call is checked and can be found."""
        while not (status := await self.status(catch_up=True)).caught_up:
            pass
        return status

    async def acknowledge(
        self,
        findings: Iterable[str | Finding],
        reason: str,
        approver_token: str,
        *,
        request_id: str = "",
    ) -> Acknowledgement:
        """Acknowledges findings by id. Pass the whole of one that only `audit verify` found."""
        request = pb.AcknowledgeFindingsRequest(
            request_id=or_new(request_id), reason=reason, approver_token=approver_token
        )
        for found in findings:
            if isinstance(found, str):
                request.finding_ids.append(found)
            else:
                request.findings.append(found)
        return (await self._call(self._stub.AcknowledgeFindings, request)).acknowledgement

    async def calendar(self) -> Calendar:
        response = await self._call(self._stub.GetAuditCalendar, pb.GetAuditCalendarRequest())
        return Calendar.from_messages(response.periods)

    async def find_hands(
        self,
        *,
        table_id: str = "",
        player_id: str = "",
        from_ms: int = 0,
        until_ms: int = 0,
        min_size_cents: int = 0,
        page_size: int = 0,
        page_token: str = "",
        with_player_ids: Sequence[str] = (),
    ) -> pb.FindHandsResponse:
        """With `with_player_ids`, only the hands that all of those were dealt into as well."""
        request = pb.FindHandsRequest(
            table_id=table_id,
            player_id=player_id,
            from_ms=from_ms,
            until_ms=until_ms,
            with_player_ids=with_player_ids,
            min_size_cents=min_size_cents,
            page_size=page_size,
            page_token=page_token,
        )
        return await self._call(self._stub.FindHands, request)

    async def hand(
        self, table_id: str, hand: int, *, reveal: bool = False, reason: str = ""
    ) -> pb.GetHandResponse:
        request = pb.GetHandRequest(table_id=table_id, hand=hand, reveal=reveal, reason=reason)
        return await self._call(self._stub.GetHand, request)

    async def replay(
        self,
        *,
        table_id: str = "",
        hand: int = 0,
        player_id: str = "",
        after_version: int = 0,
        from_ms: int = 0,
        until_ms: int = 0,
        follow: bool = False,
    ) -> AsyncIterator[TableEvent]:
        request = pb.ReplayRequest(
            table_id=table_id,
            hand=hand,
            player_id=player_id,
            after_version=after_version,
            from_ms=from_ms,
            until_ms=until_ms,
            follow=follow,
        )
        async for response in self._connection.stream(self._stub.Replay, request):
            for event in response.events:
                yield event

    async def past_table(
        self, table_id: str, *, at_ms: int = 0, version: int = 0
    ) -> pb.GetPastTableResponse:
        request = pb.GetPastTableRequest(table_id=table_id, at_ms=at_ms, version=version)
        return await self._call(self._stub.GetPastTable, request)

    async def past_balance(self, player_id: str, at_ms: int) -> pb.GetPastBalanceResponse:
        request = pb.GetPastBalanceRequest(player_id=player_id, at_ms=at_ms)
        return await self._call(self._stub.GetPastBalance, request)

    async def fetch_export(
        self, out: IO[bytes], since: Mapping[str, int] | None = None
    ) -> dict[str, int]:
        """Writes an export, or its part after `since`. Gives the `since` of the next part."""
        request = pb.FetchExportRequest(since=since)
        positions: dict[str, int] = {}
        async for response in self._connection.stream(self._stub.FetchExport, request):
            positions.update(response.positions)
            out.write(response.data)
        return positions

    async def large_cash(self, first_day: str = "", last_day: str = "") -> Report:
        return await self.report(first_day, last_day, sheets=["large_cash"])

    async def report(
        self,
        first_day: str = "",
        last_day: str = "",
        *,
        time_zone: str = "",
        cut_off: str = "",
        sheets: Sequence[str] = SHEETS,
        events: EventFilter | None = None,
        without_events: bool = False,
        total: bool = False,
        all_time: bool = False,
        player_ids: Sequence[str] = (),
    ) -> Report:
        """The whole report, with its pages joined. Its figures are final unless `behind` is set.

        `total` adds up the days, and `all_time` begins at the floor's first.
        """
        if without_events:
            sheets = [sheet for sheet in sheets if sheet != "significant_events"]
        read = partial(
            self.report_page,
            time_zone=time_zone,
            cut_off=cut_off,
            sheets=sheets,
            events=events,
            total=total,
            player_ids=player_ids,
        )
        report = await read(first_day, last_day, all_time=all_time)
        while report.next_page_token:
            page = await read(report.first_day, report.last_day, page_token=report.next_page_token)
            for sheet in LISTS:
                getattr(report, sheet).extend(getattr(page, sheet))
            report.cut_short, report.next_page_token = page.cut_short, page.next_page_token
            report.behind |= page.behind
        return report

    async def report_page(
        self,
        first_day: str = "",
        last_day: str = "",
        *,
        time_zone: str = "",
        cut_off: str = "",
        sheets: Sequence[str] = SHEETS,
        events: EventFilter | None = None,
        page_token: str = "",
        total: bool = False,
        all_time: bool = False,
        player_ids: Sequence[str] = (),
    ) -> Report:
        request = pb.GetReportRequest(
            first_day=first_day,
            last_day=last_day,
            time_zone=time_zone,
            cut_off=cut_off,
            events=events,
            sheets=sheets,
            total=total,
            all_time=all_time,
            player_ids=player_ids,
            page_token=page_token,
        )
        response = await self._call(self._stub.GetReport, request, deadline_s=_REPORT_DEADLINE_S)
        return response.report

    async def find_events(
        self,
        first_day: str = "",
        last_day: str = "",
        *,
        time_zone: str = "",
        cut_off: str = "",
        filter: EventFilter | None = None,
        page_size: int = 0,
        page_token: str = "",
    ) -> pb.FindEventsResponse:
        """A page of the significant events of those days, the latest first."""
        request = pb.FindEventsRequest(
            first_day=first_day,
            last_day=last_day,
            time_zone=time_zone,
            cut_off=cut_off,
            filter=filter,
            page_size=page_size,
            page_token=page_token,
        )
        return await self._call(self._stub.FindEvents, request, deadline_s=_REPORT_DEADLINE_S)
