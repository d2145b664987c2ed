"""`croupier tournament`: following, running and entering tournaments."""

import typer

from croupier_cli.commands.tournament import icm, pit, player, standings

app = typer.Typer(
    name="tournament", help="Follow, run and enter Hold'em tournaments.", no_args_is_help=True
)
app.add_typer(standings.app)
app.add_typer(icm.app)
app.add_typer(pit.app)
app.add_typer(player.app)
