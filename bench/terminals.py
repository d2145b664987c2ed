"""A light load: terminals on bare Play streams, which read only their turns and their answers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import cycle
from random import Random
from typing import TYPE_CHECKING

import grpc

from bench.rounds import InvalidRun
from croupier.client.bots.own_tables import settings_for
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.stakes import Game
from croupier.client.wallet import Wallet
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.action_pb2 import ACTION_KIND_CHECK, Action, Turn
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.wire import bearer, open_channel
from croupier_ops.local.data_folder import DataFolder

if TYPE_CHECKING:
    from croupier.v1.dealer_pb2_grpc import DealerServiceAsyncStub

SETTINGS = settings_for(Game.HOLDEM, think_s=0)
# A long clock, since the first tables to be filled wait for the last.
SETTINGS.action_ms = 600_000
SEATS = SETTINGS.seats

_TABLES_FILLED_AT_ONCE = 25
_TERMINALS_TO_A_CONNECTION = 10
# Weights for folding, staying in and making the least bet or raise.
_UNOPPOSED, _FACING_A_BET = (0, 7, 3), (6, 3, 1)


class BareTerminal:
    def __init__(self, table: "PlayedTable", dealer: "DealerServiceAsyncStub", token: str) -> None:
        self.sittings: set[int] = set()
        self._table = table
        self._stream = dealer.Play(metadata=bearer(token))
        self._answers = asyncio.Queue[pb.Answer](maxsize=1)

    async def ask(self, command: pb.Command) -> pb.Answer:
        await self._stream.write(pb.PlayRequest(commands=[command]))
        answer = await self._answers.get()
        if answer.HasField("refusal"):
            raise InvalidRun(f"A command was refused: {answer.refusal.message}")
        return answer

    async def listen(self) -> None:
        async for frame in self._stream:
            for update in frame.updates:
                for turn in update.turns:
                    if turn.sitting in self.sittings:
                        self._table.offer(self, turn)
            for answer in frame.answers:
                self._answers.put_nowait(answer)
        raise InvalidRun("The dealer ended a stream")


class PlayedTable:
    def __init__(self, table_id: str) -> None:
        self.id = table_id
        self._random = Random(table_id)
        self._turns = asyncio.Queue[tuple[BareTerminal, Turn]](maxsize=1)
        self._offered = 0

    async def seat(self, terminal: BareTerminal, token: str) -> None:
        sit = pb.SitRequest(request_id="sit", table_id=self.id, post_blind=True)
        sitting = (await terminal.ask(pb.Command(token=token, sit=sit))).sitting
        terminal.sittings.add(sitting)
        watch = pb.WatchRequest(request_id="watch", table_id=self.id)
        await terminal.ask(pb.Command(watch=watch))
        buy = pb.BuyChipsRequest(request_id="buy", table_id=self.id, sitting=sitting)
        buy.amount_cents = SETTINGS.max_buy_in_cents
        await terminal.ask(pb.Command(buy_chips=buy))

    def offer(self, terminal: BareTerminal, turn: Turn) -> None:
        if turn.decision > self._offered:
            self._offered = turn.decision
            self._turns.put_nowait((terminal, turn))

    async def act(self) -> None:
        """Answers the table's open turn, and returns when the dealer has accepted that."""
        terminal, turn = await self._turns.get()
        legal = turn.legal_actions
        weights = _UNOPPOSED if legal[1].kind == ACTION_KIND_CHECK else _FACING_A_BET
        [chosen] = self._random.choices(legal, weights[: len(legal)])
        request = pb.ActRequest(
            request_id=f"act-{turn.decision}",
            table_id=self.id,
            sitting=turn.sitting,
            decision=turn.decision,
            action=Action(kind=chosen.kind, amount_cents=chosen.min_cents),
        )
        await terminal.ask(pb.Command(act=request))


async def open_channels(exits: AsyncExitStack, address: str, tables: int) -> list[grpc.aio.Channel]:
    """The connections that the terminals of so many tables share."""
    count = max(SEATS, tables * SEATS // _TERMINALS_TO_A_CONNECTION)
    return [await exits.enter_async_context(open_channel(address)) for _ in range(count)]


@asynccontextmanager
async def full_tables(
    floor: DataFolder, name: str, count: int, *, own_streams: bool = True
) -> AsyncIterator[list[PlayedTable]]:
    """Opens tables and seats a player in every seat, each on a stream.

    Without `own_streams`, a table's players share one stream.
    """
    address, token = floor.address("dealer"), floor.token(ROLE_ADMINISTRATOR)
    tables = [PlayedTable(f"{name}-{number}") for number in range(count)]
    slots = asyncio.Semaphore(_TABLES_FILLED_AT_ONCE)
    listeners: list[asyncio.Task[None]] = []

    async def fill(table: PlayedTable) -> None:
        async with slots:
            await pit.open_table(table.id, SETTINGS)
            keys = [f"{table.id}-{seat}" for seat in range(SEATS)]
            funded = await wallet.fund_demo_players(keys, SETTINGS.max_buy_in_cents)
            terminal = None
            for player in funded.players:
                if own_streams or not terminal:
                    terminal = BareTerminal(table, next(stubs), player.token)
                    listeners.append(tasks.create_task(terminal.listen()))
                await table.seat(terminal, player.token)

    async with AsyncExitStack() as exits:
        enter = exits.enter_async_context
        wallet = Wallet(await enter(floor.connect("wallet", token)))
        pit = Pit(await enter(Dealers(address, token)))
        stubs = cycle(map(DealerServiceStub, await open_channels(exits, address, count)))
        tasks = await enter(asyncio.TaskGroup())
        await asyncio.gather(*map(fill, tables))
        yield tables
        for listener in listeners:
            listener.cancel()
