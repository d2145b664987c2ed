"""Removing what a mirror no longer needs. This is how an erased person's details leave it."""

import shutil
from itertools import pairwise
from pathlib import Path

from croupier.durations import DAY_MS
from croupier_ops.mirror.layout import ARCHIVE, archive_folder, generations
from croupier_ops.mirror.progress import Progress

# A generation is followed by a new one at this age, and is removed when that one is as old.
GENERATION_MS = 7 * DAY_MS
DRAFT_PREFIX = ".draft-"


def outdated(mirror: Path, now_ms: int) -> list[Path]:
    """The generations that no moment of the last week needs."""
    pairs = pairwise(generations(mirror))
    return [old.path for old, new in pairs if now_ms - new.base_ms >= GENERATION_MS]


def prune(mirror: Path, public_key: str, now_ms: int) -> None:
    """Call it only while nothing else is being written in the background."""
    for path in outdated(mirror, now_ms):
        # Renames it first, so that a crash leaves no half of a generation.
        path.rename(path.with_name(DRAFT_PREFIX + path.name))
    for draft in mirror.glob(f"{DRAFT_PREFIX}*"):
        shutil.rmtree(draft)
    for draft in mirror.glob(f"{ARCHIVE}/*/.croupier-draft-*"):
        draft.unlink()
    _drop_copies_for_old_keys(mirror, archive_folder(mirror, public_key))


def _drop_copies_for_old_keys(mirror: Path, current: Path) -> None:
    records = (Progress.read(generation.path) for generation in generations(mirror))
    used = {current, *(archive_folder(mirror, each.public_key) for each in records if each)}
    for copy in (mirror / ARCHIVE).glob("*/*"):
        # Keeps a file that has no newer copy, since the floor may have lost its own.
        if copy.parent not in used and (current / copy.name).exists():
            copy.unlink()
