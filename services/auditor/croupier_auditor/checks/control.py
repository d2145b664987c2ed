"""Who was barred, and which tables were frozen, at each position of the control log."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from croupier.games.table import Table
from croupier.journal import Entry
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.witness import starters

KINDS_THAT_BIND = ("player_barred", "table_frozen", "table_released")

_FOR_EVER_MS = 2**64


class Ban(NamedTuple):
    """Of a player or of a table. A table's release is a ban that is over at once."""

    position: int
    time_ms: int
    until_ms: int


class Breach(NamedTuple):
    ban: Ban
    how: str

    def __str__(self) -> str:
        return f"{self.how} at control position {self.ban.position}"


class ControlHistory:
    def __init__(self) -> None:
        self.position = 0
        self._bars: dict[str, list[Ban]] = defaultdict(list)
        self._freezes: dict[str, list[Ban]] = defaultdict(list)

    def add(self, entry: Entry, event: ControlEvent) -> None:
        place = entry.position, entry.time_ms
        match event.WhichOneof("fact"):
            case "player_barred":
                bar = event.player_barred
                self._bars[bar.player_id].append(Ban(*place, bar.until_ms))
            case "table_frozen":
                self._freezes[event.table_frozen.table_id].append(Ban(*place, _FOR_EVER_MS))
            case "table_released":
                self._freezes[event.table_released.table_id].append(Ban(*place, 0))

    def left_out(self, entry: Entry, event: LedgerEvent, name: str) -> str | None:
        """What the wallet had to add to the control log with this ledger entry, and did not."""
        match name:
            case "self_excluded" | "time_limit_reached":
                until_ms = getattr(event, name).until_ms
                bans, due = self._bars.get(event.player_id), f"a bar of {event.player_id}"
            case "event_set_aside" if event.event_set_aside.fault:
                until_ms = _FOR_EVER_MS
                bans, due = self._freezes.get(event.table_id), f"a freeze of {event.table_id}"
            case "freeze_lifted":
                until_ms = 0
                bans, due = self._freezes.get(event.table_id), f"a release of {event.table_id}"
            case _:
                return None
        # One commit holds both entries, and gives them one time.
        written = ((ban.time_ms, ban.until_ms) for ban in reversed(bans or ()))
        return None if (entry.time_ms, until_ms) in written else due

    def objection(self, event: TableEvent, breach: Breach | None) -> str | None:
        """Why a hand should not have started, by what its dealer says that it had read."""
        seen = event.hand_started.control_position
        if seen > self.position:
            return f"it cites control position {seen}, and that log ends at {self.position}"
        return str(breach) if breach and breach.ban.position <= seen else None

    def breach(self, table: Table, event: TableEvent) -> Breach | None:
        """The first ban that a hand goes against, of those it had read or that predate it."""
        if not self._bars and table.id not in self._freezes:
            return None
        seen, now_ms = event.hand_started.control_position, event.time_ms
        binding = [
            each
            for each in self._bans_on(table, event)
            if each.ban.until_ms > now_ms
            and (each.ban.position <= seen or each.ban.time_ms <= now_ms)
        ]
        return min(binding, default=None)

    def _bans_on(self, table: Table, event: TableEvent) -> Iterator[Breach]:
        started, freezes = event.hand_started, self._freezes.get(table.id, ())
        read = [each for each in freezes if each.position <= started.control_position]
        unread = [each for each in freezes[len(read) :] if each.time_ms <= event.time_ms]
        for freeze in read[-1:] + unread[-1:]:
            yield Breach(freeze, "a hand starts, though the table was frozen")
        for player in starters(started):
            sitting = table.sittings.get(player.sitting)
            for bar in self._bars.get(sitting.player_id, ()) if sitting else ():
                yield Breach(bar, f"seat {player.seat} is dealt in, though barred")
