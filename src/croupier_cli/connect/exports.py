"""Opening an export for a command, and saying how far it can be believed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from croupier.gaming_days import Calendar
from croupier.garbage_collection import collect_seldom
from croupier_auditor.exported.floor import ExportedFloor
from croupier_auditor.exported.indexing import AlteredExport
from croupier_auditor.offline.journal_file import DamagedFile, ExportFile, NotAnExport
from croupier_auditor.offline.parts import DoesNotFollow
from croupier_cli.render.progress import progress_bar
from croupier_ops.errors import UsageError
from croupier_ops.time_text import when


@contextmanager
def refusing_bad_exports(name: object) -> Iterator[None]:
    try:
        yield
    except (NotAnExport, DoesNotFollow) as error:
        raise UsageError(str(error)) from None
    except DamagedFile as damage:
        part, cause = damage.args
        why = f"{name} is damaged, or the keys are not its floor's: {part}: {cause}"
        raise UsageError(why) from None
    except AlteredExport as change:
        raise UsageError(f"{name} is not the history that its floor sealed: {change}") from None


def floors_keys(keys: Path | None) -> Path:
    """An export holds its own public key, but a forger would have replaced that too."""
    if keys is None:
        raise UsageError(
            "An export can be believed only by its floor's public key. Give --keys with"
            " keys/checkpoint.1.pub from the floor's data folder. Get it apart from the export"
        )
    return keys


def open_export(path: Path, keys: Path | None) -> ExportedFloor:
    collect_seldom()
    with refusing_bad_exports(path):
        file = ExportFile.signed_by(path, floors_keys(keys))
        return ExportedFloor(file, partial(progress_bar, "Checking the export, once"))


def provenance(floor: ExportedFloor, calendar: Calendar) -> str:
    lines = [f"From an export that ends at {when(floor.file.seal.time_ms, calendar)}."]
    if floor.open_findings:
        lines.append("Its audit has open findings, which `croupier audit verify` lists.")
    return "\n".join(lines)
