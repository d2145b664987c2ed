"""Opening a mirror for a restore: as a backup of its end, or of a chosen moment."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from croupier.gaming_days import Calendar
from croupier.journal import Connection
from croupier.refusals import Refused
from croupier.runtime.security.private_files import make_private_folder
from croupier_ops.backup.archive import ARCHIVE, Backup, read_backup
from croupier_ops.backup.opening import Ask
from croupier_ops.errors import UsageError
from croupier_ops.mirror import replay
from croupier_ops.mirror.archive_files import restore_file
from croupier_ops.mirror.frames import Frame, first_tag, parts_of, sound_frames
from croupier_ops.mirror.layout import (
    ARCHIVE_MEMBER,
    BASE,
    PROGRESS,
    SECRET_MEMBER,
    Generation,
    archive_folder,
    changes_file,
    generations,
)
from croupier_ops.mirror.progress import Progress
from croupier_ops.time_text import when

_NO_LIMIT = 1 << 64


@dataclass(frozen=True)
class _Opened:
    """A generation, as far as it is sound."""

    generation: Generation
    base: Backup
    secret: bytes
    # Those of whole copies only.
    frames: list[Frame]
    # The last time at which it is known to have held everything.
    end_ms: int
    # The file at which it breaks off early, if it does.
    damaged: Path | None


class MirrorBackup(Backup):
    """A generation's base, with its changes up to a time."""

    def __init__(self, opened: _Opened, until_ms: int) -> None:
        base, self._opened = opened.base, opened
        self.frames = _whole_copies(takewhile(lambda x: x.time_ms <= until_ms, opened.frames))
        last_ms = self.frames[-1].time_ms if self.frames else base.about.taken_ms
        is_whole = until_ms >= opened.end_ms and len(self.frames) == len(opened.frames)
        about = base.about.model_copy(update={"taken_ms": opened.end_ms if is_whole else last_ms})
        super().__init__(base.zip_file, about, base.origin)

    def unpack_files(self, folder: Path) -> None:
        super().unpack_files(folder)
        replay.apply_to_files(self._parts(), folder)
        self._unpack_archive(json.loads(self.zip_file.read(ARCHIVE_MEMBER)), folder / ARCHIVE)

    async def load_later_rows(self, connection: Connection) -> None:
        await replay.apply_to_database(self._parts(), connection)

    def _unpack_archive(self, names: list[str], folder: Path) -> None:
        """Goes on without a file that is lost, since old hands are no reason to stay shut."""
        keys, mirror = self.origin.keys, self._opened.generation.path.parent
        folders = [archive_folder(mirror, str(key.to_public())) for key in keys]
        for name in (Path(each).name for each in names):
            make_private_folder(folder)
            secret = self._opened.secret
            if not any(restore_file(each / name, folder / name, secret, keys) for each in folders):
                self.lost_files.append(f"{ARCHIVE}/{name}")

    def _parts(self) -> Iterator[tuple[str, bytes]]:
        for frame in self.frames:
            yield from parts_of(frame, self._opened.secret, self.origin.keys)


class MirrorSource(NamedTuple):
    backup: MirrorBackup
    # The mirror's end, if that has more. The restore carries over from it.
    later: MirrorBackup | None


def calendar_of(mirror: Path) -> Calendar:
    """A calendar with the floor's time zone, to read and show moments in."""
    for generation in reversed(_generations(mirror)):
        if progress := Progress.read(generation.path):
            with suppress(Refused):
                return Calendar.of(progress.time_zone, "00:00")
    return Calendar.from_messages([])


