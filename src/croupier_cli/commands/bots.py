"""`croupier bots`: bots on a demo floor, as opponents for people or as load."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.client.stakes import Game
from croupier_cli.connect.target import Target, with_target
from croupier_cli.interruption import on_stop_signals
from croupier_cli.options import Json, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.bots.pool import BotPool

app = typer.Typer()

_LONGEST_THINK_S = 600
_NICENESS = 10


@app.command()
@with_target
async def bots(
    target: Target,
    game: Annotated[
        Game | None, typer.Option(case_sensitive=False, help="By default, Hold'em.")
    ] = None,
    tables: Annotated[int, typer.Option(min=1, max=20_000, help="How many tables to fill.")] = 1,
    think: Annotated[
        float, typer.Option(metavar="SECONDS", help="The mean time that a bot takes to act.")
    ] = 1.0,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Play this long once all are seated.")
    ] = None,
    house: Annotated[
        bool,
        typer.Option("--house", help="Join the floor's own tables, and leave seats for people."),
    ] = False,
    unary: Annotated[
        bool, typer.Option("--unary", help="Act through unary calls, not the stream.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have bots play on a running demo floor, until Ctrl-C or for --seconds."""
    from croupier.runtime.process import tune_process
    from croupier_cli.connect.dealers import bot_pool_at

    if not 0 <= think <= _LONGEST_THINK_S:
        raise UsageError(f"--think is from 0 to {_LONGEST_THINK_S} seconds")
    if seconds is not None and not 0 < seconds < 1e9:
        raise UsageError("--seconds is a number above 0. Leave it out to play until Ctrl-C")
    if not (target.is_remote or target.floor.is_demo):
        raise UsageError(f"Bots play only on a demo floor, and the one in {target.data} is not")
    # Lowers the priority, so that bots take no core from their floor. gRPC's threads inherit it.
    os.nice(_NICENESS)
    tune_process()
    began = time.monotonic()
    async with bot_pool_at(target, think_s=think, unary=unary) as pool:
        on_stop_signals(pool.stop)
        if house:
            await pool.join(await pool.house_tables(game))
        else:
            await pool.open_tables(game or Game.HOLDEM, tables)
        seating_s = time.monotonic() - began
        figures = {"seating_seconds": round(seating_s, 3)} | await _play(pool, seconds)
    if pool.still_seated:
        _print_status(
            f"{pool.still_seated:,} bots are still seated. Their tables will cash them out."
        )
    if as_json:
        print_json(figures | {"refusals": pool.refusals})
        return
    print(
        "{actions:,} actions and {hands:,} hands in {seconds:.1f} s:"
        " {actions_per_second:,.1f} actions and {hands_per_second:,.1f} hands a second".format(
            **figures
        )
    )
    for reason, times in pool.refusals.items():
        print(f"Refused as {reason}: {times:,}")


async def _play(pool: "BotPool", seconds: float | None) -> dict[str, float]:
    import asyncio

    tables = len({bot.table_id for bot in pool.bots})
    _print_status(f"{len(pool.bots):,} bots are playing at {tables:,} table{'s' * (tables != 1)}.")
    began, cpu_s = time.monotonic(), time.process_time()
    pool.play()
    with suppress(TimeoutError):
        await asyncio.wait_for(pool.stopped.wait(), seconds)
    played_s = time.monotonic() - began
    return {
        "tables": tables,
        "players": len(pool.bots),
        "seconds": round(played_s, 3),
        "actions": pool.actions,
        "hands": pool.hands,
        "actions_per_second": round(pool.actions / played_s, 1),
        "hands_per_second": round(pool.hands / played_s, 1),
        "bots_cpu_seconds": round(time.process_time() - cpu_s, 3),
    }


def _print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
