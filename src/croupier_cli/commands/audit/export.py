"""`croupier audit export` and `join`: the journal as a file, from here or from afar."""

import os
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from croupier.garbage_collection import collect_seldom
from croupier.plurals import counted
from croupier_cli.commands import feed
from croupier_cli.commands.audit.offline import (
    Archive,
    Checkpoints,
    KeyFolder,
    Postgres,
    open_records,
)
from croupier_cli.connect.auditor import auditor_at
from croupier_cli.connect.target import (
    AuditorAddress,
    Authority,
    Target,
    refuse_empty,
    token_option,
)
from croupier_cli.interruption import interruptible
from croupier_cli.options import OptionalData, Rewind
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier_auditor.offline.journal_file import ExportFile
    from croupier_auditor.offline.source import DatabaseSource
    from croupier_cli.connect.journal import Records

app = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="FILE", help="Where to write, or - for stdout.")]


class Format(StrEnum):
    JOURNAL = "journal"
    JSONL = "jsonl"
    PHH = "phh"
    PARQUET = "parquet"


@app.command()
@interruptible("Nothing was exported")
def export(
    context: typer.Context,
    out: Out,
    format: Annotated[
        Format,
        typer.Option(
            case_sensitive=False,
            help="journal: to verify and read. jsonl: every event. phh: Hold'em with all cards."
            " parquet: the warehouse feed, added to the folder --out.",
        ),
    ] = Format.JOURNAL,
    since: Annotated[
        str,
        typer.Option(
            metavar="POSITION",
            help="Only what follows an earlier export: its file, or the position that it printed.",
        ),
    ] = "",
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="For phh: why. The look at the cards is journalled.")
    ] = "",
    rewind: Rewind = False,
    token: Annotated[
        str | None,
        token_option("An auditor's, to fetch from --auditor, or for phh to look as that person."),
    ] = None,
    auditor: AuditorAddress = "",
    ca: Authority = None,
    data: OptionalData = None,
    keys: KeyFolder = None,
    postgres: Postgres = "",
    checkpoints: Checkpoints = None,
    archive: Archive = None,
) -> None:
    """Write the journal to a file, from a running or a stopped floor, here or elsewhere."""
    from croupier.journal.positions import positions_text

    # A variable that is set for other commands must not turn a local export into a fetch.
    is_typed = getattr(context.get_parameter_source("auditor"), "name", "") == "COMMANDLINE"
    is_remote = is_typed or (auditor and not (data or postgres or format == Format.PHH))
    if format == Format.PHH and (since or is_remote):
        raise UsageError("A PHH export is whole, and is made where the auditor's key is")
    if format == Format.PHH and not reason.strip():
        raise UsageError("A PHH export reveals every hidden card. Say why, with --reason TEXT")
    if since and format == Format.PARQUET:
        raise UsageError("A Parquet folder keeps its own position, so it takes no --since")
    if rewind and format != Format.PARQUET:
        raise UsageError("--rewind is for --format parquet")
    collect_seldom()
    if format == Format.PARQUET and is_remote:
        feed.fetch_parquet(Target(token=token, auditor=auditor, ca=ca), out, rewind)
        return
    after = _positions(since, out)
    if is_remote:
        ends = _fetch(Target(token=token, auditor=auditor, ca=ca), format, out, after)
    elif data and data.expanduser().is_file():
        ends = _convert_file(data.expanduser(), keys, format, out, after)
    else:
        with open_records(data, postgres, keys, checkpoints, archive) as records:
            if format == Format.PHH:
                raise typer.Exit(_export_hands(records, out, reason, token))
            if format == Format.PARQUET:
                _export_parquet(records, out, rewind)
                return
            ends = _export_here(records, format, out, after)
    _say_written(sum(ends.values()) - sum(after.values()), "event", out)
    print(f"For what follows: --since {positions_text(ends)}", file=sys.stderr)


@app.command()
@interruptible("Nothing was written")
def join(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="An export, and then its later parts.")
    ],
    out: Out,
) -> None:
    """Add parts that were exported with --since to a whole export. --out may name the first."""
    from croupier_auditor.offline import parts
    from croupier_auditor.offline.source import count_events
    from croupier_cli.connect.exports import refusing_bad_exports
    from croupier_cli.output_files import written_whole
    from croupier_cli.render.progress import progress_bar

    opened = list(map(_part_or_whole, files))
    events = count_events(opened[-1])
    with (
        refusing_bad_exports("One of the files"),
        written_whole(out) as file,
        progress_bar("Joining", events) as progress,
    ):
        parts.join(file, opened, progress)
    _say_written(events, "event", out)


def _say_written(count: int, noun: str, out: Path) -> None:
    print(f"Wrote {counted(count, noun)} to {out}.", file=sys.stderr)


def _part_or_whole(path: Path) -> "ExportFile":
    from croupier_auditor.offline.journal_file import ExportFile
    from croupier_cli.connect.exports import refusing_bad_exports

    with refusing_bad_exports(path):
        return ExportFile.read(path, or_part=True)


def _positions(since: str, out: Path) -> dict[str, int]:
    from croupier.journal.positions import parse_positions
    from croupier_auditor.offline.parts import positions_of

    # A position can be longer than any file's name, which only this test takes calmly.
    if not since or (":" in since and not os.path.exists(since)):
        return parse_positions(since)
    if not os.path.exists(since):
        raise UsageError(f"--since {since[:200]} is no file, and no position such as ledger:120")
    if out.exists() and out.samefile(since):
        raise UsageError(f"The new part would replace {since}. Give --out another file")
    return positions_of(_part_or_whole(Path(since)))


