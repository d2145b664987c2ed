"""`croupier cage`: accounts, cash and statements."""

import typer

from croupier_cli.commands.cage import accounts, bans, cash, drawers, limits, people, reverse, vault

app = typer.Typer(name="cage", help="Open accounts, and take and pay cash.", no_args_is_help=True)
app.add_typer(people.app)
app.add_typer(accounts.app)
app.add_typer(cash.app)
app.add_typer(reverse.app)
app.add_typer(limits.app)
app.add_typer(drawers.app)
app.add_typer(vault.app)
app.add_typer(bans.app)
