"""`croupier bots`: bots on a demo floor, as opponents for people or as load."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from croupier.client.stakes import Game
from croupier.plurals import counted
from croupier_cli.connect.target import Target, with_target
from croupier_cli.interruption import on_stop_signals
from croupier_cli.options import GameChoice, Json, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.bots.pool import BotPool

app = typer.Typer()

_LONGEST_THINK_S = 600
_NICENESS = 10
_PLAYERS = 9


@app.command()
@with_target
async def bots(
    target: Target,
    game: Annotated[
        GameChoice | None, typer.Option(case_sensitive=False, help="By default, Hold'em.")
    ] = None,
    tables: Annotated[int, typer.Option(min=1, max=20_000, help="How many tables to fill.")] = 1,
    players: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, metavar="N", help="A tournament's bots. By default, 9."),
    ] = None,
    tournament: Annotated[
        str, typer.Option(metavar="ID", help="Enter this tournament, not one of the bots' own.")
    ] = "",
    think: Annotated[
        float, typer.Option(metavar="SECONDS", help="The mean time that a bot takes to act.")
    ] = 1.0,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Play this long once all are seated.")
    ] = None,
    house: Annotated[
        bool,
        typer.Option("--house", help="Join the floor's tables and sit-and-gos, and leave seats."),
    ] = False,
    shoe: Annotated[
        bool, typer.Option("--shoe", help="Fill tables with physical cards, from a stand-in shoe.")
    ] = False,
    unary: Annotated[
        bool, typer.Option("--unary", help="Act through unary calls, not the stream.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have bots play on a running demo floor, until Ctrl-C or for --seconds.

    With --game tournament they play one freezeout to its end.
    """
    from croupier.runtime.process import tune_process
    from croupier_cli.connect.dealers import bot_pool_at

    if not 0 <= think <= _LONGEST_THINK_S:
        raise UsageError(f"--think is from 0 to {_LONGEST_THINK_S} seconds")
    if seconds is not None and not 0 < seconds < 1e9:
        raise UsageError("--seconds is a number above 0. Leave it out to play until Ctrl-C")
    game = game or (GameChoice.TOURNAMENT if players or tournament else None)
    is_one_event = game == GameChoice.TOURNAMENT and not house
    if (players or tournament) and not is_one_event:
        raise UsageError("--players and --tournament go with --game tournament, and no --house")
    if is_one_event and tables != 1:
        raise UsageError("A tournament has as many tables as it needs. Give --players instead")
    if shoe and (house or game == GameChoice.TOURNAMENT):
        raise UsageError("--shoe is for cash tables of the bots' own: no --house or tournament")
    if players == 1 and not tournament:
        raise UsageError("A tournament needs at least 2 players")
    if not (target.is_remote or target.floor.is_demo):
        raise UsageError(f"Bots play only on a demo floor, and the one in {target.data} is not")
    # Lowers the priority, so that bots take no core from their floor. gRPC's threads inherit it.
    os.nice(_NICENESS)
    tune_process()
    began = time.monotonic()
    async with bot_pool_at(target, think_s=think, unary=unary) as pool:
        on_stop_signals(pool.stop)
        if is_one_event:
            figures = await _play_tournament(pool, tournament.lower(), players or _PLAYERS, seconds)
        else:
            await _seat(pool, game, tables, house=house, shoe=shoe)
            figures = {"seating_seconds": round(time.monotonic() - began, 3)}
            figures |= await _play_tables(pool, seconds)
    if pool.still_seated:
        _print_status(f"{_bots_are(pool.still_seated)} still seated, and will be cashed out.")
    if as_json:
        print_json(figures | {"refusals": pool.refusals})
        return
    print(
        "{} and {} in {seconds:.1f} s:"
        " {actions_per_second:,.1f} actions and {hands_per_second:,.1f} hands a second".format(
            counted(figures["actions"], "action"), counted(figures["hands"], "hand"), **figures
        )
    )
    if own_id := figures.get("tournament"):
        state = "has ended" if figures["ended"] else "goes on without the bots"
        print(f"{own_id} {state}. See: croupier tournament results {own_id}")
    for reason, times in pool.refusals.items():
        print(f"Refused as {reason}: {times:,}")


async def _seat(
    pool: "BotPool", game: GameChoice | None, tables: int, *, house: bool, shoe: bool
) -> None:
    if not house:
        await pool.open_tables(Game(game or Game.HOLDEM), tables, shoe=shoe)
        return
    if game != GameChoice.TOURNAMENT:
        await pool.join(await pool.house_tables(Game(game) if game else None))
    if game in (None, GameChoice.TOURNAMENT):
        pool.join_sit_and_gos()


def _bots_are(count: int) -> str:
    return counted(count, "bot is", "bots are")


async def _play_tables(pool: "BotPool", seconds: float | None) -> dict[str, Any]:
    tables = len({bot.table_id for bot in pool.bots})
    _print_status(f"{_bots_are(len(pool.bots))} playing at {counted(tables, 'table')}.")
    return {"tables": tables, "players": len(pool.bots)} | await _play(pool, seconds)


async def _play_tournament(
    pool: "BotPool", given_id: str, players: int, seconds: float | None
) -> dict[str, Any]:
    began = time.monotonic()
    own_id = given_id or await pool.open_tournament(players)
    field = await pool.enter(own_id, players)
    if not field.bots:
        raise UsageError(f"{own_id} takes no more entries")
    registering_s = time.monotonic() - began
    _print_status(f"{_bots_are(len(field.bots))} playing in {own_id}.")
    playing = pool.play_in(field)
    playing.add_done_callback(lambda _: pool.stopped.set())
    figures = await _play(pool, seconds)
    if playing.done():
        playing.result()
    start_s = round(field.seated_at - field.registered_at, 3) if field.seated_at else None
    return {
        "tournament": own_id,
        "ended": field.view.ended,
        "players": len(field.bots),
        "registering_seconds": round(registering_s, 3),
        "seating_seconds": start_s,
    } | figures


async def _play(pool: "BotPool", seconds: float | None) -> dict[str, Any]:
    from croupier.runtime.cancellation import within

    began, cpu_s = time.monotonic(), time.process_time()
    pool.play()
    with suppress(TimeoutError):
        await within(pool.stopped.wait(), seconds)
    played_s = time.monotonic() - began
    return {
        "seconds": round(played_s, 3),
        "actions": pool.actions,
        "hands": pool.hands,
        "actions_per_second": round(pool.actions / played_s, 1),
        "hands_per_second": round(pool.hands / played_s, 1),
        "bots_cpu_seconds": round(time.process_time() - cpu_s, 3),
    }


def _print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
