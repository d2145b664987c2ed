"""Runs the search for collusion on files, with no floor."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from croupier.garbage_collection import collect_seldom
from croupier.phh.faults import Unreadable
from croupier.v1.collusion_pb2 import CollusionReport
from croupier_auditor.collusion.phh_hands import PhhReader
from croupier_auditor.collusion.report import rank
from croupier_auditor.collusion.tally import Tally, TooManyPlayers
from croupier_auditor.collusion.verdicts import Verdicts
from croupier_cli.printable import printable
from croupier_cli.render.progress import progress_bar
from croupier_ops.errors import UsageError

_PHH_SUFFIXES = ".phh", ".phhs"


def analyse_files(paths: list[Path], keys: Path | None) -> CollusionReport:
    collect_seldom()
    # A file that was named twice would count as twice the evidence.
    paths = list({path.resolve(): path for each in paths for path in _files(each)}.values())
    if not any(map(_is_export, paths)):
        return _analyse_histories(paths)
    if len(paths) > 1:
        raise UsageError("Give an export by itself, so that no hand is counted twice")
    return _analyse_export(paths[0], keys)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [each for each in path.rglob("*") if each.suffix.lower() in _PHH_SUFFIXES]
    # A Mac leaves a hidden `._NAME` beside each file that it copies.
    if files := sorted(each for each in found if each.is_file() and each.name[0] != "."):
        return files
    raise UsageError(printable(f"{path} has no .phh or .phhs file. For a floor, use --data"))


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4)
    is_zip, is_packed = start == b"PK\3\4", start.startswith(b"\x1f\x8b")
    if is_zip:
        with suppress(BadZipFile), ZipFile(path) as packed:
            is_packed = any(name.lower().endswith(_PHH_SUFFIXES) for name in packed.namelist())
    if is_packed:
        raise UsageError(printable(f"{path} is compressed. Unpack it first"))
    return is_zip


def _analyse_histories(paths: list[Path]) -> CollusionReport:
    reader, tally = PhhReader(), Tally()
    with _progress(sum(path.stat().st_size for path in paths)) as advance:
        try:
            tally.add(reader.hands(paths, advance))
        except (Unreadable, TooManyPlayers) as error:
            raise UsageError(printable(str(error))) from None
    if reader.left_out and not tally.hands:
        raise UsageError(printable(f"No hand can be analysed. {reader.first_cause}"))
    if reader.left_out:
        note = f"Hands left out: {reader.left_out:,}. The first is {reader.first_cause}"
        print(printable(note), file=sys.stderr)
    if reader.repeated:
        print(f"Hands also in an earlier file, counted once: {reader.repeated:,}.", file=sys.stderr)
    if not reader.has_names:
        print(
            "Every hand calls its players p1, p2 and so on, so the pairs are of seats, not people.",
            file=sys.stderr,
        )
    return Verdicts().applied_to(rank(tally))


def _analyse_export(path: Path, keys: Path | None) -> CollusionReport:
    from croupier.journal import AUDIT_LOG, TABLE_LOGS
    from croupier.runtime.security.keys import Keys
    from croupier_auditor.collusion.analysis import analyse_export
    from croupier_auditor.offline.journal_file import DamagedFile, ExportFile, NotAnExport
    from croupier_cli.connect.exports import floors_keys
    from croupier_cli.connect.journal import with_auditors_key

    folder = with_auditors_key(Keys(keys)) if keys and keys.is_dir() else None
    try:
        export = ExportFile.signed_by(path, floors_keys(keys))
        with _progress(sum(export.heads[log].position for log in (*TABLE_LOGS, AUDIT_LOG))) as step:
            report = analyse_export(
                export, Keys(folder).auditor_seal().open if folder else None, step
            )
    except NotAnExport as error:
        raise UsageError(str(error)) from None
    except DamagedFile as damage:
        part, cause = damage.args
        raise UsageError(f"{path} is damaged, or not this floor's: {part}: {cause}") from None
    if not folder:
        print(
            "Only shown cards were used. For the floor's own answer, give --keys a folder with"
            " auditor-seal.*",
            file=sys.stderr,
        )
    return report


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    done = 0
    with progress_bar("Analysing", total) as show:

        def advance(more: int) -> None:
            nonlocal done
            show(done := done + more)

        yield advance
