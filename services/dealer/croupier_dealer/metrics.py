"""The dealer's metrics."""

import collections
from collections.abc import Iterable

from prometheus_client import Counter, Gauge, Histogram

from croupier.enum_words import enum_word
from croupier.games.physical.hand import PhysicalHand
from croupier.games.table.state import Table
from croupier.runtime.metrics import LATENCY_BUCKETS_S, ActiveGauge
from croupier.tournaments.state import Tournament
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE, VoidCause
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED, TableStatus

EVENTS = Counter("croupier_dealer_events", "Journal entries committed", ["kind"])
HANDS = Counter("croupier_hands", "Hands played to their showdown", ["game"])
_VOIDS = Counter("croupier_voids", "Hands voided", ["cause"])
# Each series is made at start-up, since Prometheus sees no increase in a series' first sample.
VOIDS = {
    cause: _VOIDS.labels(enum_word(VoidCause, cause))
    for cause in VoidCause.values()[1:]
    # A restore writes its voids itself.
    if cause != VOID_CAUSE_RESTORE
}
STREAM_COMMANDS = Counter("croupier_dealer_stream_commands", "Commands received on streams")
SLOW_TERMINALS = Counter("croupier_dealer_slow_terminals", "Streams dropped for not reading")
RELOADS = Counter("croupier_dealer_shifts", "Times that the dealer loaded its tables afresh")
COMMIT_ENTRIES = Histogram(
    "croupier_dealer_commit_entries", "Entries in a commit", buckets=(1, 4, 16, 64, 256, 1024, 4096)
)
COMMIT_SECONDS = Histogram(
    "croupier_dealer_commit_seconds", "Time to commit a batch", buckets=LATENCY_BUCKETS_S
)
LOGS = Gauge("croupier_dealer_logs", "Table logs that this dealer holds")
TABLES = ActiveGauge("croupier_tables", "Tables that are not closed", ["status"])
CLOSED_LOADED = ActiveGauge(
    "croupier_dealer_closed_tables_loaded", "Closed tables that are in memory"
)
PLAYERS = ActiveGauge("croupier_players_seated", "Sittings with a seat")
STUCK = ActiveGauge("croupier_tables_stuck", "Tables whose hand has stood still past every clock")
OVERDUE = ActiveGauge(
    "croupier_tables_overdue", "Tables that have waited two minutes for a real card"
)
QUARANTINED = ActiveGauge("croupier_tables_quarantined", "Tables stopped by an error in the dealer")
TOURNAMENTS = ActiveGauge("croupier_tournaments", "Tournaments that have not ended", ["status"])
TOURNAMENT_PLAYERS = ActiveGauge(
    "croupier_tournament_players", "Players who are in those", ["status"]
)
TOURNAMENTS_QUARANTINED = ActiveGauge(
    "croupier_tournaments_quarantined", "Tournaments stopped by an error in the dealer"
)

_STUCK_AFTER_MS = 10_000


def set_table_gauges(tables: Iterable[Table], now_ms: int) -> None:
    statuses, players, stuck, overdue = collections.Counter[int](), 0, 0, 0
    for table in tables:
        statuses[table.status] += 1
        players += len(table.sittings) - len(table.waiting_list)
        if table.hand is None or table.status == TABLE_STATUS_PAUSED:
            continue
        if isinstance(table.hand, PhysicalHand) and table.hand.wait:
            overdue += table.hand.overdue
        else:
            stuck += now_ms > table.clock_ends_ms + table.settings.time_bank_ms + _STUCK_AFTER_MS
    for status in TableStatus.values()[1:]:
        is_closed = status == TABLE_STATUS_CLOSED
        gauge = CLOSED_LOADED if is_closed else TABLES.labels(enum_word(TableStatus, status))
        gauge.set(statuses[status])
    PLAYERS.set(players)
    STUCK.set(stuck)
    OVERDUE.set(overdue)


def set_tournament_gauges(tournaments: Iterable[Tournament], quarantined: int) -> None:
    left: dict[str, list[int]] = {"registering": [], "running": [], "paused": []}
    for each in tournaments:
        in_play = "running" if each.has_started else "registering"
        left[in_play if each.paused_ms is None else "paused"].append(len(each.left))
    for status, counts in left.items():
        TOURNAMENTS.labels(status).set(len(counts))
        TOURNAMENT_PLAYERS.labels(status).set(sum(counts))
    TOURNAMENTS_QUARANTINED.set(quarantined)
