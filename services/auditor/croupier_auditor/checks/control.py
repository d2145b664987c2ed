"""Who was barred, and which tables were frozen, at each position of the control log.

A hand is judged by the position that it cites, so a crooked dealer would cite an old one. An honest
dealer does too, for a second, and may be an hour late on waking from a freeze. But one that works
reads the log each second, so the minutes in which it dealt against a ban count against it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from croupier.games.table import Table
from croupier.journal import Entry, table_log
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.pace import MINUTE_MS, WORKING_MINUTES
from croupier_auditor.checks.witness import starters

KINDS_THAT_BIND = ("player_barred", "table_frozen", "table_released")

_FOR_EVER_MS = 2**64


class _Ban(NamedTuple):
    """Of a player or of a table. A table's release is a ban that is over at once."""

    position: int
    time_ms: int
    until_ms: int


class ControlHistory:
    def __init__(self) -> None:
        self.position = 0
        # By table log and control position: the minutes in which hands went against that ban.
        self.unheeded: dict[str, list[int]] = {}
        self._bars: dict[str, list[_Ban]] = defaultdict(list)
        self._freezes: dict[str, list[_Ban]] = defaultdict(list)

    def add(self, entry: Entry, event: ControlEvent) -> None:
        place = entry.position, entry.time_ms
        match event.WhichOneof("fact"):
            case "player_barred":
                bar = event.player_barred
                self._bars[bar.player_id].append(_Ban(*place, bar.until_ms))
            case "table_frozen":
                self._freezes[event.table_frozen.table_id].append(_Ban(*place, _FOR_EVER_MS))
            case "table_released":
                self._freezes[event.table_released.table_id].append(_Ban(*place, 0))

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

    def objection(self, table: Table, event: TableEvent) -> str | None:
        """Why a hand should not have started. Ask once for each hand."""
        seen = event.hand_started.control_position
        if seen > self.position:
            return f"it cites control position {seen}, and that log ends at {self.position}"
        if not self._bars and table.id not in self._freezes:
            return None
        for ban, breach in self._bans_on(table, event):
            if ban.until_ms <= event.time_ms:
                continue
            if ban.position <= seen:
                return f"{breach} at control position {ban.position}"
            if ban.time_ms <= event.time_ms and self._note_unheeded(ban, event) >= WORKING_MINUTES:
                return (
                    f"{breach} at control position {ban.position}. It cites {seen},"
                    f" and hands have gone against that entry in {WORKING_MINUTES} minutes"
                )
        return None

    def _bans_on(self, table: Table, event: TableEvent) -> Iterator[tuple[_Ban, str]]:
        started, freezes = event.hand_started, self._freezes.get(table.id, ())
        read = [each for each in freezes if each.position <= started.control_position]
        unread = [each for each in freezes[len(read) :] if each.time_ms <= event.time_ms]
        for freeze in read[-1:] + unread[-1:]:
            yield freeze, "a hand starts, though the table was frozen"
        for player in starters(started):
            sitting = table.sittings.get(player.sitting)
            for bar in self._bars.get(sitting.player_id, ()) if sitting else ():
                yield bar, f"seat {player.seat} is dealt in, though barred"

    def _note_unheeded(self, ban: _Ban, event: TableEvent) -> int:
        """Gives the number of minutes so far. Each log counts its own, as one dealer writes it."""
        minutes = self.unheeded.setdefault(f"{table_log(event.table_id)}/{ban.position}", [])
        if len(minutes) < WORKING_MINUTES and (minute := event.time_ms // MINUTE_MS) not in minutes:
            minutes.append(minute)
        return len(minutes)
