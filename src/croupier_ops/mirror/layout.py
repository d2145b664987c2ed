"""What is where in a mirror's folder.

croupier-mirror.json            names the floor
000001-1798833600000/           a generation: its number, and the time of its base
    base.age                    a backup, less the archive's files
    changes-000001              what came after the base, in frames
    progress.json               how far the changes go
archive/KEY/NAME                each of the archive's files, once for all generations
"""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from croupier_ops.backup.archive import ARCHIVE
from croupier_ops.backup.backup_key import BackupKey
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import MirrorSetting

MARKER, LOCK = "croupier-mirror.json", "copying.lock"
BASE, PROGRESS = "base.age", "progress.json"
# What a base holds besides a backup's parts: the secret of the frames' tags, and the names of the
# archive's files that its database lists.
SECRET_MEMBER, ARCHIVE_MEMBER = "mirror/secret", "mirror/archive.json"


class Generation(NamedTuple):
    number: int
    base_ms: int
    path: Path


def generation_name(number: int, base_ms: int) -> str:
    return f"{number:06}-{base_ms}"


def generations(mirror: Path) -> list[Generation]:
    """Oldest first."""
    names = (re.fullmatch(r"(\d{6,9})-(\d{1,14})", path.name) for path in mirror.iterdir())
    return sorted(Generation(int(x[1]), int(x[2]), mirror / x[0]) for x in names if x)


def changes_file(generation: Path, number: int) -> Path:
    return generation / f"changes-{number:06}"


def archive_folder(mirror: Path, public_key: str) -> Path:
    """Where the archive's files are that were encrypted to this key."""
    return mirror / ARCHIVE / hashlib.sha256(public_key.encode()).hexdigest()[:16]


def floor_of(mirror: Path) -> str | None:
    """The fingerprint of the floor whose mirror this is, or None if the folder is no mirror."""
    try:
        return str(json.loads((mirror / MARKER).read_bytes())["floor"])
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise UsageError(f"{mirror / MARKER} is damaged. Mirror to a new folder") from None


def awaits_mirror(floor: DataFolder, file: Path) -> bool:
    """Whether the floor has a mirror that still lacks this file of the archive.

    A file is copied only after the journal's rows that it holds, so those may then be deleted.
    """
    if (setting := MirrorSetting.read(floor.path)) is None:
        return False
    key = BackupKey.read(floor.path)
    try:
        return not (key and (archive_folder(setting.folder, key.public_key) / file.name).exists())
    except OSError:
        return True
