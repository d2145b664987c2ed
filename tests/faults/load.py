"""A light, steady load through the SDK: players who come and go at both games, and a cashier."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from math import inf
from random import Random

from croupier.client.bots.games import strategy_for
from croupier.client.bots.own_tables import settings_for
from croupier.client.cage import Cage
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.wallet import Wallet
from croupier.journal import table_log
from croupier.refusals import Refused
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE
from tests.faults.acknowledged import TOO_LATE, Acknowledged
from tests.faults.jackpot_load import add_progressive, open_jackpots
from tests.faults.shoe_load import deal_from_a_shoe
from tests.faults.tournament_load import FIELD, TournamentLoad
from tests.support.waiting import eventually

# One in each log, so that every dealer has some.
TABLE_IDS = sorted({table_log(f"t{n}"): f"t{n}" for n in range(100)}.values())

_PLAYERS = {Game.HOLDEM: 3, Game.GRAND_PRIX: 2}
_BALANCE_CENTS, _BUY_IN_CENTS, _SHORT_CENTS = 100_000_00, 100_00, 10_00
_PATIENCE_S = 120
# A load that rests stays busy this long after it was needed, so that the next fault meets it so.
_BUSY_S, _RESTING_THINK_S = 0.5, 2.5


class Load:
    def __init__(self, seed, think_s, rests):
        self.acknowledged, self.random = Acknowledged(), Random(seed)
        self.is_leaving = False
        self.tables = {}
        self._think_s, self._rests, self._needed_at = think_s, rests, time.monotonic()
        self._tasks, self._failure = set(), None
        self._hands_awaited_since_ms = inf

    def start(self, work):
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    async def think(self, table_id=None):
        """A load that rests plays slowly while nobody waits for it, or for this table."""
        share, began = self.random.uniform(0.2, 1.8), time.monotonic()
        await asyncio.sleep(self._think_s * share)
        while self._is_resting(table_id) and time.monotonic() < began + _RESTING_THINK_S * share:
            await asyncio.sleep(0.1)

    def _is_resting(self, table_id):
        has_played = self.acknowledged.showdown_ms[table_id] > self._hands_awaited_since_ms
        return self._rests and (has_played or time.monotonic() > self._needed_at + _BUSY_S)

    async def until(self, condition):
        """Raises if a client has met something that it should not have."""

        def holds():
            if self._failure:
                raise self._failure
            self._needed_at = time.monotonic()
            return condition()

        holds.__qualname__ = condition.__qualname__
        await eventually(holds, _PATIENCE_S)

    async def wake(self):
        """Waits until the load is busy, for a fault that should meet commands on their way."""
        actions = len(self.acknowledged.actions)
        await self.until(lambda: len(self.acknowledged.actions) > actions + 2 * len(TABLE_IDS))

    async def plays_on(self):
        """Waits for a new showdown at every table, a new buy-in and new work at the cage."""
        acknowledged, since_ms = self.acknowledged, now_ms()
        buy_ins, cash = len(acknowledged.buy_ins), len(acknowledged.cash)

        def every_table_finishes_a_hand():
            return all(acknowledged.showdown_ms[table_id] > since_ms for table_id in TABLE_IDS)

        def money_moves():
            return len(acknowledged.buy_ins) > buy_ins and len(acknowledged.cash) > cash

        self._hands_awaited_since_ms = since_ms
        try:
            await self.until(every_table_finishes_a_hand)
        finally:
            self._hands_awaited_since_ms = inf
        await self.until(money_moves)

    async def leave(self):
        """Waits until everyone is cashed out and every command has its answer."""
        self.is_leaving = True
        for table in self.tables.values():
            table.wake_waiters()
        await self.until(lambda: not self._tasks)

    async def set_up(self, target, cleanup, *, tournaments, shoe):
        enter = cleanup.enter_async_context
        wallet = await enter(target.connect("wallet", ROLE_ADMINISTRATOR))
        # Give only the first dealer, so that the SDK must learn the others.
        first_dealer = target.address("dealer").split(",")[0]
        dealers = await enter(
            Dealers(
                first_dealer,
                wallet.token,
                ca=target.ca,
                patience_s=float("inf"),
                physical_cards=True,
            )
        )
        jackpot_ids = await open_jackpots(wallet)
        for table_id, game in zip(TABLE_IDS, [*Game] * len(TABLE_IDS), strict=False):
            settings = settings_for(game, self._think_s)
            if table_id not in TABLE_IDS[-len(Game) :]:
                settings.jackpot_id = jackpot_ids[game]
            if shoe and table_id == TABLE_IDS[2]:
                settings.cards = CARD_SOURCE_SHOE
            await Pit(dealers).open_table(table_id, settings)
            keys = [f"{table_id}-{number}" for number in range(_PLAYERS[game])]
            players, token = await Wallet(wallet).fund_demo_players(keys, _BALANCE_CENTS)
            terminal = Terminal(dealers.as_bearer(token), patience_s=None)
            await self._watch(await enter(terminal), table_id)
            if settings.cards:
                # Not among the tasks that `leave` waits for, since it deals for as long as needed.
                work = deal_from_a_shoe(target.floor, dealers, self.tables[table_id])
                (dealing := asyncio.create_task(work)).add_done_callback(self._ended)
                cleanup.callback(dealing.cancel)
            for number, player in enumerate(players):
                self.acknowledged.balances[player.player_id] = player.available_cents
                self.start(
                    SimulatedPlayer(self, terminal, table_id, player, unary=number == 0).play()
                )
        if tournaments:
            keys = [f"cup-{number}" for number in range(FIELD)]
            players, token = await Wallet(wallet).fund_demo_players(keys, _BALANCE_CENTS)
            terminal = await enter(Terminal(dealers.as_bearer(token), patience_s=None))
            self.acknowledged.balances.update({p.player_id: p.available_cents for p in players})
            self.start(TournamentLoad(self, dealers, terminal, players).run())
        self.start(self._work_the_cage(Cage(wallet.as_bearer(target.floor.token(ROLE_CASHIER)))))
        cleanup.callback(lambda: [task.cancel() for task in self._tasks])

    async def _watch(self, terminal, table_id):
        table = self.tables[table_id] = await terminal.watch(table_id)
        table.listeners.append(
            lambda update: self.acknowledged.record_update(update, table.settings.action_ms)
        )

    async def _work_the_cage(self, cage):
        orders = []
        while not self.is_leaving:
            await self.think()
            if orders and self.random.random() < 0.2:
                *_, request_id = order = self.random.choice(orders)
                assert await _move(*order) == self.acknowledged.cash[request_id], (
                    "a retry's answer changed"
                )
                continue
            player_id = self.random.choice(list(self.acknowledged.balances))
            cents = self.random.randint(1, 50_00)
            move, change_cents = self.random.choice(
                [(cage.deposit, cents), (cage.pay_out, -cents), (cage.pay_out, -9 * _BALANCE_CENTS)]
            )
            request_id = f"cash-{len(orders)}"
            orders.append((move, player_id, abs(change_cents), request_id))
            answer = self.acknowledged.cash[request_id] = await _move(*orders[-1])
            if answer != "INSUFFICIENT_FUNDS":
                self.acknowledged.balances[player_id] += change_cents

    def _ended(self, task):
        self._tasks.discard(task)
        if not task.cancelled():
            self._failure = self._failure or task.exception()


async def _move(move, player_id, cents, request_id):
    try:
        return await move(player_id, cents, request_id=request_id)
    except Refused as refused:
        if refused.reason != "INSUFFICIENT_FUNDS":
            raise
        return refused.reason


class SimulatedPlayer:
    """Sits, buys chips, plays a few hands and leaves, again and again."""

    def __init__(self, load, terminal, table_id, funded, *, unary):
        self._load, self._terminal, self._table_id = load, terminal, table_id
        self._id, self._player = funded.player_id, Player(funded.token)
        self._tables = Tables(terminal.dealers.as_bearer(self._player))
        self._send = self._call if unary else self._stream
        self._numbers = count()

    async def play(self):
        while not self._load.is_leaving:
            await self._play_sitting()

    async def _play_sitting(self):
        load, acknowledged = self._load, self._load.acknowledged
        seat = await self._terminal.sit(self._table_id, self._player, post_blind=True)
        table, place = seat.table, (self._table_id, seat.sitting)
        acknowledged.sittings.append(place)
        choose = strategy_for(seat, load.random).choose
        seat.on_turn(lambda turn: load.start(self._act(seat, turn, choose)))

        cents = max(_BUY_IN_CENTS, seat.buy_in_range_cents[0])
        await seat.buy_chips(cents)
        acknowledged.buy_ins.append((*place, cents))
        acknowledged.balances[self._id] -= cents

        last_hand = table.hand + load.random.randint(2, 6)

        def has_had_enough():
            is_out = seat.sitting_out or seat.has_left or seat.stack_cents < _SHORT_CENTS
            return is_out or load.is_leaving or table.hand >= last_hand

        await seat.until(has_had_enough)
        await seat.ask_to_leave(finish_hand=load.random.random() < 0.5)
        await seat.until(lambda: seat.has_left)
        acknowledged.cash_outs.append((*place, seat.cash_out_cents))
        acknowledged.balances[self._id] += seat.cash_out_cents

    async def _act(self, seat, turn, choose):
        await self._load.think(self._table_id)
        if not (seat.turn and seat.turn.decision == turn.decision):
            return
        try:
            request_id, version = await self._send(seat, turn, add_progressive(seat, choose(turn)))
        except Refused as refused:
            if refused.reason not in TOO_LATE:
                raise
        else:
            self._load.acknowledged.actions[f"{self._id}/{request_id}"] = self._table_id, version

    async def _call(self, seat, turn, action):
        request_id = f"act-{next(self._numbers)}"
        receipt = await self._tables.act(
            self._table_id, seat.sitting, turn.decision, action, request_id=request_id
        )
        return request_id, receipt.version

    async def _stream(self, seat, turn, action):
        outcome = asyncio.get_running_loop().create_future()
        seat.send(turn, action, lambda answer: outcome.done() or outcome.set_result(answer))
        if isinstance(answer := await outcome, Exception):
            raise answer
        return answer.request_id, answer.version


@asynccontextmanager
async def load_on(target, seed=0, think_s=0.1, *, tournaments=False, shoe=False, rests=False):
    async with AsyncExitStack() as cleanup:
        load = Load(seed, think_s, rests)
        await load.set_up(target, cleanup, tournaments=tournaments, shoe=shoe)
        await load.plays_on()
        yield load
