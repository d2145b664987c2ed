"""A supervisor who opens, changes and retires jackpots, and decides their prizes."""

from croupier.games.grand_prix.pay_table import Line
from croupier.jackpots.prizes import ROYAL_FLUSH, STRAIGHT_FLUSH
from croupier.runtime.security.identity import Caller
from croupier.v1 import jackpot_service_pb2 as pb
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.review_pb2 import DecideHeldWinRequest, ListHeldWinsRequest
from tests.jackpots.terms import easy_bad_beat, progressive
from tests.simulator.callers import Person

# Half a minute of play has no royal, so lesser hands stand in for those that win the meter.
COMMON_WINS = {
    "croupier.games.grand_prix.progressive._FROM_THE_METER": {
        Line.THREE_OF_A_KIND: ROYAL_FLUSH,
        Line.TWO_PAIR: ROYAL_FLUSH,
        Line.HIGH_PAIR: STRAIGHT_FLUSH,
    }
}
FIRST_JACKPOTS = {"holdem": "beat", "grand_prix": "gold"}
_SECOND = "staff:second"


class JackpotManager(Person):
    def __init__(self, world):
        super().__init__(world, Caller("staff:jackpots", ROLE_SUPERVISOR))

    async def run(self):
        for game, jackpot_id in FIRST_JACKPOTS.items():
            await self._open(game, jackpot_id)
        while self._world.is_open:
            await self.pause(3)
            act = self._rng.choice((self._decide, self._decide, self._change, self._retire))
            await act(self._rng.choice(list(FIRST_JACKPOTS)))

    async def _open(self, game, jackpot_id):
        request = pb.OpenJackpotRequest(jackpot_id=jackpot_id, settings=self._any_settings(game))
        await self.order("OpenJackpot", request)
        self._world.jackpot_ids[game] = jackpot_id

    async def _change(self, game):
        jackpot_id, settings = self._world.jackpot_ids[game], self._any_settings(game)
        request = pb.ChangeJackpotRequest(jackpot_id=jackpot_id, settings=settings)
        await self.order("ChangeJackpot", request)

    async def _retire(self, game):
        old_id, new_id = self._world.jackpot_ids[game], f"new-{self._rng.getrandbits(32):x}"
        await self._open(game, new_id)
        request = pb.RetireJackpotRequest(
            jackpot_id=old_id, successor_id=new_id, reason="Merged", approver_token=_SECOND
        )
        await self.order("RetireJackpot", request)

    async def _decide(self, game):
        wins = (await self.ask("ListHeldWins", ListHeldWinsRequest())).wins
        rejection = {"reason": "Collusion", "approver_token": _SECOND}
        for win in [each for each in wins if each.jackpot_id][:3]:
            place = {"table_id": win.table_id, "hand": win.hand, "sitting": win.sitting}
            decision = self._rng.choice(({"approve": {}}, {"reject": rejection}))
            request = DecideHeldWinRequest(**place, jackpot_id=win.jackpot_id, **decision)
            await self.order("DecideHeldWin", request)

    def _any_settings(self, game):
        rng = self._rng
        shared = {
            "seed_cents": rng.choice((0, 5_000)),
            "reserve_basis_points": rng.choice((0, 3_333)),
            "ceiling_cents": rng.choice((0, 0, 5_050)),
        }
        if game == "holdem":
            return easy_bad_beat(drop_cents=rng.choice((25, 100)), **shared)
        envy_cents, share = rng.choice((0, 500)), rng.choice((1_750, 1_333))
        return progressive(royal_envy_cents=envy_cents, contribution_basis_points=share, **shared)
