"""`croupier archive`."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from croupier.garbage_collection import collect_seldom
from croupier.plurals import counted
from croupier.runtime.wall_clock import now_ms
from croupier_cli.floor_variables import NO_BUCKET, parse_bucket
from croupier_cli.interruption import interruptible
from croupier_cli.options import DEFAULT_DATA, Json, OptionalData, print_json
from croupier_cli.parse_time import parse_duration
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier_ops.archiving.archiver import Outcome, Site

app = typer.Typer()

_DEFAULT_KEEP = "30d"

Keep = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_ARCHIVE_KEEP",
        metavar="DURATION",
        help="How much history stays in the database, such as 90d or 12h. 0s keeps none."
        f" By default what the floor remembers, or {_DEFAULT_KEEP}.",
    ),
]
CopyTo = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_ARCHIVE_COPY",
        metavar="URL",
        help="Copy each file to s3://BUCKET/FOLDER before its history leaves the database."
        f" By default the floor's bucket, if it remembers one. `{NO_BUCKET}` makes no copy.",
    ),
]
Watch = Annotated[
    bool, typer.Option("--watch", help="Go on archiving as history ages. `up` runs this itself.")
]


@app.command()
def archive(
    keep: Keep = "",
    copy_to: CopyTo = "",
    data: OptionalData = None,
    watch: Watch = False,
    as_json: Json = False,
) -> None:
    """Move old history out of Postgres into signed files, on a running or a stopped floor.

    On your own Postgres, give it the variables in the archiver.env of `croupier prepare`.
    """
    if keep:
        # A mistyped age is reported even where there is no floor.
        parse_duration(keep)
    keep, copy_to = _or_remembered(data, keep, copy_to)
    keep_ms, copy_to = parse_duration(keep), parse_bucket(copy_to)
    collect_seldom()
    if watch:
        _watch(data, keep_ms, copy_to)
    from croupier.runtime.logs import log_as_json
    from croupier.services import ARCHIVER
    from croupier_ops.archiving.archiver import archive_until

    # A stopped floor's mirror is copied by this process, whose log must stay out of the output.
    log_as_json(ARCHIVER, "critical")
    with interruptible("Nothing is lost, and the next run goes on from there"), _site(data) as site:
        until_ms = now_ms() - keep_ms if keep_ms else None
        outcome = archive_until(replace(site, copy_to=copy_to), until_ms)
    if as_json:
        print_json(_figures(outcome, site))
    elif outcome.files or not outcome.failure:
        print(*_lines(outcome, site, keep), sep="\n")
    if outcome.failure:
        raise UsageError(
            f"{'Not all' if outcome.files else 'Nothing'} was archived: {outcome.failure}"
        )


def _is_set_by_variables(data: Path | None) -> bool:
    return data is None and bool(os.environ.get("CROUPIER_POSTGRES_DSN"))


def _or_remembered(data: Path | None, keep: str, copy_to: str) -> tuple[str, str]:
    from croupier_ops.local.data_folder import DataFolder

    if not _is_set_by_variables(data):
        config = DataFolder(data or DEFAULT_DATA).config
        keep, copy_to = keep or config.archive_keep, copy_to or config.archive_copy
    return keep or _DEFAULT_KEEP, copy_to


def _watch(data: Path | None, keep_ms: int, copy_to: str) -> None:
    from croupier_ops.archiving.schedule import runs

    # Nothing in play waits for the archiver.
    os.nice(10)
    for until_ms in runs(keep_ms):
        _run_and_log(data, until_ms, copy_to)


def _run_and_log(data: Path | None, until_ms: int, copy_to: str) -> None:
    import structlog

    from croupier.runtime.logs import log_as_json
    from croupier.services import ARCHIVER
    from croupier_ops.archiving.archiver import archive_until

    log_as_json(ARCHIVER, "info")
    with _site(data) as site:
        outcome = archive_until(replace(site, copy_to=copy_to), until_ms)
    for file in _figures(outcome, site)["files"]:
        structlog.get_logger().info("archived", **file)
    if outcome.failure:
        structlog.get_logger().error("cannot archive", why=outcome.failure)


def _site(data: Path | None) -> AbstractContextManager["Site"]:
    from croupier_ops.archiving.sites import local_site, site_from_variables
    from croupier_ops.local.data_folder import DataFolder

    if _is_set_by_variables(data):
        return nullcontext(site_from_variables())
    return local_site(DataFolder(data or DEFAULT_DATA))


def _figures(outcome: "Outcome", site: "Site") -> dict[str, Any]:
    files: list[dict[str, Any]] = [
        {"name": f.name, "hands": f.record.hands, "entries": f.record.entries, "bytes": f.size}
        for f in outcome.files
    ]
    totals = {key: sum(file[key] for file in files) for key in ("hands", "entries", "bytes")}
    return {
        "folder": str(site.archive),
        "files": files,
        **totals,
        "deleted_rows": outcome.deleted_rows,
        "held_hands": outcome.held_hands,
        "failure": outcome.failure or None,
    }


def _lines(outcome: "Outcome", site: "Site", keep: str) -> list[str]:
    if not outcome.files:
        return [f"Nothing to archive: the database has no finished history older than {keep}."]
    figures = _figures(outcome, site)
    hands, events = counted(figures["hands"], "hand"), counted(figures["entries"], "event")
    lines = [f"Archived {hands}, in {events}:"]
    lines += (f"  {site.archive / file.name}  {file.size:,} bytes" for file in outcome.files)
    if outcome.held_hands:
        lines.append(
            f"Hands that stay in the database until they are settled: {outcome.held_hands:,}."
        )
    return lines
