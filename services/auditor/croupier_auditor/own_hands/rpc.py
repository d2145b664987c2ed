"""The gRPC call that gives a player their hands."""

from collections.abc import AsyncIterator

from croupier.journal import Journal
from croupier.runtime.security.identity import Caller
from croupier.tournament_ids import own_stream, table_number, tournament_of
from croupier.v1.auditor_pb2 import GetAuditStatusRequest, GetHandRequest, GetHandResponse
from croupier.v1.own_hands_pb2 import DownloadHandsRequest, DownloadHandsResponse
from croupier_auditor.index.batch import HandRow
from croupier_auditor.index.places import position_of
from croupier_auditor.own_hands import holdem
from croupier_auditor.own_hands.names import NamesSeen
from croupier_auditor.own_hands.tournaments import TournamentRecord
from croupier_auditor.queries.archived_index import ArchivedIndex
from croupier_auditor.queries.hands_in_order import HandsInOrder
from croupier_auditor.queries.history import LATEST
from croupier_auditor.queries.search import hands_of
from croupier_auditor.rpc import AuditorServicer

# The games that the format has.
_WRITERS = {"holdem": holdem.write_hand}
# A player is in few tournaments at once, and their hands come in the order of time.
_TOURNAMENTS_KEPT = 32


class OwnHandsServicer:
    def __init__(self, journal: Journal, auditor: AuditorServicer, currency: str) -> None:
        self._journal, self._auditor, self._currency = journal, auditor, currency
        self._archived = ArchivedIndex(journal)

    async def DownloadHands(
        self, request: DownloadHandsRequest, caller: Caller
    ) -> AsyncIterator[DownloadHandsResponse]:
        names, tournaments = None, dict[str, TournamentRecord]()
        span_ms = request.from_ms, request.until_ms or LATEST
        # Gives the index a moment to take in the hand that has just ended.
        await self._auditor.GetAuditStatus(GetAuditStatusRequest(catch_up=True), caller)
        rows = hands_of(self._journal, self._archived, caller.subject, span_ms, follow=False)
        history = HandsInOrder(self._journal, self._archived)
        async for row in rows:
            if row.voided or row.game not in _WRITERS:
                continue
            # This is the call behind the player's replays, so both show the same cards.
            asked = GetHandRequest(table_id=row.table_id, hand=row.hand)
            hand = await self._auditor.recall_hand(history, asked, caller)
            names = names or await NamesSeen.since(self._journal, caller.subject, row.ended_ms)
            record, bounties = None, []
            if tournament_id := tournament_of(row.table_id):
                record = await self._tournament(tournament_id, tournaments)
                bounties = record.bounties(table_number(row.table_id), position_of(row.place))
            by_sitting = await names.in_hand(row, _player_ids(row, hand))
            context = holdem.HandContext(row.place, self._currency, by_sitting, record, bounties)
            yield DownloadHandsResponse(text=_WRITERS[row.game](hand, context))

    async def _tournament(
        self, tournament_id: str, kept: dict[str, TournamentRecord]
    ) -> TournamentRecord:
        record = kept[tournament_id] = kept.pop(tournament_id, TournamentRecord())
        if len(kept) > _TOURNAMENTS_KEPT:
            del kept[next(iter(kept))]
        while not record.is_enough and (
            page := await self._journal.stream(own_stream(tournament_id), record.version)
        ):
            record.follow(page)
        return record


def _player_ids(row: HandRow, hand: GetHandResponse) -> dict[int, str]:
    """By sitting. The index lists the players in the order of the showdown's results."""
    sittings = (each.sitting for step in hand.steps for each in step.event.showdown.results)
    return dict(zip(sittings, row.player_ids, strict=True))
