"""Who was barred, and what was frozen or shut, at each position of the control log."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, takewhile
from typing import NamedTuple

from croupier.games.table.state import Table
from croupier.journal.entry import Entry
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent

KINDS_THAT_BIND = (
    *("player_barred", "bar_lifted", "table_frozen", "table_released"),
    *("floor_shut", "floor_reopened"),
)

_FOR_EVER_MS = 2**64


class Ban(NamedTuple):
    """A ban on a player, a table or the floor. An `until_ms` of 0 lifts the earlier ones."""

    position: int
    time_ms: int
    until_ms: int
    # True if only a later entry ends it. Release 0.1.0's bars ended by the dealer's clock.
    until_lifted: bool = False


class Breach(NamedTuple):
    ban: Ban
    how: str

    def __str__(self) -> str:
        return f"{self.how} at control position {self.ban.position}"


class Bans(NamedTuple):
    """All bans on one player, one table or the floor, and the words for breaking them."""

    in_order: Sequence[Ban]
    how: str

    def in_force(self, after: int, last: int, now_ms: int) -> Iterator[Breach]:
        """The bans set after one control position, and neither lifted by `last` nor run out."""
        within = [ban for ban in self.in_order if after < ban.position <= last]
        for ban in takewhile(lambda ban: ban.until_ms, reversed(within)):
            if ban.until_lifted or ban.until_ms > now_ms:
                yield Breach(ban, self.how)


class ControlHistory:
    def __init__(self) -> None:
        self.position = 0
        self._bars: dict[str, list[Ban]] = defaultdict(list)
        # The house's own bans, which end apart from a player's exclusions and breaks.
        self._house_bans: dict[str, list[Ban]] = defaultdict(list)
        self._freezes: dict[str, list[Ban]] = defaultdict(list)
        self._shutdowns: list[Ban] = []

    @property
    def was_ever_shut(self) -> bool:
        return bool(self._shutdowns)

    def add(self, entry: Entry, event: ControlEvent) -> None:
        ban = partial(Ban, entry.position, entry.time_ms)
        match event.WhichOneof("fact"):
            case "player_barred" if event.player_barred.ban:
                bar = event.player_barred
                self._house_bans[bar.player_id].append(ban(bar.until_ms or _FOR_EVER_MS, True))
            case "bar_lifted" if event.bar_lifted.ban:
                self._house_bans[event.bar_lifted.player_id].append(ban(0))
            case "player_barred":
                bar = event.player_barred
                self._bars[bar.player_id].append(ban(bar.until_ms, bar.until_lifted))
            case "bar_lifted":
                self._bars[event.bar_lifted.player_id].append(ban(0))
            case "table_frozen":
                self._freezes[event.table_frozen.table_id].append(ban(_FOR_EVER_MS))
            case "table_released":
                self._freezes[event.table_released.table_id].append(ban(0))
            case "floor_shut":
                self._shutdowns.append(ban(_FOR_EVER_MS))
            case "floor_reopened":
                self._shutdowns.append(ban(0))

    def by_first_position(self) -> dict[int, Sequence[Ban]]:
        """The bans on each player, each table and the floor, by the position of their first."""
        keyed = (each.values() for each in (self._bars, self._house_bans, self._freezes))
        return {bans[0].position: bans for bans in chain([self._shutdowns], *keyed) if bans}

    def left_out(self, entry: Entry, event: LedgerEvent, name: str) -> str | None:
        """What the wallet had to add to the control log with this ledger entry, and did not."""
        match name:
            case "self_excluded" | "time_limit_reached" | "bar_reinstated":
                until_ms = getattr(event, name).until_ms
                bans, due = self._bars.get(event.player_id), f"a bar of {event.player_id}"
            case "bar_lifted":
                until_ms = 0
                bans, due = self._bars.get(event.player_id), f"an end of {event.player_id}'s bar"
            case "player_banned" | "ban_reinstated":
                until_ms = getattr(event, name).until_ms or _FOR_EVER_MS
                bans, due = self._house_bans.get(event.player_id), f"a ban of {event.player_id}"
            case "ban_lifted" | "ban_ended":
                until_ms, due = 0, f"an end of {event.player_id}'s ban"
                bans = self._house_bans.get(event.player_id)
            case "event_set_aside" if event.event_set_aside.fault:
                until_ms = _FOR_EVER_MS
                bans, due = self._freezes.get(event.table_id), f"a freeze of {event.table_id}"
            case "freeze_lifted":
                until_ms = 0
                bans, due = self._freezes.get(event.table_id), f"a release of {event.table_id}"
            case "floor_restored":
                until_ms, bans, due = _FOR_EVER_MS, self._shutdowns, "a shutting of the floor"
            case "floor_reopened":
                until_ms, bans, due = 0, self._shutdowns, "a reopening of the floor"
            case _:
                return None
        # Matches by time, since the wallet commits both entries together with the same time.
        written = ((ban.time_ms, ban.until_ms) for ban in reversed(bans or ()))
        return None if (entry.time_ms, until_ms) in written else due

    def objection(self, event: TableEvent, bans: Sequence[Bans]) -> str | None:
        """Why a hand should not have started, by what its dealer says that it had read."""
        seen = event.hand_started.control_position
        if seen > self.position:
            return f"it cites control position {seen}, and that log ends at {self.position}"
        breaches = [breach for each in bans for breach in each.in_force(0, seen, event.time_ms)]
        return str(min(breaches)) if breaches else None

    def bans_on(self, table: Table, event: TableEvent) -> list[Bans]:
        """Every ban ever put on the floor, the table or the players of this hand."""
        found = []
        if self._shutdowns:
            found.append(Bans(self._shutdowns, "a hand starts, though the floor was shut"))
        if freezes := self._freezes.get(table.id):
            found.append(Bans(freezes, "a hand starts, though the table was frozen"))
        has_any = self._bars or self._house_bans
        for player in table.game.starters(event.hand_started) if has_any else ():
            sitting = table.sittings.get(player.sitting)
            # A tournament deals a barred player in, and the table then plays for them.
            if sitting and sitting.entry and sitting.absent:
                continue
            if sitting and (bars := self._bars.get(sitting.player_id)):
                found.append(Bans(bars, f"seat {player.seat} is dealt in, though barred"))
            if sitting and (bans := self._house_bans.get(sitting.player_id)):
                found.append(Bans(bans, f"seat {player.seat} is dealt in, though banned"))
        return found
