"""`croupier feed`: the whole floor for a data warehouse."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.garbage_collection import collect_seldom
from croupier_cli.connect.target import Target, with_target
from croupier_cli.interruption import interruptible
from croupier_cli.options import Rewind
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.connection import Connection

app = typer.Typer(name="feed", help="Feed a data warehouse.", no_args_is_help=True)


@app.command()
@interruptible("With --cursor, the next run goes on from here")
@with_target
async def stream(
    target: Target,
    loader: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- LOADER...]",
            help="A command to run for each page of events, which it gets on its standard input.",
        ),
    ] = None,
    cursor: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep in this file how far the loader has got."),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Go on with new events.")] = False,
) -> None:
    """Give every event of the floor as a line of JSON, with no hidden card or secret."""
    import orjson

    from croupier.client.feed import Feed, cursor_after
    from croupier.plain_json import as_json
    from croupier_ops.warehouse.cursor_file import read_cursor, write_cursor

    if cursor and not loader:
        raise UsageError(
            "--cursor needs a loader, since a pipe cannot tell which lines were stored. "
            "Name it after --, as in: -- tee -a events.jsonl"
        )
    marks = read_cursor(cursor) if cursor and cursor.exists() else {}
    if cursor:
        # A file that cannot be written fails now, before anything is loaded.
        write_cursor(cursor, marks)
    async with _connect(target) as connection:
        async for page in Feed(connection).read(marks, follow=follow):
            if not page.entries:
                continue
            lines = b"".join(orjson.dumps(as_json(each)) + b"\n" for each in page.entries)
            if loader:
                await _load(loader, lines)
            else:
                sys.stdout.buffer.write(lines)
                sys.stdout.buffer.flush()
            if cursor:
                write_cursor(cursor, marks := marks | cursor_after(page))


async def _load(loader: list[str], lines: bytes) -> None:
    """Raises unless the loader says, by exiting with 0, that it has stored the lines."""
    import asyncio
    import subprocess

    done = await asyncio.to_thread(subprocess.run, loader, input=lines)
    if done.returncode:
        raise UsageError(
            f"{loader[0]} ended with status {done.returncode}. Its last page counts as not loaded"
        )


@app.command()
@interruptible("The folder has only whole batches, and the next run goes on from them")
@with_target
def parquet(
    target: Target,
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or that of last time.")],
    rewind: Rewind = False,
) -> None:
    """Add the events that a folder lacks to it, as Parquet files."""
    fetch_parquet(target, out, rewind)


def fetch_parquet(target: Target, out: Path, rewind: bool) -> None:
    import uvloop

    from croupier.client.feed import Feed
    from croupier_ops.warehouse.export import add_from_feed
    from croupier_ops.warehouse.folder import adding_to

    async def fetch() -> None:
        async with _connect(target) as connection:
            with adding_to(out) as folder:
                await add_from_feed(folder, Feed(connection), rewind=rewind)
        print(folder.summary(), file=sys.stderr)

    target.check_token()
    collect_seldom()
    uvloop.run(fetch())


def _connect(target: Target) -> "Connection":
    from croupier.v1.access_pb2 import ROLE_ANALYST

    return target.connect("auditor", ROLE_ANALYST)
