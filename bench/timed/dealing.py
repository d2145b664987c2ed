"""Dealing physical cards to three bots that never pause, through the SDK, the console and `shoe`.

Every hand is dealt from a sorted deck, so at Grand Prix some players win, and their wins are held.
"""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from statistics import median
from time import perf_counter

import httpx

from bench.rounds import InvalidRun, on_loop
from bench.timed.steps import Times, form_of
from croupier.cards.card import DECK, format_cards
from croupier.client.bots.own_tables import settings_for
from croupier.client.croupier import Croupier
from croupier.client.pit import Pit
from croupier.client.stakes import Game
from croupier.client.table import Table
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.v1 import physical_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CROUPIER
from croupier_cli.connect.dealers import bot_pool_at, dealers_at
from croupier_cli.connect.target import Target
from croupier_console.table_view.state import REDRAW_S
from croupier_ops.local.services import CROUPIER

# Answers what the table waits for. The card is empty unless one is due.
Answer = Callable[[pb.DealView, str], Awaitable[object]]
Interface = Callable[[Target, str], AbstractAsyncContextManager[Answer]]

_FORMS = {pb.DEAL_WAIT_FACE_DOWN: "dealt", pb.DEAL_WAIT_CARD: "card", pb.DEAL_WAIT_RESULT: "result"}
_PATIENCE_S = 60


def dealing_times(target: Target, hands: int) -> Times:
    interfaces: list[tuple[str, pb.CardSource.ValueType, Interface]] = [
        ("keyed, through the SDK", pb.CARD_SOURCE_KEYED, _sdk),
        ("keyed, at the console", pb.CARD_SOURCE_KEYED, _console),
        ("from a shoe, through the SDK", pb.CARD_SOURCE_SHOE, _sdk),
        ("from a shoe, through `shoe`", pb.CARD_SOURCE_SHOE, _shoe_command),
    ]
    for game in Game:
        for number, (name, source, interface) in enumerate(interfaces):
            dealt = _at_new_table(target, f"dealt-{game}-{number}", game, source, interface, hands)
            card_s, hand_s = on_loop(asyncio.wait_for(dealt, _PATIENCE_S))
            yield f"{game}, {name}: a card", 1_000 * card_s
            yield f"{game}, {name}: a hand", 1_000 * hand_s


async def _at_new_table(
    target: Target,
    table_id: str,
    game: Game,
    source: pb.CardSource.ValueType,
    interface: Interface,
    hands: int,
) -> tuple[float, float]:
    settings = settings_for(game, 0)
    # Bots leave two seats free.
    settings.cards, settings.seats = source, 5
    if game is Game.GRAND_PRIX:
        settings.grand_prix.approval_threshold_cents = 1_00
    async with dealers_at(target, ROLE_ADMINISTRATOR) as dealers, Terminal(dealers) as terminal:
        await Pit(dealers).open_table(table_id, settings)
        table = await terminal.watch(table_id)
        async with interface(target, table_id) as answer, asyncio.TaskGroup() as tasks:
            cards_s, hand_starts = list[float](), asyncio.Queue[float]()
            # A screen is redrawn only so often, which is faster than any person deals.
            pause_s = 1.1 * REDRAW_S if interface is _console else 0
            dealing = tasks.create_task(_deal(table, answer, pause_s, cards_s, hand_starts))
            # The dealing goes on until the bots have left, which they do only between hands.
            async with bot_pool_at(target) as pool:
                await pool.join(await Tables(dealers).search(table_id))
                pool.play()
                # The first hand may start before all are seated.
                _, *starts = [await hand_starts.get() for _ in range(hands + 2)]
            dealing.cancel()
    return median(cards_s), (starts[-1] - starts[0]) / hands


async def _deal(
    table: Table,
    answer: Answer,
    pause_s: float,
    cards_s: list[float],
    hand_starts: asyncio.Queue[float],
) -> None:
    """The pause before each answer counts in no figure."""
    hand, step, deck, paused_s = 0, 0, iter(DECK), 0.0

    def is_due() -> bool:
        return table.view.deal.wait in _FORMS and table.view.deal.step != step

    while True:
        await table.until(is_due)
        due = perf_counter()
        await asyncio.sleep(pause_s)
        deal, began = table.view.deal, perf_counter()
        paused_s += began - due
        if table.view.hand != hand:
            hand, deck = table.view.hand, iter(DECK)
            hand_starts.put_nowait(began - paused_s)
        step = deal.step
        card = format_cards(bytes([next(deck)])) if deal.wait == pb.DEAL_WAIT_CARD else ""
        await answer(deal, card)
        if card:
            cards_s.append(perf_counter() - began)


@asynccontextmanager
async def _croupier_at(target: Target, table_id: str) -> AsyncIterator[Croupier]:
    async with dealers_at(target, ROLE_CROUPIER) as dealers:
        croupier = Croupier(dealers, table_id)
        await croupier.take_table()
        yield croupier
        await croupier.leave_table()


@asynccontextmanager
async def _sdk(target: Target, table_id: str) -> AsyncIterator[Answer]:
    async with _croupier_at(target, table_id) as croupier:

        async def answer(deal: pb.DealView, card: str) -> None:
            if card:
                await croupier.report_card(card, deal.step)
            elif deal.wait == pb.DEAL_WAIT_FACE_DOWN:
                await croupier.confirm_deal(deal.step)
            else:
                await croupier.confirm_result(deal.step)

        yield answer


@asynccontextmanager
async def _shoe_command(target: Target, table_id: str) -> AsyncIterator[Answer]:
    """A card takes from its line going in until the command says that it is read."""
    command = [*CROUPIER, "shoe", table_id, f"--data={target.data}"]
    shoe = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    async def answer(_: pb.DealView, card: str) -> None:
        shoe.stdin.write(f"{card}\n".encode())
        if not await shoe.stdout.readline():
            raise InvalidRun("`croupier shoe` has ended")

    try:
        async with _croupier_at(target, table_id):
            yield answer
    finally:
        shoe.terminate()
        await shoe.wait()


@asynccontextmanager
async def _console(target: Target, table_id: str) -> AsyncIterator[Answer]:
    """A card takes from sending its form until the croupier's screen has moved on."""
    floor, path, shown = target.floor, f"/deal/{table_id}", ""
    async with httpx.AsyncClient(base_url=floor.console_url, trust_env=False) as browser:

        async def post(form: str, **fields: object) -> None:
            fields |= form_of(floor, browser.cookies)
            headers = {"accept": "application/json"}
            (await browser.post(f"{path}/{form}", data=fields, headers=headers)).raise_for_status()

        async def answer(deal: pb.DealView, card: str) -> None:
            nonlocal shown
            asking = rf"name=\"step\" value=\"{deal.step}\""
            while asking not in shown:
                shown = await anext(screen)
            await post(_FORMS[deal.wait], step=deal.step, rank=card[:1], suit=card[1:])
            while asking in shown:
                shown = await anext(screen)

        await browser.get(floor.console_link)
        await post("take")
        async with browser.stream("GET", f"{path}/live") as stream:
            screen = (line async for line in stream.aiter_lines() if line.startswith("data: "))
            yield answer
