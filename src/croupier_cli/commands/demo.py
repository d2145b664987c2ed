"""`croupier demo`: the whole floor at work, from the first card to the audit."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.plurals import counted
from croupier_cli.connect.target import Target
from croupier_cli.options import OptionalData

if TYPE_CHECKING:
    from croupier.client.auditor import Auditor
    from croupier.client.bots.pool import BotPool
    from croupier.v1.auditor_pb2 import GetHandResponse

app = typer.Typer()

_ENTRIES = 6


@app.command()
def demo(
    hands: Annotated[int, typer.Option(min=1, max=1_000_000, help="Of each game.")] = 25,
    data: OptionalData = None,
) -> None:
    """Have bots play both games and a tournament on a new floor, and audit it.

    The floor is removed afterwards, unless you give --data.
    """
    import uvloop

    from croupier_cli.connect.journal import verify_floor
    from croupier_cli.render.audit import print_verdict
    from croupier_ops.local.data_folder import DataFolder
    from croupier_ops.local.supervisor import running

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        folder = data or Path(cleanup.enter_context(TemporaryDirectory(prefix="croupier-demo-")))
        floor = DataFolder.create(folder, demo=True)
        with ExitStack() as services:
            if not floor.is_running:
                print("Starting Postgres, NATS and the floor's services…", file=sys.stderr)
                services.enter_context(running(floor))
            uvloop.run(_play_and_show(Target(folder), hands))
        # The audit comes after the stop, because the auditor signs the last events as it stops.
        _heading("The audit, which deals every hand again from the journal")
        verdict = verify_floor(floor)
        print_verdict(verdict)
    raise typer.Exit(0 if verdict.clean else 1)


async def _play_and_show(target: Target, hands: int) -> None:
    import asyncio

    from croupier.client.auditor import Auditor
    from croupier.client.wallet import Wallet
    from croupier.v1.access_pb2 import ROLE_AUDITOR
    from croupier_cli.connect.dealers import bot_pool_at
    from croupier_cli.games.registry import PRESENTERS
    from croupier_cli.render.past_hand import print_hand

    games = PRESENTERS.values()
    count = counted(hands, "hand")
    print(f"Bots are playing {count} of each game, and a tournament…", file=sys.stderr)
    async with bot_pool_at(target, short_names=True) as pool:
        *table_ids, tournament_id = await asyncio.gather(
            *(pool.play_hands(each.game, hands) for each in games), _play_tournament(pool)
        )
    async with (
        target.connect("wallet", ROLE_AUDITOR) as wallet,
        target.connect("auditor", ROLE_AUDITOR) as auditor,
    ):
        await Wallet(wallet).books(catch_up=True)
        await Auditor(auditor).caught_up()
        calendar = await Auditor(auditor).calendar()
        for game, table_id in zip(games, table_ids, strict=True):
            _heading(f"A hand of {game.title}")
            print_hand(await _hand_to_show(Auditor(auditor), table_id), calendar, names={})
    _heading("A tournament")
    await _print_results(target, tournament_id)
    print(f"\nIn all, the bots took {pool.actions:,} actions in {pool.hands:,} hands.")


async def _play_tournament(pool: "BotPool") -> str:
    tournament_id = await pool.open_tournament(_ENTRIES)
    await pool.play_in(await pool.enter(tournament_id, _ENTRIES))
    return tournament_id


async def _print_results(target: Target, tournament_id: str) -> None:
    from croupier_cli.connect.tournaments import tournaments_at
    from croupier_cli.render.tournament import results_text

    async with tournaments_at(target) as tournaments:
        found = await tournaments.get(tournament_id, standings=_ENTRIES)
    print(results_text(found.tournament.view, sorted(found.standings, key=lambda each: each.place)))


async def _hand_to_show(auditor: "Auditor", table_id: str) -> "GetHandResponse":
    found = await auditor.find_hands(table_id=table_id)
    largest = max(found.hands, key=lambda hand: hand.size_cents)
    return await auditor.hand(table_id, largest.hand)


def _heading(text: str) -> None:
    print(f"\n{text}\n{'─' * len(text)}")
