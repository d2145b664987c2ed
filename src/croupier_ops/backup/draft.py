"""The hidden folder in which a restore builds the floor, and the swap that puts it in place."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

from croupier.runtime.security.private_files import sync_folder, write_private
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import CONFIG_FILE, DRAFTS, REPLACED

# While a draft has this file, part of it may be in place, so it is finished and never removed.
_SWAP = "swap.json"
# Removes the draft when its input closes, which the kernel does after kill -9 too. The second try
# comes after the draft's Postgres has stopped writing.
_REMOVER = f"""
    trap '' INT TERM HUP; read _
    [ -e "$1/{_SWAP}" ] || {{ rm -rf "$1"; sleep 3; rm -rf "$1"; }}
"""


@contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """Gives a new draft. First finishes or removes any that a power cut left behind."""
    for earlier in folder.glob(DRAFTS):
        if (earlier / _SWAP).exists():
            _finish_swap(earlier)
        shutil.rmtree(earlier, ignore_errors=True)
    draft = Path(mkdtemp(prefix=DRAFTS.replace("*", "-"), dir=folder))
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVER, "sh", draft],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as remover:
        try:
            yield draft
        finally:
            if not (draft / _SWAP).exists():
                shutil.rmtree(draft, ignore_errors=True)
            remover.kill()


def swap_in(draft: Path, parts: Sequence[str]) -> Path | None:
    """Moves the draft's files into place. Gives the folder that keeps those replaced, if any."""
    moment = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    kept = Path(mkdtemp(prefix=f"{REPLACED}{moment}-", dir=draft.parent))
    new = [name for name in parts if (draft / name).exists()]
    gone = [name for name in parts if name not in new]
    try:
        write_private(draft / _SWAP, json.dumps({"kept": kept.name, "new": new, "gone": gone}))
        _finish_swap(draft)
    finally:
        # Removes the folder if nothing was put into it.
        with suppress(OSError):
            kept.rmdir()
    return kept if kept.exists() else None


def _finish_swap(draft: Path) -> None:
    """Makes the moves. floor.json leaves first and arrives last, so half a swap cannot start."""
    swap, folder = json.loads((draft / _SWAP).read_bytes()), draft.parent
    kept = folder / swap["kept"]
    waiting = sorted(
        (name for name in swap["new"] if (draft / name).exists()), key=CONFIG_FILE.__eq__
    )
    try:
        kept.mkdir(mode=0o700, exist_ok=True)
        for name in (CONFIG_FILE, *swap["gone"]) if waiting else ():
            _move(name, folder, kept)
        for name in waiting:
            _move(name, folder, kept)
            _move(name, draft, folder)
        sync_folder(kept)
        sync_folder(folder)
        (draft / _SWAP).unlink()
    except OSError as error:
        raise UsageError(
            f"The restored floor is only partly in place in {folder}: {error}. Nothing is lost."
            " Put that right, and run the same command again"
        ) from None


def _move(name: str, source: Path, target: Path) -> None:
    if os.path.lexists(source / name):
        (source / name).rename(target / name)
