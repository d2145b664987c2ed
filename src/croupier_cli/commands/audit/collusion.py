"""`croupier audit collusion` and `verdict`: pairs who may cheat together, and what was decided."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.auditor import History
from croupier_cli.connect.players import id_of, names_of
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Reason, RequestId, repeatable
from croupier_cli.interruption import interruptible
from croupier_cli.options import Json

if TYPE_CHECKING:
    from croupier.v1.collusion_pb2 import CollusionReport

app = typer.Typer()

_PLAYER = "A name, a card number or an id."


class Ruling(StrEnum):
    CLEARED = "cleared"
    CONFIRMED = "confirmed"


class _FloorOrFiles(History):
    def prepare(self) -> None:
        """Builds no index of an export, since the analysis reads the file itself."""


@app.command()
@with_target
def collusion(
    target: _FloorOrFiles,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="PHH files with `players`, folders of them, or one export. With none, the running"
            " floor is asked.",
            show_default=False,
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rank pairs of Hold'em players by the evidence that they cheat together.

    For an export, --keys is a folder with auditor-seal.*, or else only shown cards are used.
    """
    import uvloop

    from croupier_cli.connect.collusion import analyse_files
    from croupier_cli.render.collusion import report_text
    from croupier_cli.render.text import show

    names: dict[str, str] = {}
    if files := files or ([target.data.expanduser()] if target.is_export else []):
        with interruptible("Nothing was analysed"):
            report = analyse_files(files, target.keys)
    else:
        report, names = uvloop.run(_ask_floor(target, with_names=not as_json))
    show(report, report_text(report, names), json=as_json)


@app.command()
@with_target
async def verdict(
    target: Target,
    one: Annotated[str, typer.Argument(metavar="PLAYER", help=_PLAYER)],
    other: Annotated[str, typer.Argument(metavar="OTHER", help=_PLAYER)],
    ruling: Annotated[Ruling, typer.Argument(case_sensitive=False)],
    reason: Reason,
    request_id: RequestId = "",
    as_json: Json = False,
) -> None:
    """Record whether a pair was cheating. A later verdict replaces an earlier one."""
    from croupier.client.collusion import Collusion
    from croupier.v1 import collusion_pb2
    from croupier.v1.access_pb2 import ROLE_AUDITOR
    from croupier_cli.render.text import show

    players = await id_of(target, one), await id_of(target, other)
    number = collusion_pb2.Ruling.Value(f"RULING_{ruling.name}")
    async with target.connect("auditor", ROLE_AUDITOR) as connection:
        with repeatable(request_id) as request_id:
            done = await Collusion(connection).record_verdict(
                *players, number, reason, request_id=request_id
            )
    show(done, f"Recorded: {' and '.join(done.players)} are {ruling}.", json=as_json)


async def _ask_floor(
    target: Target, *, with_names: bool
) -> tuple["CollusionReport", dict[str, str]]:
    from croupier.client.collusion import Collusion
    from croupier.v1.access_pb2 import ROLE_AUDITOR

    async with target.connect("auditor", ROLE_AUDITOR) as connection:
        answer = await Collusion(connection).report()
    if answer.behind:
        print("The search is behind, so the latest hands may be missing.", file=sys.stderr)
    ids = [
        each for pair in (*answer.report.flagged, *answer.report.unflagged) for each in pair.players
    ]
    return answer.report, await names_of(target, ids) if with_names else {}
