"""`croupier hands`: a player's own hands, for their tracker."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from croupier.plurals import counted
from croupier_cli.commands.audit.history import Moment, Since
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.tournaments import Card, DemoName
from croupier_cli.interruption import interruptible
from croupier_cli.parse_time import parse_moment

app = typer.Typer()


@app.command()
@interruptible("Nothing was saved")
@with_target
async def hands(
    target: Target,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .ohh file, or - for stdout.")],
    since: Since = "",
    until: Moment = "",
    name: DemoName = "",
    card: Card = "",
) -> None:
    """Save your Hold'em hands as Open Hand History, which trackers import."""
    from croupier.client.auditor import Auditor
    from croupier.client.own_hands import OwnHands
    from croupier.v1.access_pb2 import ROLE_TERMINAL
    from croupier_cli.connect.sign_in import player_at
    from croupier_cli.output_files import written_whole

    saved = 0
    with written_whole(out) as file:
        async with (
            target.connect("auditor", ROLE_TERMINAL) as auditor,
            player_at(target, name, card, lambda text: print(text, file=sys.stderr)) as player,
        ):
            connection = auditor.as_bearer(player.token)
            calendar = await Auditor(connection).calendar()
            from_ms, until_ms = (parse_moment(each, calendar) for each in (since, until))
            async for text in OwnHands(connection).download(from_ms=from_ms, until_ms=until_ms):
                file.write(text.encode())
                saved += 1
    print(f"Wrote {counted(saved, 'hand')} to {out}.", file=sys.stderr)
