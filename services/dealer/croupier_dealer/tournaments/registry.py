"""The tournaments that this dealer runs: announcing, loading and finding them.

One that has ended leaves memory, and is read from the journal when somebody asks for it.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import partial

import structlog

from croupier.games.table.state import Table
from croupier.journal import ArchiveError, Chain, Entry, table_log
from croupier.refusals import CallReason, Refused
from croupier.tournament_ids import (
    is_tournament_id,
    own_stream,
    series_of,
    table_id,
    tournament_id,
    tournament_of,
)
from croupier.tournaments import hand_reports
from croupier.tournaments.draws import DrawSecrets
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.settings import successor
from croupier.tournaments.state import Tournament
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.tournament_pb2 import TournamentEvent, TournamentSettings
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.reasons import DealerReason
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.registry import TableRegistry
from croupier_dealer.tournaments.live_tournament import LiveTournament, TournamentContext
from croupier_dealer.tournaments.recovery import (
    DamagedTournament,
    Recovered,
    last_in_series,
    recover,
)

log = structlog.get_logger()

MAX_TOURNAMENTS = 1_000
_ENDED_KEPT = 32
_MOST_HAND_ENTRIES = 10_000


class TournamentRegistry:
    def __init__(
        self,
        deps: Dependencies,
        commits: GroupCommit,
        tables: TableRegistry,
        ask_wallet: Callable[[LiveTournament, Entry], None],
    ) -> None:
        self.running: dict[str, LiveTournament] = {}
        # Tournaments that could not be loaded, so that there is no copy in memory.
        self.damaged: set[str] = set()
        self._deps, self._commits, self._tables = deps, commits, tables
        self._context = TournamentContext(deps, commits, tables, self._on_event, set())
        self._ask_wallet = ask_wallet
        self._loaded: dict[str, Chain] = {}
        self._ended: OrderedDict[str, LiveTournament] = OrderedDict()
        self._last_numbers: dict[str, int] = {}  # by series
        # Held while an ended or a quarantined tournament is read, so that callers share the work.
        self._reading = asyncio.Lock()

    def chain_of(self, series: str) -> Chain:
        """The log of a series' events. Otherwise the refusal says which dealer has it."""
        chain = self._tables.chain_of(own_stream(tournament_id(series, 1)))
        if self._loaded.get(chain.log) is not chain:
            raise Refused(CallReason.NOT_READY, "the tournaments are being loaded")
        return chain

    def logs(self) -> list[str]:
        if self._loaded != self._tables.chains:
            raise Refused(CallReason.NOT_READY, "the tournaments are being loaded")
        return list(self._loaded)

    def tournament(self, own_id: str) -> LiveTournament:
        """One that `find` has just given, ready for a command."""
        self.chain_of(series_of(own_id))
        if own_id in self.damaged:
            raise Refused(TournamentReason.TOURNAMENT_QUARANTINED, own_id)
        if (live := self.running.get(own_id) or self._ended.get(own_id)) is None:
            raise Refused(CallReason.NOT_READY, "the tournament is being looked up")
        live.direct()
        live.check_live()
        return live

    def running_as_it_is(self, own_id: str) -> Tournament:
        """Its state, for a command at one of its tables, which the director must not move now."""
        if (live := self.running.get(own_id)) is None:
            raise Refused(CallReason.NOT_READY, "the tournament is being loaded")
        live.check_live()
        return live.tournament

    async def find(self, own_id: str) -> LiveTournament:
        if not is_tournament_id(own_id):
            raise Refused(TournamentReason.NO_SUCH_TOURNAMENT, repr(own_id[:50]))
        chain = self.chain_of(series_of(own_id))
        if not self._is_known(own_id):
            async with self._reading:
                await self._commits.committed()
                if not self._is_known(own_id) and not await self._load(chain, own_id):
                    raise Refused(TournamentReason.NO_SUCH_TOURNAMENT, repr(own_id))
        return self.tournament(own_id)

    async def look_up_series(self, series: str) -> None:
        """Learns the number of the series' latest event, which `announce` needs."""
        if series not in self._last_numbers:
            chain = self.chain_of(series)
            number = await last_in_series(self._deps.journal, series)
            if self.chain_of(series) is chain:
                self._last_numbers.setdefault(series, number)

    def to_announce(self, series: str, settings: TournamentSettings) -> LiveTournament:
        """A new tournament, whose `announcement` must be played at once."""
        chain = self.chain_of(series)
        if series not in self._last_numbers:
            raise Refused(CallReason.NOT_READY, "the series is being looked up")
        return self._new(chain, series, settings)

    def check_room(self) -> None:
        if len(self.running) >= MAX_TOURNAMENTS:
            raise Refused(DealerReason.TOO_MANY, f"{MAX_TOURNAMENTS} tournaments a dealer")

    async def load_log(self, chain: Chain, streams: Iterable[str], stopped_ms: int) -> None:
        """Goes on with a log's tournaments, whose tables are loaded, and opens missing seeds."""
        own_ids = sorted(map(tournament_of, streams))
        seeds = [each for each in self._deps.tournament_seeds if _log_of(each) == chain.log]
        for series in sorted({*map(series_of, own_ids), *seeds}):
            self._last_numbers[series] = await last_in_series(self._deps.journal, series)
        for own_id in own_ids:
            try:
                await self._load(chain, own_id, stopped_ms)
            except ArchiveError:
                log.exception("tournament quarantined", tournament=own_id)
                self.damaged.add(own_id)
            if ended := self._ended.get(own_id):
                self._list_as_ended(ended)
        self._loaded[chain.log] = chain
        for series in seeds:
            settings, now_ms = self._deps.tournament_seeds[series], self._deps.now_ms()
            if not self._last_numbers[series]:
                is_past = 0 < settings.starts_ms <= now_ms
                self._open(chain, series, successor(settings, now_ms) if is_past else settings)

    def unload_log(self, log_name: str) -> None:
        self._loaded.pop(log_name, None)
        for kept in (self.running, self._ended):
            for own_id in [each for each, live in kept.items() if live.chain.log == log_name]:
                kept.pop(own_id).end(Refused(CallReason.NOT_READY, "the tournament is moving"))
        self.damaged = {each for each in self.damaged if _log_of(series_of(each)) != log_name}
        numbers = self._last_numbers.items()
        self._last_numbers = {series: n for series, n in numbers if _log_of(series) != log_name}

    def end_all(self, cause: Refused) -> None:
        for live in (*self.running.values(), *self._ended.values()):
            live.end(cause)

    async def end_quarantine(self, own_id: str, order: TablePrivate) -> None:
        """Loads a quarantined tournament again, paused, since the director may be what failed."""
        if not self._is_quarantined(own_id):
            return
        async with self._reading:
            if self._is_quarantined(own_id):
                chain = self.chain_of(series_of(own_id))
                for each in [*self._tables.tables, *self._tables.damaged]:
                    if tournament_of(each) == own_id:
                        copy = await self._tables.reload(each)
                        if copy and self._tables.can_reinstate(copy):
                            self._tables.reinstate(copy)
                await self._commits.committed()
                await self._load(chain, own_id, pause=order)

    def hand_ended(self, table: LiveTable, end: TableEvent) -> None:
        """If its tournament is not in play, the hand is reported when that is next loaded."""
        if live := self.running.get(table.table.settings.tournament_id):
            live.hand_ended(table, end)

    def table_failed(self, table: Table, error: Exception) -> None:
        if live := self.running.get(table.settings.tournament_id):
            live.quarantine(error)

    def direct_all(self) -> None:
        for live in list(self.running.values()):
            live.direct()

    def _is_known(self, own_id: str) -> bool:
        return own_id in self.running or own_id in self._ended or own_id in self.damaged

    def _is_quarantined(self, own_id: str) -> bool:
        live = self.running.get(own_id)
        return own_id in self.damaged or (live is not None and live.quarantined)

    async def _load(
        self, chain: Chain, own_id: str, stopped_ms: int = 0, pause: TablePrivate | None = None
    ) -> bool:
        """Returns whether the journal has the tournament."""
        was_known = self._is_known(own_id)
        try:
            recovered = await recover(self._deps.journal, self._deps.dealer_seal, own_id)
            # It may have been announced while the journal was read, and may even have ended.
            if self._is_known(own_id) and not was_known:
                return True
            if recovered is None:
                return False
            ends = await self._unreported_hands(recovered)
        except DamagedTournament:
            self._check_held(chain)
            log.exception("tournament quarantined", tournament=own_id)
            self.damaged.add(own_id)
            return True
        self._check_held(chain)
        tournament = recovered.tournament
        live = LiveTournament(self._context, chain, tournament, recovered.draws)
        self.damaged.discard(own_id)
        if tournament.ended:
            self._keep_ended(live)
            return True
        self.running[own_id] = live
        for request in recovered.requests:
            self._ask_wallet(live, request)
        if tournament.has_started:
            self._open_missing_successor(live)
        live.resume(stopped_ms, ends, pause)
        return True

    def _open_missing_successor(self, live: LiveTournament) -> None:
        """An error at an event's start may have kept the next of its series from opening."""
        tournament = live.tournament
        series = series_of(tournament.id)
        if tournament.id == tournament_id(series, self._last_numbers.get(series, 0)):
            try:
                self._open(live.chain, series, successor(tournament.settings, live.now_ms()))
            except Exception as error:
                live.quarantine(error)

    def _check_held(self, chain: Chain) -> None:
        if self._tables.chains.get(chain.log) is not chain:
            raise Refused(CallReason.NOT_READY, "the tournament is moving")

    async def _unreported_hands(self, recovered: Recovered) -> list[TournamentFact]:
        """Reports of the hands that ended, or that a restore voided, with no tournament in play."""
        tournament, reports = recovered.tournament, dict[int, TournamentFact]()
        tables = {n: self._tables.tables.get(table_id(tournament.id, n)) for n in tournament.tables}
        # Another hand may end during each read, so look again until none has.
        while True:
            if any(live is None or live.ended for live in tables.values()):
                raise DamagedTournament(f"{tournament.id}: one of its tables is quarantined")
            ended = [
                (number, live)
                for number, live in tables.items()
                if live and live.table.hand is None
                if number not in tournament.idle and number not in reports
            ]
            if not ended:
                return list(reports.values())
            for number, live in ended:
                reports[number] = await _report(tournament, live, recovered.begun_at[number])

    def _on_event(self, live: LiveTournament, event: TournamentEvent) -> None:
        tournament = live.tournament
        series = series_of(tournament.id)
        if event.version == 1:
            self.running[tournament.id] = live
            self._last_numbers[series] += 1
        elif event.level_begun.level == 1 or event.cancelled.too_few:
            self._open(live.chain, series, successor(tournament.settings, event.time_ms))
        elif event.HasField("ended"):
            del self.running[tournament.id]
            self._keep_ended(live)
            self._list_as_ended(live)

    def _open(self, chain: Chain, series: str, settings: TournamentSettings | None) -> None:
        if settings is not None:
            live = self._new(chain, series, settings)
            live.play(live.announcement())

    def _new(self, chain: Chain, series: str, settings: TournamentSettings) -> LiveTournament:
        tournament = Tournament(tournament_id(series, self._last_numbers[series] + 1), settings)
        draws = DrawSecrets(self._deps.new_secret(), settings)
        return LiveTournament(self._context, chain, tournament, draws)

    def _list_as_ended(self, live: LiveTournament) -> None:
        self._tables.closed.index.add_tournament(live.views.public(live.now_ms()))

    def _keep_ended(self, live: LiveTournament) -> None:
        self._ended[live.tournament.id] = live
        if len(self._ended) > _ENDED_KEPT:
            self._ended.popitem(last=False)


async def _report(tournament: Tournament, live: LiveTable, begun_at: int) -> TournamentFact:
    table = live.table
    try:
        entries = await live.history(table.start_version, _MOST_HAND_ENTRIES)
    except Refused:
        if not live.quarantined:
            raise
        entries = []
    for entry in entries:
        if entry.kind in ("showdown", "void") and entry.position > begun_at:
            end = TableEvent.FromString(entry.body)
            return hand_reports.report(tournament, end, partial(_entry_of, table))
    raise DamagedTournament(f"{tournament.id}: the end of the hand at {table.id} cannot be read")


def _entry_of(table: Table, sitting: int) -> int:
    return table.sittings[sitting].entry


def _log_of(series: str) -> str:
    return table_log(own_stream(tournament_id(series, 1)))
