"""Writing a result to a file, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from croupier.runtime.security.private_files import private_draft
from croupier_ops.errors import UsageError
from croupier_ops.interruption import point_of_no_return


@contextmanager
def whole_file(path: Path, *, replace: bool = True) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that a failure leaves as it was."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise UsageError(
            f"Cannot write {path}: give a file in a folder that exists, or - for stdout"
        )
    if path.exists() and not replace:
        raise UsageError(f"{path} exists. Name a new file")
    with private_draft(path, replace=replace) as draft:
        yield draft
        point_of_no_return()
