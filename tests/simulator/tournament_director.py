"""A supervisor who announces short tournaments one after another, and now and then steps in."""

import asyncio

from croupier.runtime.security.identity import Caller
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.tournament_pb2 import (
    CANCEL_MODE_ROLL_BACK,
    CANCEL_MODE_ROLL_FORWARD,
    TournamentSettings,
)
from tests.simulator.callers import Person
from tests.tournaments.room import level


class TournamentDirector(Person):
    def __init__(self, world):
        super().__init__(world, Caller("staff:pit", ROLE_SUPERVISOR))

    async def run(self, field):
        world, series = self._world, f"cup{self._rng.randrange(100)}"
        while world.is_open:
            if own_ids := world.history.open_tournaments():
                await self._step_in(own_ids[0])
            else:
                settings = _any_settings(self._rng, field, world.loop.true_time_ms)
                request = pb.CreateTournamentRequest(series=series, settings=settings)
                await self.order("CreateTournament", request)
            await self.pause(2)

    async def close_down(self):
        """Cancels what has not started, and ends any pause that a late request has made."""
        history = self._world.history
        while True:
            for own_id in history.open_tournaments():
                if not history.tournaments[own_id].level:
                    await self._cancel(own_id, CANCEL_MODE_ROLL_BACK)
                elif history.tournaments[own_id].is_paused:
                    await self.set_paused(own_id, paused=False)
            await asyncio.sleep(1)

    async def end_quarantine(self, own_id):
        await self.pause(1)
        await self.set_paused(own_id, paused=False)

    async def set_paused(self, own_id, *, paused):
        request = pb.SetTournamentPausedRequest(tournament_id=own_id, paused=paused)
        await self.order("SetTournamentPaused", request)

    async def _step_in(self, own_id):
        tournament, chance = self._world.history.tournaments[own_id], self._rng.random()
        if tournament.is_paused and chance < 0.9:
            await self.set_paused(own_id, paused=False)
        elif tournament.is_paused or chance < 0.01:
            modes = CANCEL_MODE_ROLL_BACK, CANCEL_MODE_ROLL_FORWARD
            await self._cancel(own_id, self._rng.choice(modes))
        elif chance < 0.06:
            await self.set_paused(own_id, paused=True)
        elif chance < 0.1 and tournament.players:
            player_id = self._rng.choice(list(tournament.players.values()))
            request = pb.DisqualifyRequest(tournament_id=own_id, player_id=player_id, reason="Rude")
            await self.order("Disqualify", request)

    async def _cancel(self, own_id, mode):
        request = pb.CancelTournamentRequest(
            tournament_id=own_id, mode=mode, reason="A fire", approver_token="staff:second"
        )
        await self.order("CancelTournament", request)


def _any_settings(rng, field, now_ms):
    """Tables of three, so that the paid places are spread over two and hand-for-hand is played."""
    bounty_cents = rng.choice((0, 5_01))
    settings = TournamentSettings(
        name="Simulated",
        buy_in_cents=20_01,
        fee_cents=2_00,
        bounty_cents=bounty_cents,
        progressive=bool(bounty_cents) and rng.random() < 0.5,
        guarantee_cents=rng.choice((0, 300_00)),
        max_entries=field - 2,
        seats=rng.choice((3, 3, 3, 4)),
        starting_chips=1_000,
        levels=[level(25, 50, 0, 3_000, 1_000), level(50, 100, 10, 3_000)],
        big_blind_ante=rng.random() < 0.5,
        action_ms=rng.choice((500, 1_000)),
        between_hands_ms=rng.choice((100, 300)),
    )
    if rng.random() < 0.7:
        settings.starts_ms, settings.min_entries, settings.max_entries = now_ms + 4_000, 2, 16
        settings.late_level, settings.re_entries = rng.randint(1, 2), rng.randint(0, 1)
    if rng.random() < 0.6:
        settings.rebuy_level, settings.rebuy_ms = 1, 1_000
        settings.rebuy_cents = settings.add_on_cents = 15_00
        settings.rebuy_chips, settings.add_on_chips = 1_000, 500
    return settings
