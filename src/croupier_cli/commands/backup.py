"""`croupier backup` and `restore`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.errors import UsageError
from croupier_cli.options import DEFAULT_DATA, Json, OptionalData, print_json

if TYPE_CHECKING:
    from croupier_cli.backup.restoring import Restored

app = typer.Typer()

_PANEL = "A floor on your own Postgres"

Postgres = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_ADMIN_DSN",
        metavar="DSN",
        help="Its database, as a user who may create roles.",
        rich_help_panel=_PANEL,
    ),
]
Folder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The folder that `prepare` wrote, or the vault of `deploy secrets`.",
        rich_help_panel=_PANEL,
    ),
]
Checkpoints = Annotated[
    Path | None,
    typer.Option(
        envvar="CROUPIER_CHECKPOINTS",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="The floor's latest checkpoints, if they are not in its folder.",
    ),
]

_UNDONE = """
All that was done since the backup is undone. Before players return, redo from your own records:
  - self-exclusions, limits and erasures;
  - revocations of staff and terminals, and changed PINs and passwords: the old ones work again;
  - new accounts, and cash taken or paid.
Tokens issued since then still work. To end them, rotate the keys and remove the old token key.
Hand numbers and event positions will be used again, so restart terminals and NATS consumers."""


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for stdout.")],
    data: OptionalData = None,
    checkpoints: Checkpoints = None,
    postgres: Postgres = "",
    folder: Folder = None,
) -> None:
    """Write a running or a stopped floor's database, keys and checkpoints to one file."""
    import asyncio

    from croupier.runtime.private_files import sync_folder
    from croupier_cli.auditing import written_whole
    from croupier_cli.backup.taking import take_backup
    from croupier_cli.floor.folder import Floor
    from croupier_cli.floor.supervisor import database

    home = _home(data, postgres, folder)
    if file.exists():
        raise UsageError(f"{file} exists. Name a new file")
    with (
        written_whole(file) as out,
        nullcontext(postgres) if folder else database(Floor(home)) as dsn,
        _failing_as("No backup was taken"),
    ):
        events = asyncio.run(take_backup(dsn, home, checkpoints or home / "checkpoints", out))
    sync_folder(file.parent)
    print(f"Wrote {events:,} events to {file}.", file=sys.stderr)
    print("It holds every key and personal details, unencrypted. Guard it.", file=sys.stderr)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `croupier backup` wrote.")],
    data: OptionalData = None,
    checkpoints: Checkpoints = None,
    reason: Annotated[str, typer.Option(help="Why, for the signed record.")] = "",
    postgres: Postgres = "",
    folder: Folder = None,
    nats: Annotated[
        str,
        typer.Option(
            envvar="CROUPIER_NATS_URL",
            metavar="URL",
            help="Its NATS, as the user `owner` or `dealer`.",
            rich_help_panel=_PANEL,
        ),
    ] = "",
    as_json: Json = False,
) -> None:
    """Restore a backup into a new folder, or over a stopped floor, which is kept."""
    import asyncio

    from croupier.runtime.limits import check_text
    from croupier_cli.backup.archive import read_backup
    from croupier_cli.backup.restoring import Order, restore_deployment, restore_floor
    from croupier_cli.slips import when

    home = _home(data, postgres, folder)
    check_text("--reason", reason, empty=True)
    if folder and not nats:
        raise UsageError("--folder needs --nats too, since the event stream must be reset")
    with read_backup(file) as source, _failing_as("Nothing was restored"):
        order = Order(source, home, checkpoints or home / "checkpoints", reason)
        work = restore_deployment(order, postgres, nats) if folder else restore_floor(order)
        restored = asyncio.run(work)
    if as_json:
        print_json({"taken_ms": source.about.taken_ms, **_figures(restored)})
        return
    print(f"Restored {home} as it was at {when(source.about.taken_ms)}.")
    print(*_account(restored), _UNDONE, sep="\n", end="\n\n")
    if folder:
        print("Next, let the services in with `prepare` or `deploy migrate`, give the auditor")
        print(f"{home / 'checkpoints'}, start them, and run: croupier audit verify")
    else:
        print("Next: croupier audit verify, and croupier up")


def _home(data: Path | None, postgres: str, folder: Path | None) -> Path:
    if folder and not postgres:
        raise UsageError("--folder needs --postgres too")
    if postgres and not (folder or data):
        raise UsageError("--postgres needs --folder too. For a floor of `croupier up`, give --data")
    return (folder or data or DEFAULT_DATA).expanduser().absolute()


@contextmanager
def _failing_as(outcome: str) -> Iterator[None]:
    import psycopg

    from croupier.bus import BusError
    from croupier.journal import SchemaError

    try:
        yield
    except (psycopg.Error, SchemaError, BusError) as error:
        raise UsageError(f"{outcome}: {error}") from None


def _figures(restored: "Restored") -> dict[str, object]:
    from croupier.client.plain_json import as_json

    return {
        "losses": list(map(as_json, restored.record.losses)),
        "later_checkpoints": restored.later_checkpoints,
        "voided_at": [entry.stream for entry in restored.voids.entries],
        "damaged_tables": restored.voids.damaged_tables,
        "kept": restored.kept and str(restored.kept),
    }


def _account(restored: "Restored") -> Iterator[str]:
    yield f"Open hands voided, with all stakes returned: {len(restored.voids.entries):,}"
    if damaged := restored.voids.damaged_tables:
        yield f"Tables that cannot be replayed, and will be quarantined: {', '.join(damaged)}"
    if not restored.later_checkpoints:
        yield "No later checkpoint was found, so the signed record cannot say how much was lost."
    elif not restored.record.losses:
        yield "Nothing that a checkpoint had signed was lost."
    else:
        yield "Lost, as the signed record now says:"
    for loss in restored.record.losses:
        yield f"  {loss.log:<9} {loss.first_position:,} to {loss.last_position:,}"
    if restored.kept:
        yield f"What was there is kept in {restored.kept}"
