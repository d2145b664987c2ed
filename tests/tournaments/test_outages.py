"""What a restart gives back of a break, in which nothing is recorded."""

import pytest

from croupier.tournaments import pit
from croupier.tournaments.state import Phase
from tests.tournaments.room import HOUR_MS, Room, level, settings_of

_MINUTE_MS = 60_000


@pytest.mark.parametrize(
    ("restart_ms", "left_ms"), [(11 * HOUR_MS, HOUR_MS), (13 * HOUR_MS, 2 * _MINUTE_MS)]
)
def test_a_restart_does_not_begin_a_break_again(restart_ms, left_ms):
    levels = [level(5, 10, length_ms=100, break_ms=12 * HOUR_MS), level(10, 20)]
    room = Room(settings_of(levels=levels))
    room.enter("a", "b", "c")
    room.wait(100)
    assert room.tournament.phase == Phase.BREAK
    room.now_ms += restart_ms
    room.do(pit.restart_clock(room.tournament, restart_ms, room.now_ms))
    assert room.tournament.phase_ends_ms == room.now_ms + left_ms
