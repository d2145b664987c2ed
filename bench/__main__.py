"""`python -m bench`: runs the rows that are picked, and prints them as Markdown."""

import os
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from bench.results import Comparison, Sheet
from bench.rounds import RunLength

# Each is imported only when picked, so that a row carries no other's libraries.
ROWS = {
    "holdem": "whole_floor:holdem",
    "grand-prix": "whole_floor:grand_prix",
    "unary": "whole_floor:unary",
    "tournament": "tournament:tournament",
    "wallet": "cash:deposits",
    "latency": "latency:quiet_floor",
    "terminals": "latency:crowded_floor",
    "streams": "seat_streams:seat_streams",
    "browsers": "latency:crowded_console",
    "table-page": "table_page:table_page",
    "packed": "ranking:packed",
    "rank": "ranking:one_hand",
    "rules": "rules:rules_alone",
    "verify": "audit:verify",
    "phh": "histories:replay",
    "exports": "export_rates:events",
    "phh-export": "export_rates:hands",
}
FURTHER = {
    "timings": "timings:timings",
    "tracing": "tracing:tracing",
    "idle": "endurance:idle",
    "soak": "endurance:soak",
    "search": "search:search",
    "vouchers": "vouchers:vouchers",
    "tables": "many_tables:many_tables",
    "storage": "storage:bytes_per_hand",
    "archive": "archive:ten_times_the_history",
    "read-export": "export_reading:reading",
    "collusion": "collusion:cheats_found",
    "collusion-speed": "collusion:million_hands",
    "mirror": "mirror:disk_failure",
}
PICKS = ROWS | FURTHER

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command(epilog=f"By default: {', '.join(ROWS)}. Only if named: {', '.join(FURTHER)}.")
def main(
    picks: Annotated[list[str] | None, typer.Argument(help="The rows to run.")] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Rounds of each row.")] = 3,
    quick: Annotated[
        bool, typer.Option("--quick", help="Tiny sizes, which show only that a row works.")
    ] = False,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write all here.")
    ] = None,
) -> None:
    """Measure Croupier beside its peers. Exits with 1 if a row could not be measured."""
    from bench.report import as_json, as_markdown, describe_machine, goals_sheet
    from croupier.runtime.process import tune_process

    if unknown := [pick for pick in picks or () if pick not in PICKS]:
        raise typer.BadParameter(f"there is no row {unknown[0]!r}. Pick from {', '.join(PICKS)}")
    if json and not json.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {json.parent}", param_hint="--json")
    # Tune this process like the bots', since it makes load too.
    tune_process()
    length, sheets = RunLength(repeats, quick), [describe_machine()]
    comparisons: list[Comparison] = []
    measured = []
    for pick in picks or ROWS:
        measured.append(_measure(pick, length, comparisons, sheets))
        if json:
            json.write_text(as_json(length, comparisons, sheets), encoding="utf-8")
    if quick:
        print("A quick run: its figures mean nothing.\n")
    goals = [goals_sheet(comparisons)] if comparisons else []
    print(*map(as_markdown, goals + sheets), sep="\n")
    raise typer.Exit(0 if all(measured) else 1)


def _measure(
    pick: str, length: RunLength, comparisons: list[Comparison], sheets: list[Sheet]
) -> bool:
    """A row that fails is reported, and does not cost the others their figures."""
    print(f"Measuring {pick}…", file=sys.stderr)
    module, function = PICKS[pick].split(":")
    try:
        for result in getattr(import_module(f"bench.{module}"), function)(length):
            if isinstance(result, Sheet):
                sheets.append(result)
            else:
                comparisons.append(result)
                print(f"  {result.work}: {result.ratio:.2f}x {result.peer}", file=sys.stderr)
    except Exception as error:
        traceback.print_exc()
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        sheets.append(Sheet(f"Not measured: {pick}", ["cause"], [[cause]]))
        return False
    return True


if __name__ == "__main__":
    # Clear the settings, so that no command reaches the user's own floor.
    for name in [name for name in os.environ if name.startswith("CROUPIER_")]:
        del os.environ[name]
    # gRPC would otherwise wait for its own threads each time a process is started.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="python -m bench")
