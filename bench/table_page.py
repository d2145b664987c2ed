"""What a Hold'em action costs when six browsers watch it, beside release 0.1.0.

Both consoles run at once, each on a floor of its own, and take turns. A browser is an HTTP client
that holds the table's stream open. The cost is CPU time, so other work on the machine matters less.
"""

import asyncio
import random
from contextlib import AsyncExitStack
from functools import partial

import httpx

from bench.release import RELEASE, both_floors
from bench.results import Comparison, Results
from bench.rounds import InvalidRun, RunLength, interleave, on_loop
from bench.temp_floor import TempFloor
from bench.usage import cpu_seconds, growth
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.enum_words import enum_word
from croupier.seeds import packaged_seeds, read_table
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.action_pb2 import Action, ActionKind, Turn
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from croupier_console.web.cookies import Cookie, Cookies
from croupier_ops.local.data_folder import DataFolder

_SEATS = 6
# Longer than a page waits between redraws, so that every action is drawn by itself.
_THINK_S = 0.2
# How likely each kind of action is, where it is legal.
_WEIGHTS = {"fold": 2, "check": 6, "call": 6, "bet": 2, "raise": 1}


def table_page(length: RunLength) -> Results:
    with both_floors() as (ours, theirs):
        costs: dict[TempFloor, list[dict[str, float]]] = {ours: [], theirs: []}

        def measure(temp_floor: TempFloor, number: int) -> float:
            cost = on_loop(_play(temp_floor.floor, number, *length.size((4, 75), (1, 12))))
            costs[temp_floor].append(cost)
            return cost["console"]

        interleave(length, partial(measure, ours), partial(measure, theirs))
    for figure, what, goal in (
        ("console", "the console's CPU, ms", 0.2),
        ("dealer", "the dealer's CPU, ms", None),
        ("kB", "kB sent", 0.1),
    ):
        new, old = ([cost[figure] for cost in rounds[1:]] for rounds in costs.values())
        work = f"A Hold'em action seen by six browsers: {what}"
        yield Comparison(work, f"commit {RELEASE}", new, old, goal, is_latency=True)


async def _play(floor: DataFolder, number: int, tables: int, actions: int) -> dict[str, float]:
    """Plays that many actions at each of some new tables. Gives the cost of one."""
    token, received = floor.token(ROLE_ADMINISTRATOR), [0]
    seed = packaged_seeds() / "tables" / "holdem-1-2.toml"
    settings = read_table(seed, [f"seats={_SEATS}", "between_hands=300 ms"])
    table_ids = [f"watched-{number}-{each}" for each in range(tables)]
    async with AsyncExitStack() as stack:
        wallet = Wallet(await stack.enter_async_context(floor.connect("wallet", token)))
        dealers = await stack.enter_async_context(Dealers(floor.address("dealer"), token))
        games, browsers = [], []
        for table_id in table_ids:
            await Pit(dealers).open_table(table_id, settings)
            stack.push_async_callback(Pit(dealers).set_status, table_id, TABLE_STATUS_CLOSING)
            names = [f"{table_id}-{seat}" for seat in range(_SEATS)]
            players = {}
            for player in (await wallet.fund_demo_players(names, 400_00)).players:
                own = Tables(dealers.as_bearer(player.token))
                sitting = (await own.sit(table_id, post_blind=True)).sitting
                await own.buy_chips(table_id, sitting, 400_00)
                players[sitting] = own
                browsers.append(await _browser(stack, floor, table_id, player.token, received))
            games.append(partial(_act, Tables(dealers), table_id, players, actions))
        pids = {name: floor.pids()[name] for name in ("console", "dealer")}
        before, received[0] = cpu_seconds(pids), 0
        await asyncio.gather(*(game() for game in games))
        used = growth(before, cpu_seconds(pids))
        if any(browser.done() for browser in browsers):
            raise InvalidRun("A table's stream ended early")
        cost = {name: 1000 * used[name] for name in pids} | {"kB": received[0] / 1000}
        return {name: total / (tables * actions) for name, total in cost.items()}


async def _browser(
    stack: AsyncExitStack, floor: DataFolder, table_id: str, token: str, received: list[int]
) -> asyncio.Task[None]:
    """Opens the table's stream, and goes on adding the bytes that come to `received`."""
    cookies = {Cookies(floor.keys, secure=False).name(Cookie.PLAYER): token}
    client = httpx.AsyncClient(base_url=floor.console_url, cookies=cookies, trust_env=False)
    await stack.enter_async_context(client)
    stream = client.stream("GET", f"/terminal/tables/{table_id}/live", timeout=30)
    chunks = (await stack.enter_async_context(stream)).raise_for_status().aiter_raw()
    await anext(chunks)

    async def read() -> None:
        async for chunk in chunks:
            received[0] += len(chunk)

    task = asyncio.create_task(read())
    stack.callback(task.cancel)
    return task


async def _act(onlooker: Tables, table_id: str, players: dict[int, Tables], actions: int) -> None:
    chance = random.Random(table_id)
    await asyncio.sleep(chance.random() * _THINK_S)
    while actions:
        for turn in (await onlooker.get(table_id)).turns:
            action = _choose(turn, chance)
            await players[turn.sitting].act(table_id, turn.sitting, turn.decision, action)
            actions -= 1
        await asyncio.sleep(_THINK_S)


def _choose(turn: Turn, chance: random.Random) -> Action:
    weights = [_WEIGHTS[enum_word(ActionKind, legal.kind)] for legal in turn.legal_actions]
    [legal] = chance.choices(turn.legal_actions, weights)
    return Action(kind=legal.kind, amount_cents=legal.min_cents)