def _export_here(
    records: "Records", format: Format, out: Path, after: Mapping[str, int]
) -> dict[str, int]:
    from croupier.runtime.wall_clock import now_ms
    from croupier_auditor.offline.journal_file import write_export
    from croupier_auditor.offline.parts import Since, positions_of
    from croupier_cli.output_files import written_whole
    from croupier_cli.render.progress import progress_bar

    ends, source = positions_of(records.source), Since.of(records.source, after)
    if format != Format.JOURNAL:
        _convert(records.source, out, after)
        return ends
    events = sum(ends.values()) - sum(after.values())
    with written_whole(out) as file, progress_bar("Exporting", events) as progress:
        write_export(file, source, records.keys, now_ms(), progress, source.positions)
    return ends


def _fetch(target: Target, format: Format, out: Path, after: Mapping[str, int]) -> dict[str, int]:
    import asyncio
    from tempfile import NamedTemporaryFile

    from croupier_cli.output_files import written_whole

    async def fetch(file: IO[bytes]) -> dict[str, int]:
        async with auditor_at(target) as auditor:
            return await auditor.fetch_export(file, after)

    target.check_token()
    if format == Format.JOURNAL:
        with written_whole(out) as file:
            return asyncio.run(fetch(file))
    with NamedTemporaryFile(prefix="croupier-export-") as fetched:
        ends = asyncio.run(fetch(fetched))
        fetched.flush()
        _convert(_part_or_whole(Path(fetched.name)), out, after)
    return ends


def _convert_file(
    path: Path, keys: Path | None, format: Format, out: Path, after: Mapping[str, int]
) -> dict[str, int]:
    from croupier_auditor.offline.parts import positions_of
    from croupier_cli.connect.exports import open_export

    if format != Format.JSONL:
        raise UsageError(f"{path} is an export, which can be written again only as --format jsonl")
    if out.exists() and out.samefile(path):
        raise UsageError(f"That would replace {path}. Give --out another file")
    # Opening it audits it, so that an altered file is not passed on.
    with open_export(path, keys) as floor:
        _convert(floor.file, out, after)
        return positions_of(floor.file)


def _convert(whole: "DatabaseSource | ExportFile", out: Path, after: Mapping[str, int]) -> None:
    """Writes the entries after a position for other programs."""
    from croupier_auditor.offline.json_lines import write_json_lines
    from croupier_auditor.offline.parts import Since
    from croupier_auditor.offline.source import count_events
    from croupier_cli.output_files import written_whole
    from croupier_cli.render.progress import progress_bar

    events = count_events(whole) - sum(after.values())
    with written_whole(out) as file, progress_bar("Exporting", events) as progress:
        write_json_lines(file, Since.of(whole, after), progress)


def _export_parquet(records: "Records", out: Path, rewind: bool) -> None:
    from croupier_auditor.offline.source import count_events
    from croupier_cli.render.progress import progress_bar
    from croupier_ops.warehouse.export import add_from_journal
    from croupier_ops.warehouse.folder import adding_to

    source = records.source
    with adding_to(out) as folder, progress_bar("Exporting", count_events(source)) as progress:
        add_from_journal(folder, source, progress, rewind=rewind)
    print(folder.summary(), file=sys.stderr)


def _export_hands(records: "Records", out: Path, reason: str, token: str | None) -> int:
    """Writes a PHH export. That replays and so verifies every hand, which gives the exit status."""
    import asyncio

    from croupier.runtime.limits import check_text
    from croupier.v1.audit_log_pb2 import CardsRevealed
    from croupier_auditor.offline.exports import HandFiles
    from croupier_auditor.offline.reveal_notes import record_reveal, revealer_id
    from croupier_auditor.offline.source import count_events
    from croupier_auditor.offline.verify import verify
    from croupier_cli.connect import journal
    from croupier_cli.output_files import written_whole
    from croupier_cli.render import audit
    from croupier_cli.render.progress import progress_bar
    from croupier_ops.local.data_folder import check_owner

    source, keys = records
    # The look is recorded by a private note, which the floor's auditor must be able to read.
    check_owner(source.checkpoints.parent)
    if not journal.with_auditors_key(keys):
        raise UsageError(f"Hidden cards need the auditor's key, which {keys.folder} lacks")
    reveal = CardsRevealed(
        reason=check_text("--reason", reason),
        staff_id=asyncio.run(revealer_id(source.dsn, keys, refuse_empty(token) or "")),
    )
    with (
        written_whole(out) as file,
        HandFiles(None if str(out) == "-" else out.parent) as hands,
        progress_bar("Exporting", count_events(source)) as progress,
    ):
        asyncio.run(record_reveal(source.dsn, keys, source.checkpoints, reveal))
        verdict = verify(
            source,
            keys.checkpoint_public_keys(),
            keys.folder,
            progress,
            new_observer=hands.new_observer,
        )
        count = hands.join(file)
    _say_written(count, "hand", out)
    if verdict.clean:
        return 0
    first = [*verdict.findings, *verdict.logged_findings][0]
    print(f"But the audit failed:\n{audit.finding_text(first, verdict.calendar)}", file=sys.stderr)
    return 1
