"""`croupier audit set-aside`: two people take forged entries out of the journal."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from croupier.plurals import counted
from croupier_cli.commands.audit.offline import Checkpoints, OwnersDsn
from croupier_cli.connect.wallet import Approver, Reason
from croupier_cli.options import DEFAULT_DATA, Json, OptionalData, print_json
from croupier_ops.errors import UsageError

app = typer.Typer()


@app.command("set-aside")
def set_aside(
    reason: Reason,
    approver: Approver = "",
    staff: Annotated[
        str,
        typer.Option(
            metavar="USERNAME", help="Who asks, by typing their password, in place of the owner."
        ),
    ] = "",
    data: OptionalData = None,
    postgres: OwnersDsn = "",
    keys: Annotated[
        Path | None,
        typer.Option(envvar="CROUPIER_KEYS", metavar="DIR", help="With --postgres: all its keys."),
    ] = None,
    checkpoints: Checkpoints = None,
    archive: Annotated[
        Path | None,
        typer.Option(
            envvar="CROUPIER_ARCHIVE", metavar="DIR", help="With --postgres: its archive."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take the entries that no writer vouched for out of a running or a stopped floor's journal."""
    import asyncio
    from contextlib import ExitStack

    import psycopg

    from croupier.journal import JournalError, SchemaError
    from croupier.plain_json import as_json as plain
    from croupier.runtime.limits import check_text
    from croupier.runtime.security.keys import Keys
    from croupier.v1.audit_log_pb2 import EntriesSetAside
    from croupier_cli.printable import printable
    from croupier_cli.prompts import ask_secret
    from croupier_ops.local.data_folder import DataFolder, check_owner
    from croupier_ops.local.supervisor import database
    from croupier_ops.set_aside import SetAside, Signer

    reason = check_text("--reason", reason)

    async def run(dsn: str, keys: Path, checkpoints: Path) -> EntriesSetAside:
        async with SetAside.look(dsn, Keys(keys), checkpoints, archive) as order:
            if not order.found.forgeries:
                raise UsageError("Every entry is vouched for, so there is nothing to set aside")
            for forgery in order.found.forgeries.values():
                print(printable(f"{forgery}."), file=sys.stderr)
            first, second = (
                Signer(name, ask_secret(f"The password of {name}")) if name else None
                for name in (staff, approver)
            )
            return await order.carry_out(reason, first, second)

    with ExitStack() as cleanup:
        if data or not postgres:
            floor = DataFolder(data or DEFAULT_DATA)
            check_owner(floor.path)
            postgres = cleanup.enter_context(database(floor))
            keys, checkpoints = keys or floor.keys.folder, checkpoints or floor.checkpoints
            archive = archive or floor.archive
        if not (keys and checkpoints):
            raise UsageError("--postgres needs --keys and --checkpoints too")
        try:
            act = asyncio.run(run(postgres, keys, checkpoints))
        except (psycopg.Error, JournalError, SchemaError) as error:
            raise UsageError(f"Cannot set the entries aside: {error}") from None
    if as_json:
        print_json(plain(act))
    else:
        count = counted(act.entries, "forged entry", "forged entries")
        print(f"Set {count} aside, as the act {act.id} in the audit log. The floor goes on.")
        print("Whoever added them can write to the database. Change its passwords.")
