"""Keeps the indexes of the exports that were last read, so that only a first question is slow.

They are in the user's own cache folder. One that lay beside its export could be handed over with
it, and would be believed without an audit.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from tempfile import mkstemp

from platformdirs import user_cache_path

from croupier.runtime.errors import SetupError
from croupier.runtime.security.private_files import make_private_folder
from croupier_auditor.exported.indexing import SCHEMA, index_export
from croupier_auditor.exported.sqlite import SqliteDatabase
from croupier_auditor.index.batch import LAYOUT, RELEASE
from croupier_auditor.offline.journal_file import ExportFile
from croupier_auditor.offline.source import count_events
from croupier_auditor.offline.verify import Progress

KEPT_INDEXES = 3
# A draft that has not grown for this long was left by a process that was killed.
_STALE_S = 3_600

# Given the number of events to check, it gives what to tell of the progress.
Watcher = Callable[[int], AbstractContextManager[Progress]]


def cache_folder() -> Path:
    return user_cache_path("croupier") / "exports"


def indexed(file: ExportFile, watcher: Watcher) -> SqliteDatabase:
    """The export's index, which is made first if it is not kept."""
    make_private_folder(folder := cache_folder())
    path = folder / f"{_digest(file)}.sqlite"
    if path.exists():
        path.touch()
    else:
        _make_room(folder)
        with watcher(count_events(file)) as progress:
            _make(file, path, progress)
    return SqliteDatabase(f"{path.as_uri()}?immutable=1")


def _digest(file: ExportFile) -> str:
    """Of all that an index and its verdict depend on."""
    with file.path.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256")
    forgeries = len(file.vouching.forgeries) if file.vouching else 0
    terms = sorted(file.public_keys.items()), forgeries, RELEASE, LAYOUT, SCHEMA
    digest.update(repr(terms).encode())
    return digest.hexdigest()


def _make(file: ExportFile, path: Path, progress: Progress) -> None:
    descriptor, name = mkstemp(".draft", dir=path.parent)
    os.close(descriptor)
    draft = Path(name)
    try:
        with closing(SqliteDatabase(draft.as_uri())) as database:
            index_export(file, database, progress)
        draft.replace(path)
    except sqlite3.OperationalError as error:
        raise SetupError(f"Cannot write the export's index in {path.parent}: {error}") from None
    finally:
        draft.unlink(missing_ok=True)


def _make_room(folder: Path) -> None:
    # Another command may be doing the same.
    with suppress(FileNotFoundError):
        indexes = sorted(folder.glob("*.sqlite"), key=os.path.getmtime, reverse=True)
        stale_before = time.time() - _STALE_S
        drafts = [each for each in folder.glob("*.draft") if each.stat().st_mtime < stale_before]
        for old in (*indexes[KEPT_INDEXES - 1 :], *drafts):
            old.unlink()
