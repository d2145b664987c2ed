"""`croupier audit`: verify and export the journal, and look into the past."""

import typer

from croupier_cli.commands.audit import acknowledge, collusion, export, history, offline, set_aside

app = typer.Typer(name="audit", help="Verify, export and replay the journal.", no_args_is_help=True)
app.add_typer(offline.app)
app.add_typer(export.app)
app.add_typer(history.app)
app.add_typer(acknowledge.app)
app.add_typer(collusion.app)
app.add_typer(set_aside.app)