@contextmanager
def read_mirror(
    mirror: Path,
    moment_ms: int = 0,
    key_file: Path | None = None,
    scratch_folder: Path | None = None,
    ask: Ask | None = None,
) -> Iterator[MirrorSource]:
    """Opens a mirror at a moment, or at its end if that is 0. Damage before then is refused."""
    found, calendar = _generations(mirror), calendar_of(mirror)
    earlier = [each for each in found if not moment_ms or each.base_ms <= moment_ms]
    if not earlier:
        start = when(min(each.base_ms for each in found) + 999, calendar)
        raise UsageError(f"The mirror goes back only to {start}. Name a later moment")
    chosen, ask_once = earlier[-1], ask and cache(ask)
    with ExitStack() as cleanup:

        def open_(generation: Generation) -> _Opened:
            base = read_backup(generation.path / BASE, key_file, scratch_folder, ask_once)
            return _check(generation, cleanup.enter_context(base))

        try:
            opened = open_(chosen)
        except (UsageError, FileNotFoundError) as error:
            raise _with_way_back(error, earlier, calendar) from None
        if opened.damaged and not 0 < moment_ms <= opened.end_ms:
            raise UsageError(
                f"{opened.damaged} is missing, cut short or altered, so the mirror is known to be"
                f" whole only up to {when(opened.end_ms, calendar)}. To restore it as it was then,"
                f" add --at {opened.end_ms}"
            )
        backup = MirrorBackup(opened, moment_ms or _NO_LIMIT)
        newer = found[found.index(chosen) + 1 :]
        yield MirrorSource(backup, _later(backup, opened, newer, open_))


def _generations(mirror: Path) -> list[Generation]:
    if found := generations(mirror):
        return found
    raise UsageError(
        f"{mirror} holds no copy of a floor. Name the folder that `up --mirror` was given, with"
        " its disk mounted, or a file that `backup` wrote"
    )


def _with_way_back(error: Exception, earlier: list[Generation], calendar: Calendar) -> UsageError:
    *older, chosen = earlier
    what = error if isinstance(error, UsageError) else f"{chosen.path / BASE} is missing"
    advice = (
        f".\nThe mirror has an older base too, for moments before {when(chosen.base_ms, calendar)}."
        f" To use that, add --at {chosen.base_ms - 1}"
    )
    return UsageError(f"{what}{advice if older else ''}")


def _later(
    backup: MirrorBackup,
    opened: _Opened,
    newer: list[Generation],
    open_: Callable[[Generation], _Opened],
) -> MirrorBackup | None:
    """The latest state that can be read. A newer generation may be damaged, or have another key."""
    for generation in reversed(newer):
        with suppress(UsageError, FileNotFoundError):
            if (other := open_(generation)).secret == opened.secret:
                return MirrorBackup(other, _NO_LIMIT)
    return MirrorBackup(opened, _NO_LIMIT) if len(backup.frames) < len(opened.frames) else None


def _check(generation: Generation, base: Backup) -> _Opened:
    has_parts = {SECRET_MEMBER, ARCHIVE_MEMBER} <= set(base.zip_file.namelist())
    if not (base.origin.encrypted and has_parts and base.about.taken_ms == generation.base_ms):
        raise UsageError(f"{generation.path / BASE} is not the base that was written there")
    # The secret is the floor's if the base's keys are, which is checked as they are unpacked.
    with base.zip_file.open(SECRET_MEMBER) as member:
        path, secret = generation.path, member.read(64)
    # Reads the progress first, since a running floor may be adding to both.
    progress = Progress.read(path)
    if progress and not progress.is_signed(path.name, secret):
        progress = None
    frames, damaged = _read_frames(path, secret, progress.changes_bytes if progress else [])
    end_ms = frames[-1].time_ms if frames else generation.base_ms
    if progress is None:
        damaged = path / PROGRESS
    elif not damaged:
        end_ms = max(end_ms, progress.copied_ms)
    return _Opened(generation, base, secret, frames, end_ms, damaged)


def _read_frames(path: Path, secret: bytes, sizes: list[int]) -> tuple[list[Frame], Path | None]:
    """Gives the sound frames, and the file in which they end before the recorded size, if any.

    A torn frame beyond that size is what a kill in mid-write leaves, and is no damage.
    """
    frames: list[Frame] = []
    for number in count(1):
        file = changes_file(path, number)
        tag = frames[-1].tag if frames else first_tag(secret, path.name)
        found = list(sound_frames(file, secret, tag)) if file.exists() else []
        frames += found
        if number <= len(sizes) and (found[-1].end if found else 0) < sizes[number - 1]:
            return _whole_copies(frames), file
        if not found:
            break
    return _whole_copies(frames), None


def _whole_copies(frames: Iterable[Frame]) -> list[Frame]:
    """Leaves out the frames of a last copy that has no end."""
    whole = list(frames)
    while whole and not whole[-1].time_ms:
        whole.pop()
    return whole
