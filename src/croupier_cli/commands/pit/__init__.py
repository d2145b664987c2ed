"""`croupier pit`: a supervisor's control of the tables."""

import typer

from croupier_cli.commands.pit import cards, review, seats, tables

app = typer.Typer(name="pit", help="Watch over the tables and control them.", no_args_is_help=True)
app.add_typer(tables.app)
app.add_typer(seats.app)
app.add_typer(cards.app)
app.add_typer(review.app)
