"""Players who deposit, sit, buy in, play either game, dawdle and move on."""

import asyncio
from contextlib import suppress

from croupier.refusals import Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_PLAYER
from croupier.v1.action_pb2 import ACTION_KIND_FOLD, ACTION_KIND_PLACE_BETS, Action
from croupier.v1.cage_pb2 import DepositRequest, PayOutRequest
from croupier.v1.waiting_list_pb2 import JoinListRequest
from croupier.v1.wallet_pb2 import FundDemoPlayersRequest, GetBalanceRequest, SelfExcludeRequest
from tests.simulator.callers import Person
from tests.simulator.tables import MAX_BUY_IN_CENTS, MIN_BUY_IN_CENTS
from tests.simulator.watch import Watch


class Kiosk:
    """A terminal whose players share one stream, and go from table to table together."""

    def __init__(self, world, keys):
        self.players = [Player(world, key) for key in keys]
        self.watch = None
        self._world = world

    async def run(self):
        world = self._world
        await asyncio.gather(*(player.open_account() for player in self.players))
        while world.is_open:
            if self.watch is not None:
                self.watch.following.cancel()
            ids = [player.caller.subject for player in self.players]
            self.watch = Watch(world, world.rng.choice(world.table_ids), ids)
            until_ms = world.loop.now_ms + world.rng.randint(500, 15_000)
            await asyncio.gather(*(player.play_at(self.watch, until_ms) for player in self.players))


class Player(Person):
    def __init__(self, world, key):
        super().__init__(world, Caller(f"demo-{key}", ROLE_PLAYER))
        self._key = key
        self._cashier = Person(world, Caller(f"staff:cashier-of-{key}", ROLE_CASHIER))

    async def open_account(self):
        await self._cashier.ask("FundDemoPlayers", FundDemoPlayersRequest(keys=[self._key]))
        await self._move_cash("Deposit", DepositRequest)

    async def balance(self):
        return (await self.ask("GetBalance", GetBalanceRequest())).balance

    async def play_at(self, watch, until_ms):
        world, chance = self._world, self._rng.random
        request = pb.SitRequest(
            table_id=watch.table_id, wait=chance() < 0.5, post_blind=chance() < 0.8
        )
        request.plays_physical_cards = True
        sat = await self.order("Sit", request, watch)
        sitting = await self._despite(sat, watch) if isinstance(sat, Refused) else sat.sitting
        if not sitting:
            await self.pause(3)
            return
        seat = {"table_id": watch.table_id, "sitting": sitting}
        await self._buy_in(watch, seat)
        while world.is_open and world.loop.now_ms < until_ms and sitting not in watch.left:
            await self._take_turn(watch, seat)
        # At closing time they just walk away, and the table must see to them.
        if world.is_open:
            await self.order("Leave", pb.LeaveRequest(**seat, finish_hand=chance() < 0.5), watch)
            await self._visit_cage()

    async def _despite(self, refused, watch):
        """Joins the list of a full table. Gives the sitting that a call or a move has begun."""
        if refused.reason == "TABLE_FULL":
            await self.order("JoinList", JoinListRequest(table_id=watch.table_id))
        return int(refused.metadata["sitting"]) if refused.reason == "ALREADY_SEATED" else 0

    async def _take_turn(self, watch, seat):
        if self._rng.random() < 0.04:
            await self._do_something_else(watch, seat)
        elif turn := watch.turns.pop(seat["sitting"], None):
            action = self._choose(turn, watch.commitment)
            self._add_progressive(action, turn, watch.table_id)
            await self.pause(1.5 if self._rng.random() < 0.04 else 0.25)
            request = pb.ActRequest(**seat, decision=turn.decision, action=action)
            await self.order("Act", request, watch)
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await watch.changed.wait()

    async def _do_something_else(self, watch, seat):
        match self._rng.randrange(8):
            case 0:
                await self.order("SitOut", pb.SitOutRequest(**seat), watch)
            case 1 | 2:
                await self.order("SitIn", pb.SitInRequest(**seat, post_blind=True), watch)
            case 3:
                await self._buy_in(watch, seat)
            case 4:
                await self.ask("GetTable", pb.GetTableRequest(table_id=watch.table_id))
            case 5:
                await self._visit_cage()
            case _:
                hand = self._world.history.tables[watch.table_id].state.finished
                request = pb.ShowHandRequest(**seat, hand=hand.number if hand else 1)
                await self.order("ShowHand", request, watch)

    async def _buy_in(self, watch, seat):
        cents = self._rng.randint(MIN_BUY_IN_CENTS, MAX_BUY_IN_CENTS)
        for _ in range(3):
            outcome = await self.order(
                "BuyChips", pb.BuyChipsRequest(**seat, amount_cents=cents), watch
            )
            match getattr(outcome, "reason", None):
                case "INSUFFICIENT_FUNDS":
                    await self._move_cash("Deposit", DepositRequest)
                case "BUY_IN_OUT_OF_RANGE":
                    cents = int(outcome.metadata["max_cents"])
                case _:
                    return

    async def _visit_cage(self):
        chance = self._rng.random()
        if chance < 0.02:
            await self.order("SelfExclude", SelfExcludeRequest(days=1))
        elif chance < 0.3:
            await self._move_cash("PayOut", PayOutRequest)
        elif chance < 0.6:
            await self.balance()

    async def _move_cash(self, method, request_type):
        cents = self._rng.randint(MIN_BUY_IN_CENTS, 2 * MAX_BUY_IN_CENTS)
        request = request_type(player_id=self.caller.subject, amount_cents=cents)
        await self._cashier.order(method, request)

    def _add_progressive(self, action, turn, table_id):
        rules = self._world.history.tables[table_id].state.settings.grand_prix
        if (stake_cents := rules.progressive.stake_cents) and action.bets_cents:
            has_chips = 3 * (turn.legal_actions[0].max_cents - action.bets_cents[0]) >= stake_cents
            action.progressive_cents = stake_cents if has_chips else 0

    def _choose(self, turn, commitment):
        rng, legal = self._rng, turn.legal_actions
        weights = [1 if option.kind == ACTION_KIND_FOLD else 3 for option in legal]
        (option,) = rng.choices(legal, weights)
        cents = option.min_cents
        if rng.random() < 0.2:
            cents = rng.randint(option.min_cents, option.max_cents)
        if option.kind != ACTION_KIND_PLACE_BETS:
            return Action(kind=option.kind, amount_cents=cents, bet=option.bet)
        entropy = rng.randbytes(16)
        return Action(
            kind=option.kind, bets_cents=[cents] * 3, commitment=commitment, entropy=entropy
        )
