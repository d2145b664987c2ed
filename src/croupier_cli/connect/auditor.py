"""How a command reaches the auditor, or an export that stands in for it."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target
from croupier_cli.interruption import interruptible
from croupier_cli.options import DEFAULT_DATA

if TYPE_CHECKING:
    from croupier.client.auditor import Auditor
    from croupier_auditor.exported.floor import ExportedFloor


@dataclass(frozen=True)
class History(Target):
    """The target of a command that only reads the past, and so can read an export too."""

    data: Annotated[
        Path,
        typer.Option(
            "--data",
            envvar="CROUPIER_DATA",
            metavar="PATH",
            help="The floor's data folder, or an export of its journal.",
        ),
    ] = DEFAULT_DATA
    keys: Annotated[
        Path | None,
        typer.Option(
            envvar="CROUPIER_KEYS",
            metavar="PATH",
            help="For an export: the floor's checkpoint.1.pub, or a folder of its public keys.",
        ),
    ] = None

    def prepare(self) -> None:
        if self.is_export:
            _ = self.export

    @cached_property
    def export(self) -> "ExportedFloor":
        from croupier_cli.connect.exports import open_export

        with interruptible("The export was not read"):
            return open_export(self.data.expanduser(), self.keys)


@asynccontextmanager
async def auditor_at(target: Target) -> AsyncIterator["Auditor"]:
    from croupier.client.auditor import Auditor
    from croupier.v1.access_pb2 import ROLE_AUDITOR

    if isinstance(target, History) and target.is_export:
        from croupier_cli.connect.exports import provenance

        with target.export as floor:
            calendar = await floor.auditor.calendar()
            print(provenance(floor, calendar), file=sys.stderr)
            yield floor.auditor
    else:
        async with target.connect("auditor", ROLE_AUDITOR) as connection:
            yield Auditor(connection)
