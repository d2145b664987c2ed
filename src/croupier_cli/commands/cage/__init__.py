"""`croupier cage`: accounts, cash and statements."""

import typer

from croupier_cli.commands.cage import accounts, cash, limits

app = typer.Typer(name="cage", help="Open accounts, and take and pay cash.", no_args_is_help=True)
app.add_typer(accounts.app)
app.add_typer(cash.app)
app.add_typer(limits.app)
