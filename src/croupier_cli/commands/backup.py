"""`croupier backup` and `restore`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.plurals import counted
from croupier_cli.interruption import interruptible
from croupier_cli.options import DEFAULT_DATA, Json, OptionalData, print_json
from croupier_cli.prompts import ask_passphrase
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier_ops.backup.archive import Backup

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
Archive = Annotated[
    Path | None,
    typer.Option(
        envvar="CROUPIER_ARCHIVE",
        metavar="DIR",
        help="The floor's archive, if that is not in its folder.",
        rich_help_panel=_PANEL,
    ),
]
OldData = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="The floor's old data folder, if it survives and you restore elsewhere.",
    ),
]
OldPostgres = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_OLD_DSN",
        metavar="DSN",
        help="Its old database, if that survives. It is only read.",
        rich_help_panel=_PANEL,
    ),
]
KeyFile = Annotated[
    Path | None,
    typer.Option(
        "--key", metavar="FILE", help="The private key, unless a passphrase opens the backup."
    ),
]
Nats = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_NATS_URL",
        metavar="URL",
        help="Its NATS, as the user `owner` or `dealer`.",
        rich_help_panel=_PANEL,
    ),
]


@app.command()
@interruptible("No backup was taken")
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for stdout.")],
    data: OptionalData = None,
    checkpoints: Checkpoints = None,
    postgres: Postgres = "",
    folder: Folder = None,
    archive: Archive = None,
    incomplete: Annotated[
        bool, typer.Option("--incomplete", help="Leave out archive files that are lost or changed.")
    ] = False,
) -> None:
    """Write a running or a stopped floor's whole history and its keys to one encrypted file.

    It needs a backup key. Set one with `croupier keys backup`, or set CROUPIER_BACKUP_PASSPHRASE.
    """
    import asyncio

    import psycopg

    from croupier.v1.audit_log_pb2 import BackupTaken
    from croupier_cli.output_files import written_whole
    from croupier_cli.printable import printable
    from croupier_ops.backup.age import encrypting
    from croupier_ops.backup.backup_key import key_for_backup
    from croupier_ops.backup.recording import record_backup
    from croupier_ops.backup.take import take_backup
    from croupier_ops.local.data_folder import DataFolder, check_owner
    from croupier_ops.local.supervisor import database

    home = _floor_folder(data, postgres, folder)
    check_owner(home)
    source = nullcontext(postgres) if folder else database(DataFolder(home))
    if str(file) == "-" and sys.stdout.isatty():
        raise UsageError("A backup is not text. Pipe it on, or name a file")
    with _failing_as("No backup was taken"), written_whole(file, replace=False) as out:
        key = key_for_backup(home, _floor_option(home, folder))
        with source as dsn, encrypting(out, key.public_key, key.stanza) as plain:
            work = take_backup(
                dsn,
                home,
                checkpoints or home / "checkpoints",
                plain,
                archive,
                incomplete=incomplete,
            )
            events = asyncio.run(work)
    opener = "its passphrase" if key.locked_key else f"the private key of {key.public_key}"
    place = "stdout" if str(file) == "-" else file
    print(f"Wrote {counted(events, 'event')} to {place}.", file=sys.stderr)
    print(f"It is encrypted, and opens only with {opener}.", file=sys.stderr)
    taken = BackupTaken(
        file=printable(file.name), events=events, encrypted_to=key.public_key, incomplete=incomplete
    )
    try:
        record_backup(taken, home, checkpoints or home / "checkpoints", postgres if folder else "")
    except (OSError, psycopg.Error) as error:
        print(f"The backup is good, but the floor has no record of it: {error}", file=sys.stderr)


@app.command()
@interruptible("Nothing was restored")
def restore(
    file: Annotated[
        Path,
        typer.Argument(help="A backup, a mirror's folder, or - for stdin."),
    ],
    data: OptionalData = None,
    at: Annotated[
        str,
        typer.Option(
            metavar="MOMENT",
            help="For a mirror: a time on the floor such as '2027-03-14 21:30', or 15m ago.",
        ),
    ] = "",
    key: KeyFile = None,
    old_data: OldData = None,
    checkpoints: Checkpoints = None,
    reason: Annotated[str, typer.Option(help="Why, for the signed record.")] = "",
    postgres: Postgres = "",
    folder: Folder = None,
    nats: Nats = "",
    old_postgres: OldPostgres = "",
    archive: Archive = None,
    as_json: Json = False,
) -> None:
    """Restore a backup or a mirror into a new folder, or over a stopped floor, which is kept.

    It asks for the backup's passphrase, unless CROUPIER_BACKUP_PASSPHRASE or --key is given.
    """
    import asyncio

    from croupier.runtime.limits import check_text
    from croupier.runtime.logs import log_as_json
    from croupier_cli.render import restore_report
    from croupier_ops.backup.restore import RestoreRequest, restore_deployment, restore_floor

    # The wallet's code runs in this process, and its log must stay out of the output.
    log_as_json("restore", "critical")
    home = _floor_folder(data, postgres, folder)
    check_text("--reason", reason, empty=True)
    if folder and not nats:
        raise UsageError("--folder needs --nats too, since the event stream must be reset")
    old = _old_folder(old_data, home, old_postgres)
    # Decrypts beside the floor, since the system's temporary folder may be small, or in memory.
    scratch = next(path for path in (home, *home.parents) if path.is_dir())
    with _failing_as("Nothing was restored"), _opened(file, at, key, scratch) as (source, later):
        checkpoints = checkpoints or (old or home) / "checkpoints"
        request = RestoreRequest(
            source, home, checkpoints, reason, old, old_postgres, later, archive
        )
        work = restore_deployment(request, postgres, nats) if folder else restore_floor(request)
        restored = asyncio.run(work)
    if as_json:
        print_json(restore_report.figures(request, restored))
    else:
        print(*restore_report.lines(request, restored), sep="\n")
        mirror = file.absolute() if _is_mirror(file) else None
        option = _floor_option(home, None)
        print(*restore_report.next_steps(home, folder is not None, option, mirror), sep="\n")


def _is_mirror(file: Path) -> bool:
    return str(file) != "-" and file.is_dir()


@contextmanager
def _opened(
    file: Path, at: str, key: Path | None, scratch: Path
) -> Iterator[tuple["Backup", "Backup | None"]]:
    """Gives what is to be restored and, from a mirror, any later state to carry over from."""
    from croupier_cli.parse_time import parse_moment
    from croupier_ops.backup.archive import read_backup
    from croupier_ops.mirror.source import calendar_of, read_mirror

    ask = partial(ask_passphrase, stdin_is_data=str(file) == "-")
    if _is_mirror(file):
        with read_mirror(file, parse_moment(at, calendar_of(file)), key, scratch, ask) as source:
            yield source
    elif at and (str(file) == "-" or file.exists()):
        raise UsageError("A backup holds one moment. --at is for a mirror's folder")
    else:
        with read_backup(file, key, scratch, ask) as backup:
            yield backup, None


def _floor_folder(data: Path | None, postgres: str, folder: Path | None) -> Path:
    if folder and not postgres:
        raise UsageError("--folder needs --postgres too")
    if postgres and not (folder or data):
        raise UsageError("--postgres needs --folder too. For a floor of `croupier up`, give --data")
    return (folder or data or DEFAULT_DATA).expanduser().absolute()


def _floor_option(home: Path, folder: Path | None) -> str:
    """The option that names this floor, for a command that is suggested to the user."""
    option = "--folder" if folder else "--data"
    return "" if home == DEFAULT_DATA else f" {option} {shlex.quote(str(home))}"


def _old_folder(old_data: Path | None, home: Path, old_postgres: str) -> Path | None:
    from croupier_ops.backup.old_database import has_database

    if old_data is None or old_data.resolve() == home.resolve():
        return None
    if old_postgres:
        raise UsageError("Give --old-data or --old-postgres, not both")
    if not has_database(old_data):
        raise UsageError(
            f"{old_data} holds no database. If only its checkpoints survive, give --checkpoints"
        )
    return old_data.absolute()


@contextmanager
def _failing_as(outcome: str) -> Iterator[None]:
    import psycopg

    from croupier.bus import BusError
    from croupier.journal import JournalError, PooledConnection, SchemaError

    try:
        yield
    except (psycopg.Error, SchemaError, JournalError, PooledConnection, BusError) as error:
        raise UsageError(f"{outcome}: {error}") from None
    except OSError as error:
        # Adds the outcome only to an error that names no file, such as a full disk.
        if error.filename:
            raise
        raise UsageError(f"{outcome}: {error.strerror or error}") from None
