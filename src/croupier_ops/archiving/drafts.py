"""Putting a new file in the archive's folder, and clearing up after an archiver that was killed.

A file has its name before the catalogue lists it, and a note names it meanwhile. Only a file with
that note is ever removed. Any other that is not listed may hold history that the database has lost.
"""

import secrets
from collections.abc import Collection
from pathlib import Path

from croupier.runtime.security.private_files import sync_folder, write_private

_NOTE = ".unlisted"
# Also the start of `private_draft`'s own names.
_DRAFT = ".croupier-draft-"


def new_draft(folder: Path) -> Path:
    return folder / f"{_DRAFT}{secrets.token_hex(8)}"


def put_in_place(draft: Path, name: str) -> None:
    write_private(draft.with_name(_NOTE), name)
    draft.rename(draft.with_name(name))
    sync_folder(draft.parent)


def clear_up(folder: Path, listed: Collection[str]) -> None:
    """Call it under the archiver's lock, so that no commit is in doubt."""
    for draft in folder.glob(f"{_DRAFT}*"):
        draft.unlink()
    if (note := folder / _NOTE).exists():
        if (name := Path(note.read_text()).name) not in listed:
            (folder / name).unlink(missing_ok=True)
        note.unlink()
        sync_folder(folder)
