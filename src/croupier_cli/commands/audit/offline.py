"""The `croupier audit` commands that read the journal itself, so the floor may be stopped."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.garbage_collection import collect_seldom
from croupier_cli.options import DEFAULT_DATA, Data, Json, OptionalData, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier_cli.connect.journal import Records

app = typer.Typer()

_PANEL = "A floor on your own Postgres"

Postgres = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_POSTGRES_DSN", metavar="DSN", help="Its database.", rich_help_panel=_PANEL
    ),
]
OwnersDsn = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_ADMIN_DSN",
        metavar="DSN",
        help="Its database, as its owner.",
        rich_help_panel=_PANEL,
    ),
]
Checkpoints = Annotated[
    Path | None,
    typer.Option(
        envvar="CROUPIER_CHECKPOINTS",
        metavar="DIR",
        help="Its checkpoints.",
        rich_help_panel=_PANEL,
    ),
]
Archive = Annotated[
    Path | None,
    typer.Option(
        envvar="CROUPIER_ARCHIVE", metavar="DIR", help="Its archive.", rich_help_panel=_PANEL
    ),
]
KeyFolder = Annotated[
    Path | None,
    typer.Option(
        "--keys",
        envvar="CROUPIER_KEYS",
        metavar="PATH",
        help="A folder with checkpoint.*.pub, and with auditor-seal.* to check hidden cards too."
        " For an export, that public key's file will do.",
    ),
]


@app.command()
def verify(
    file: Annotated[
        Path | None, typer.Argument(help="An exported journal, in place of a floor's.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Check archived history again too, from its files.")
    ] = False,
    data: OptionalData = None,
    keys: KeyFolder = None,
    postgres: Postgres = "",
    checkpoints: Checkpoints = None,
    archive: Archive = None,
    as_json: Json = False,
) -> None:
    """Check the journal of a running or a stopped floor. Exits 1 if a finding is open."""
    # Once to speed up the imports, and again after them, so that Python exits sooner too.
    collect_seldom()
    from croupier.runtime.security.keys import Keys
    from croupier_cli.connect import journal
    from croupier_cli.render import audit

    collect_seldom()
    if file is None and data and data.expanduser().is_file():
        file = data.expanduser()
    if file:
        from croupier_cli.connect.exports import floors_keys

        own_keys = (data or DEFAULT_DATA).expanduser() / "keys"
        keys = floors_keys(keys or (own_keys if own_keys.is_dir() else None))
        verdict = journal.verify_file(file, Keys(keys))
    else:
        with open_records(data, postgres, keys, checkpoints, archive) as records:
            verdict = journal.verify_records(records, full=full)
    if as_json:
        print_json(audit.verdict_as_json(verdict))
    else:
        audit.print_verdict(verdict)
    raise typer.Exit(0 if verdict.clean else 1)


@app.command()
def rebuild(
    data: Data = DEFAULT_DATA,
    postgres: OwnersDsn = "",
) -> None:
    """Drop a stopped floor's balances, snapshots and indexes. Its next start makes them again."""
    from contextlib import nullcontext

    import psycopg

    from croupier_auditor.offline.rebuild import drop_derived_data
    from croupier_ops.local.data_folder import DataFolder
    from croupier_ops.local.supervisor import database

    with nullcontext(postgres) if postgres else database(DataFolder(data)) as dsn:
        try:
            drop_derived_data(dsn)
        except psycopg.Error as error:
            raise UsageError(f"Nothing was dropped: {error}") from None
    print("All derived data is dropped. The services rebuild it from the journal as they start.")


def open_records(
    data: Path | None,
    postgres: str,
    keys: Path | None,
    checkpoints: Path | None,
    archive: Path | None,
) -> AbstractContextManager["Records"]:
    from croupier_cli.connect import journal
    from croupier_ops.local.data_folder import DataFolder

    if data or not postgres:
        return journal.records_of(DataFolder(data or DEFAULT_DATA), keys, checkpoints, archive)
    if not (keys and checkpoints):
        raise UsageError("--postgres needs --keys and --checkpoints too")
    return journal.records_at(postgres, keys, checkpoints, archive)
