"""What Open Hand History says of the tournament that a hand belongs to. Pure."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from croupier.journal.entry import Entry
from croupier.v1.tournament_pb2 import TournamentEvent, TournamentSettings


class Bounty(NamedTuple):
    winner_seat: int
    loser_seat: int
    paid_cents: int


class _Bust(NamedTuple):
    table: int
    # The hand's showdown lies between these two positions of the tournament's log.
    between: range
    # By entry: the seats of the player who lost their chips, and of those who won them.
    seats: dict[int, int]


class TournamentRecord:
    """Follows a tournament's own events, from the first."""

    def __init__(self) -> None:
        self.settings, self.started_ms, self.version = TournamentSettings(), 0, 0
        self._seats: dict[int, int] = {}
        self._last_hand_end: dict[int, int] = {}
        self._busts: dict[int, _Bust] = {}
        self._bounties: dict[int, list[tuple[range, Bounty]]] = defaultdict(list)

    @property
    def is_enough(self) -> bool:
        """Whether later events would add nothing."""
        return bool(self.started_ms) and not self.settings.bounty_cents

    def follow(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            event, self.version = TournamentEvent.FromString(entry.body), entry.version
            match event.WhichOneof("fact"):
                case "announced":
                    self.settings = event.announced.settings
                case "level_begun":
                    self.started_ms = self.started_ms or event.time_ms
                case "seats_drawn":
                    self._seats |= {each.entry: each.seat for each in event.seats_drawn.seats}
                case "player_moved":
                    self._seats[event.player_moved.to.entry] = event.player_moved.to.seat
                case "hand_ended":
                    self._note_busts(event.hand_ended, entry.position)
                case "eliminated":
                    self._note_bounties(event.eliminated)

    def bounties(self, table: int, showdown_position: int) -> list[Bounty]:
        return [each for between, each in self._bounties[table] if showdown_position in between]

    def _note_busts(self, ended: TournamentEvent.HandEnded, position: int) -> None:
        between = range(self._last_hand_end.get(ended.table, 0), position)
        self._last_hand_end[ended.table] = position
        for result in ended.results:
            if result.beaten_by:
                seats = {each: self._seats[each] for each in (result.entry, *result.beaten_by)}
                self._busts[result.entry] = _Bust(ended.table, between, seats)

    def _note_bounties(self, eliminated: TournamentEvent.Eliminated) -> None:
        for knockout in eliminated.knockouts:
            if bust := self._busts.pop(knockout.entry, None):
                loser = bust.seats[knockout.entry]
                self._bounties[bust.table] += [
                    (bust.between, Bounty(bust.seats[won.entry], loser, won.paid_cents))
                    for won in knockout.bounties
                    if won.entry in bust.seats
                ]
