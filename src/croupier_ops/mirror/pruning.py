"""Removing what a mirror no longer needs. This is how an erased person's details leave it."""

import shutil
from pathlib import Path

from croupier.durations import DAY_MS
from croupier_ops.backup.archive import ARCHIVE
from croupier_ops.mirror.layout import archive_folder, generations
from croupier_ops.mirror.progress import Progress

# A generation is followed by a new one at this age, and is removed when that one is as old.
GENERATION_MS = 7 * DAY_MS
DRAFT_PREFIX = ".draft-"


def outdated(mirror: Path, now_ms: int) -> list[Path]:
    """The generations that no moment of the last week needs."""
    found = generations(mirror)
    # Goes by numbers, since a base that was made under a wrong clock may have any time.
    needed = max((x.number for x in found if now_ms - x.base_ms >= GENERATION_MS), default=0)
    return [each.path for each in found if each.number < needed]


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
