"""`croupier shoe`: tells a table each card that a reading shoe draws."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.interruption import on_stop_signals
from croupier_cli.options import TableId
from croupier_ops.errors import UsageError

app = typer.Typer()


@app.command()
@with_target
async def shoe(
    target: Target,
    table: TableId,
    device: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A serial port to read, in place of standard input."),
    ] = None,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="A maker's code and its card on each line."),
    ] = None,
) -> None:
    """Report a table's cards, one on each line, such as As or 10h. No card is ever printed.

    A device's or a keyboard's card is refused if none is due. Piped cards wait for their turn.
    """
    import asyncio

    from croupier.client.croupier import Croupier
    from croupier.client.terminal import Terminal
    from croupier.v1.access_pb2 import ROLE_SHOE
    from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE
    from croupier_cli.connect.dealers import dealers_at
    from croupier_cli.shoe.lines import lines_of, opened
    from croupier_cli.shoe.reporter import CardReporter

    card_of, table_id = _reader_of_codes(map_file), table.strip().lower()
    if device and (device.is_file() or device.is_dir()):
        raise UsageError(f"{device} is no device. For a file: croupier shoe {table_id} < FILE")
    with opened(device) as descriptor:
        async with (
            dealers_at(_as_shoe(target, table_id), ROLE_SHOE) as dealers,
            Terminal(dealers) as terminal,
        ):
            watched = await terminal.watch(table_id)
            if watched.settings.cards != CARD_SOURCE_SHOE:
                raise UsageError(f"{table_id} has no shoe: its setting `cards` is not `shoe`")
            waits = not (device or os.isatty(descriptor))
            reporter = CardReporter(watched, Croupier(dealers, table_id), card_of, waits=waits)
            reporting = asyncio.create_task(reporter.report_all(lines_of(descriptor)))
            on_stop_signals(reporting.cancel)
            print(f"Reading cards for {table_id}. Ctrl-C stops.", file=sys.stderr, flush=True)
            await asyncio.wait([reporting])
    if not reporting.cancelled():
        reporting.result()
        if device:
            raise UsageError(f"{device} has stopped sending. Was it unplugged?")
    raise typer.Exit(1 if waits and reporter.refusals else 0)


def _reader_of_codes(map_file: Path | None) -> Callable[[str], int | None]:
    from croupier.cards.codes import MAX_MAP_CHARS, card_named, parse_card_map

    if map_file is None:
        return card_named
    with map_file.open(encoding="utf-8-sig", errors="replace") as file:
        return parse_card_map(file.read(MAX_MAP_CHARS + 1)).card_of


def _as_shoe(target: Target, table_id: str) -> Target:
    """The folder's owner needs no enrolment, and signs a shoe's token for this table."""
    from croupier.durations import DAY_MS
    from croupier.roles import OWNER
    from croupier.v1.access_pb2 import ROLE_SHOE

    if target.token is not None or target.is_remote:
        return target
    target.floor.check_running()
    token = target.floor.issuer.issue(OWNER, ROLE_SHOE, 365 * DAY_MS, fixed_table=table_id)
    return replace(target, token=token)
