"""Players who enter tournaments, rebuy, agree deals, stay away and follow their moves."""

import asyncio
from contextlib import suppress

from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.refusals import Refused
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.cage_pb2 import DepositRequest
from croupier.v1.dealer_pb2 import ActRequest, SitInRequest, SitOutRequest
from croupier.v1.tournament_pb2 import DEAL_METHOD_CHIPS, DEAL_METHOD_ICM
from tests.simulator.network import Stream, Unavailable
from tests.simulator.players import Player
from tests.simulator.watch import Watch


class Entrant(Player):
    def __init__(self, world, key):
        super().__init__(world, key)
        self.watch = None
        self._is_late = self._rng.random() < 0.2
        self._summary = None

    async def run(self):
        await self.open_account()
        while self._world.is_open:
            await self.pause(0.5)
            if own_ids := self._world.history.open_tournaments():
                await self._take_part(own_ids[0])

    async def _take_part(self, own_id):
        """At closing time they just walk away, and the blinds must end the event."""
        self._summary = await self._look(own_id)
        following = self._world.loop.spawn(self._follow(own_id))
        while self._world.is_open and not self._summary.view.ended:
            await self._decide(own_id, self._summary.view, self._summary.own)
            await self._play(self._summary.own.standing.table_id)
        following.cancel()

    async def _look(self, own_id):
        request = pb.GetTournamentRequest(tournament_id=own_id)
        return (await self.ask("GetTournament", request)).tournament

    async def _follow(self, own_id):
        world, request = self._world, pb.WatchTournamentRequest(tournament_id=own_id)

        def check(sent):
            world.checker.shown_tournament(sent.tournament, self.caller.subject)
            return sent.tournament

        while True:
            address = world.directory.dealer_of(own_id)
            stream = Stream(world, address, "WatchTournament", self.caller, check, request)
            try:
                while True:
                    self._summary = await stream.receive()
            except (Unavailable, Refused) as error:
                world.directory.learn(own_id, error)
            finally:
                stream.close()
            await self.pause(0.6)

    async def _decide(self, own_id, view, own):
        chance, fields = self._rng.random(), {}
        if own.may_register and (view.level or not (self._is_late and view.settings.late_level)):
            method = "Register"
        elif own.may_unregister and chance < 0.02:
            method = "Unregister"
        elif own.rebuy_left_ms:
            method = "Rebuy" if chance < 0.6 else "DeclineRebuy"
        elif own.may_rebuy and chance < 0.05:
            method = "Rebuy"
        elif own.may_add_on and chance < 0.5:
            method = "AddOn"
        elif own.may_propose_deal and chance < 0.01:
            method = "ProposeDeal"
            fields = {"method": self._rng.choice((DEAL_METHOD_ICM, DEAL_METHOD_CHIPS))}
        elif view.deal.offer and own.standing.rank and own.standing.entry not in view.deal.agreed:
            method, fields = "AnswerDeal", {"offer": view.deal.offer, "agreed": chance < 0.9}
        else:
            return
        request = getattr(pb, f"{method}Request")(tournament_id=own_id, **fields)
        if getattr(await self.order(method, request), "reason", "") == "INSUFFICIENT_FUNDS":
            await self._move_cash("Deposit", DepositRequest)
        self._summary = await self._look(own_id)

    async def _play(self, table_id):
        """Takes a turn, or else waits a little for one."""
        world, player_id = self._world, self.caller.subject
        if self.watch and self.watch.table_id != table_id:
            self.watch.following.cancel()
            self.watch = None
        sitting = table_id and world.history.tables[table_id].state.sitting_of(player_id)
        if not sitting:
            return await self.pause(0.6)
        watch = self.watch = self.watch or Watch(world, table_id, [player_id])
        seat, chance = {"table_id": table_id, "sitting": sitting.id}, self._rng.random()
        if turn := watch.turns.pop(sitting.id, None):
            action = self._choose(turn, b"")
            action.amount_cents -= action.amount_cents % CENTS_A_CHIP
            if chance < 0.5 and action.amount_cents:
                action.amount_cents = turn.legal_actions[-1].max_cents
                action.kind = turn.legal_actions[-1].kind
            await self.pause(1.5 if self._rng.random() < 0.03 else 0.15)
            await self.order(
                "Act", ActRequest(**seat, decision=turn.decision, action=action), watch
            )
        elif sitting.sitting_out and chance < 0.3:
            await self.order("SitIn", SitInRequest(**seat), watch)
        elif chance < 0.005:
            await self.order("SitOut", SitOutRequest(**seat), watch)
        elif chance < 0.01:
            await self._visit_cage()
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    await watch.changed.wait()
        return None
