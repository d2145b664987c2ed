"""Who is dealt in, and where the button and the blinds go, by the dead button rule.

The big blind moves on to the next player every hand. The small blind goes to the seat that had the
big blind, and the button to the seat that had the small, whether or not anyone is still there.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from croupier.games.game import SEAT, Sitting
from croupier.v1.holdem_pb2 import HoldemSettings, HoldemStart

MAX_SEATS = 10


@dataclass(slots=True)
class Rotation:
    """What the last hand left behind."""

    small_blind_seat: int = 0
    big_blind_seat: int = 0
    was_new_game: bool = False
    # Sittings. Anyone not in the first list owes a big blind, as a newcomer does.
    paid_big_blind: list[int] = field(default_factory=list)
    owe_dead_blind: list[int] = field(default_factory=list)
    # The `HoldemStart` of a misdeal that has yet to be played, in hexadecimal.
    misdealt_start: str = ""

    def remember(self, start: HoldemStart, dealt_in: Iterable[int]) -> None:
        self.small_blind_seat, self.big_blind_seat = start.small_blind_seat, start.big_blind_seat
        self.was_new_game, self.misdealt_start = start.new_game, ""
        self.paid_big_blind = list(dealt_in)
        self.owe_dead_blind = []
        for onlooker in start.onlookers[:]:
            if not onlooker.owes_big_blind:
                self.paid_big_blind.append(onlooker.sitting)
            if onlooker.owes_dead_blind:
                self.owe_dead_blind.append(onlooker.sitting)

    def line_up(
        self,
        start: HoldemStart,
        rules: HoldemSettings,
        ready: list[Sitting],
        seated: Sequence[Sitting],
    ) -> None:
        """Fills in the next hand's start. At least two of those seated are ready."""
        if self.misdealt_start and self._deal_again(start, ready):
            return
        ready = _clockwise(ready, self.big_blind_seat)
        regulars = self._regulars(ready)
        if len(regulars) < 2:
            # A new game deals everyone in, since there is no big blind going round to wait for.
            start.new_game = True
            self._deal_everyone_in(start, ready, seated)
        elif self.was_new_game and len(ready) > len(regulars) and self._nobody_dropped(regulars):
            # Deals in those who sat down with the first two, but got their chips a moment later.
            self._deal_everyone_in(start, ready, seated)
        else:
            self._move_on(start, rules, ready, regulars, seated)

    def line_up_tournament(self, start: HoldemStart, players: list[Sitting]) -> None:
        """Nobody owes a blind. Only one who sits between the button and the small blind waits."""
        paid = [sitting.id for sitting in players]
        rotation = Rotation(self.small_blind_seat, self.big_blind_seat, paid_big_blind=paid)
        rotation.line_up(start, HoldemSettings(), players, players)

    def _deal_again(self, start: HoldemStart, ready: list[Sitting]) -> bool:
        """Repeats a misdeal's players, button and blinds, unless one of those players is gone."""
        misdealt = HoldemStart.FromString(bytes.fromhex(self.misdealt_start))
        stack_cents = {sitting.id: sitting.stack_cents for sitting in ready}
        if any(player.sitting not in stack_cents for player in misdealt.players):
            return False
        start.CopyFrom(misdealt)
        for player in start.players:
            player.stack_cents = stack_cents[player.sitting]
        return True

    def _deal_everyone_in(
        self, start: HoldemStart, ready: list[Sitting], seated: Sequence[Sitting]
    ) -> None:
        # At a new table the lowest seat has the button.
        big = 0 if self.big_blind_seat else min(2, len(ready) - 1)
        start.big_blind_seat, start.small_blind_seat = ready[big].seat, ready[big - 1].seat
        start.button_seat = ready[big - min(2, len(ready) - 1)].seat
        _deal_in(start, ready)
        for sitting in seated:
            if not sitting.ready:
                start.onlookers.add(sitting=sitting.id, owes_big_blind=True)

    def _move_on(
        self,
        start: HoldemStart,
        rules: HoldemSettings,
        ready: list[Sitting],
        regulars: list[Sitting],
        seated: Sequence[Sitting],
    ) -> None:
        big_blind = ready[0]
        dealt = regulars
        if len(regulars) < len(ready):
            dealt = [s for s in ready if s is big_blind or s in regulars or self._posts(s, rules)]
        start.big_blind_seat = big_blind.seat
        if len(dealt) == 2:
            # Heads-up, the button posts the small blind.
            start.button_seat = start.small_blind_seat = dealt[1].seat
        else:
            start.button_seat, start.small_blind_seat = self.small_blind_seat, self.big_blind_seat
        _deal_in(start, dealt)
        if dealt is not regulars:
            owing = [sitting.id for sitting in dealt if self._owes_dead_blind(sitting)]
            for player in start.players:
                if player.sitting != big_blind.id:
                    player.posts_big_blind = player.sitting not in self.paid_big_blind
                    player.posts_dead_blind = player.sitting in owing
        if len(dealt) < len(seated):
            start.onlookers.extend(self._onlooker(s, big_blind) for s in seated if s not in dealt)

    def _regulars(self, ready: list[Sitting]) -> list[Sitting]:
        """Those who owe nothing, and do not sit between the button and the small blind."""
        button = self._distance(self.small_blind_seat)
        return [
            sitting
            for sitting in ready
            if sitting.id in self.paid_big_blind
            and sitting.id not in self.owe_dead_blind
            and self._distance(sitting.seat) <= button
        ]

    def _nobody_dropped(self, regulars: list[Sitting]) -> bool:
        """Whether all of the last hand play on. If not, a newcomer may be dodging the blind."""
        return len(regulars) == len(self.paid_big_blind)

    def _posts(self, sitting: Sitting, rules: HoldemSettings) -> bool:
        """Whether a player posts to come in. Nobody may from the button to the small blind."""
        most_cents = rules.ante_cents + rules.small_blind_cents + rules.big_blind_cents
        behind_button = 0 < self._distance(sitting.seat) < self._distance(self.small_blind_seat)
        return sitting.post_blind and behind_button and sitting.stack_cents >= most_cents

    def _onlooker(self, sitting: Sitting, big_blind: Sitting) -> HoldemStart.Onlooker:
        paid, distance = sitting.id in self.paid_big_blind, self._distance(sitting.seat)
        misses_big = 0 < distance < self._distance(big_blind.seat)
        misses_either = paid and (misses_big or distance == 0)
        return HoldemStart.Onlooker(
            sitting=sitting.id,
            owes_big_blind=misses_big or not paid,
            owes_dead_blind=misses_either or self._owes_dead_blind(sitting),
        )

    def _owes_dead_blind(self, sitting: Sitting) -> bool:
        return sitting.owes_blind or sitting.id in self.owe_dead_blind

    def _distance(self, seat: int) -> int:
        """Clockwise from the last big blind."""
        return (seat - self.big_blind_seat) % MAX_SEATS


def _clockwise(sittings: list[Sitting], after_seat: int) -> list[Sitting]:
    by_seat = sorted(sittings, key=SEAT)
    first = bisect(by_seat, after_seat, key=SEAT)
    return by_seat[first:] + by_seat[:first]


def _deal_in(start: HoldemStart, sittings: list[Sitting]) -> None:
    add_player = start.players.add
    for sitting in _clockwise(sittings, start.button_seat):
        player = add_player()
        player.sitting, player.seat = sitting.id, sitting.seat
        player.stack_cents = sitting.stack_cents
