"""Release 0.1.0 beside today's code, for the rows that compare the two."""

import compileall
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.rounds import InvalidRun
from bench.temp_floor import TempFloor, up
from croupier_ops.local.services import CROUPIER

RELEASE = "1461bc5"
_ROOT = Path(__file__).parent.parent


@contextmanager
def both_floors() -> Iterator[tuple[TempFloor, TempFloor]]:
    """A demo floor of today's code and one of the release, both on today's libraries."""
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        folder = Path(name)
        with (
            up(folder / "ours", _command_in(_ROOT)) as ours,
            up(folder / "theirs", _command_in(_check_out(folder / "release"))) as theirs,
        ):
            yield ours, theirs


def _check_out(folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_ROOT, capture_output=True)
    if archive.returncode:
        raise InvalidRun(f"This row needs a git clone that has commit {RELEASE}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    # As `make bench` does for today's code, and an installation would.
    compileall.compile_dir(folder / "src", quiet=1)
    compileall.compile_dir(folder / "services", quiet=1)
    return folder


def _command_in(source: Path) -> list[str]:
    path = ":".join(map(str, [source / "src", *source.glob("services/*")]))
    return ["env", f"PYTHONPATH={path}", *CROUPIER]
