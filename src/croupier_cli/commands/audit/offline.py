"""The `croupier audit` commands that read the journal itself, so the floor may be stopped."""

import sys
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.garbage_collection import collect_seldom
from croupier_cli.interruption import interruptible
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
        metavar="DIR",
        help="A folder with checkpoint.*.pub, and with auditor-seal.* to check hidden cards too.",
    ),
]


class Format(StrEnum):
    JOURNAL = "journal"
    JSONL = "jsonl"
    PHH = "phh"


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
    if keys is None and file and data and (data.expanduser() / "keys").is_dir():
        keys = data.expanduser() / "keys"
    taken_on_trust: list[bytes] = []
    if file:
        verdict, public_keys = journal.verify_file(file, Keys(keys) if keys else None)
        taken_on_trust = [] if keys else public_keys
    else:
        with _records(data, postgres, keys, checkpoints, archive) as records:
            verdict = journal.verify_records(records, full=full)
    if as_json:
        trusted = [key.hex() for key in taken_on_trust]
        print_json(audit.verdict_as_json(verdict) | {"keys_taken_on_trust": trusted})
    else:
        audit.print_verdict(verdict)
        for key in taken_on_trust:
            print(
                f"But the floor's key is the file's own word. Give --keys, or compare {key.hex()}"
            )
    raise typer.Exit(0 if verdict.clean else 1)


@app.command()
@interruptible("Nothing was exported")
def export(
    format: Annotated[
        Format,
        typer.Option(
            case_sensitive=False,
            help="journal: to verify elsewhere. jsonl: every event. phh: Hold'em with all cards.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write, or - for stdout.")],
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="For phh: why. The look at the cards is journalled.")
    ] = "",
    token: Annotated[
        str,
        typer.Option(
            envvar="CROUPIER_TOKEN",
            metavar="TOKEN",
            help="For phh: look as this auditor, not as the folder's owner.",
        ),
    ] = "",
    data: OptionalData = None,
    keys: KeyFolder = None,
    postgres: Postgres = "",
    checkpoints: Checkpoints = None,
    archive: Archive = None,
) -> None:
    """Write the journal to a file, from a running or a stopped floor."""
    from croupier.runtime.security.identity import now_ms
    from croupier_auditor.offline.exports import write_json_lines
    from croupier_auditor.offline.journal_file import write_export
    from croupier_auditor.offline.verify import count_events
    from croupier_cli.output_files import written_whole
    from croupier_cli.render.progress import progress_bar

    if format == Format.PHH and not reason.strip():
        raise UsageError("A PHH export reveals every hidden card. Say why, with --reason TEXT")
    collect_seldom()
    with _records(data, postgres, keys, checkpoints, archive) as records:
        if format == Format.PHH:
            raise typer.Exit(_export_hands(records, out, reason, token))
        source = records.source
        with (
            written_whole(out) as file,
            progress_bar("Exporting", count_events(source)) as progress,
        ):
            if format == Format.JOURNAL:
                write_export(file, source, records.keys, now_ms(), progress)
            else:
                write_json_lines(file, source, progress)
    print(f"Wrote {count_events(source):,} events to {out}.", file=sys.stderr)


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


def _records(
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


def _export_hands(records: "Records", out: Path, reason: str, token: str) -> int:
    """Writes a PHH export. That replays and so verifies every hand, which gives the exit status."""
    import asyncio

    from croupier.runtime.limits import check_text
    from croupier.v1.audit_log_pb2 import CardsRevealed
    from croupier_auditor.offline.exports import HandHistories
    from croupier_auditor.offline.reveal_notes import record_reveal, revealer_id
    from croupier_auditor.offline.verify import count_events, verify
    from croupier_cli.connect import journal
    from croupier_cli.output_files import written_whole
    from croupier_cli.render import audit
    from croupier_cli.render.progress import progress_bar

    source, keys = records
    if not journal.with_auditors_key(keys):
        raise UsageError(f"Hidden cards need the auditor's key, which {keys.folder} lacks")
    reveal = CardsRevealed(
        reason=check_text("--reason", reason),
        staff_id=asyncio.run(revealer_id(source.dsn, keys, token)),
    )
    with written_whole(out) as file, progress_bar("Exporting", count_events(source)) as progress:
        asyncio.run(record_reveal(source.dsn, keys, source.checkpoints, reveal))
        hands = HandHistories(file)
        verdict = verify(
            source, keys.checkpoint_public_keys(), keys.folder, progress, observer=hands
        )
    print(f"Wrote {hands.count:,} hands to {out}.", file=sys.stderr)
    if verdict.clean:
        return 0
    first = [*verdict.findings, *verdict.logged_findings][0]
    print(f"But the audit failed:\n{audit.finding_text(first, verdict.calendar)}", file=sys.stderr)
    return 1
