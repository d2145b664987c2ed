"""Giving a floor a mirror, or taking it away."""

import json
import os
from contextlib import suppress
from pathlib import Path

from croupier.runtime.errors import SetupError
from croupier.runtime.security.private_files import check_writable, sync_folder, write_private
from croupier_ops.backup.backup_key import fingerprint, key_for_backup
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import CONFIG_FILE, DataFolder
from croupier_ops.local.mirror import SETTING_FILE, STATUS_FILE, MirrorSetting
from croupier_ops.mirror.layout import MARKER, floor_of


def check_place(data: Path, folder: Path) -> None:
    """Refuses what can be known to be wrong before a new floor is made in `data`."""
    data, mirror = data.expanduser().resolve(), folder.expanduser().resolve()
    if mirror.is_relative_to(data) or data.is_relative_to(mirror):
        raise UsageError(
            "A mirror must outlive the data folder, so neither may be inside the other. Name a"
            " folder on another disk"
        )
    # A start script must not put an empty floor in the place of one that was lost.
    if not (data / CONFIG_FILE).exists() and (mirror / MARKER).exists():
        raise UsageError(
            f"There is no floor in {data}, and {mirror} is a floor's mirror. Bring that floor back"
            " with `croupier restore`, or name a new folder for the mirror"
        )


def start_mirroring(floor: DataFolder, folder: Path, option: str = "") -> None:
    """Remembers the mirror of a stopped floor. `option` names the floor in advice."""
    _check_stopped(floor)
    data, mirror = floor.path.resolve(), Path(os.path.abspath(folder.expanduser()))
    before = MirrorSetting.read(floor.path)
    if before and (before.folder, before.floor) == (mirror, data):
        # A start script gives --mirror every time, and a failed disk must not keep the floor shut.
        # The copier says what is wrong.
        with suppress(OSError, UsageError, SetupError):
            if _mount_of(mirror) == before.mount:
                _claim(mirror, floor)
        return
    _check_usable(mirror, floor)
    try:
        key_for_backup(floor.path, option)
    except UsageError as error:
        raise UsageError(
            f"{error}.\nThen start again with the same options, which are not yet remembered"
        ) from None
    _claim(mirror, floor)
    (floor.path / STATUS_FILE).unlink(missing_ok=True)
    is_same = mirror.stat().st_dev == data.stat().st_dev
    setting = MirrorSetting(
        folder=mirror, mount=_mount_of(mirror), floor=data, is_on_same_disk=is_same
    )
    floor.change_config(mirrored=True)
    setting.save(floor.path)


def stop_mirroring(floor: DataFolder) -> None:
    """Forgets the mirror of a stopped floor. Its folder stays as it is."""
    _check_stopped(floor)
    for name in (SETTING_FILE, STATUS_FILE):
        (floor.path / name).unlink(missing_ok=True)
    floor.change_config(mirrored=False)


def _check_stopped(floor: DataFolder) -> None:
    if floor.is_running:
        raise UsageError(f"The floor in {floor.path} is already running")


def _check_usable(mirror: Path, floor: DataFolder) -> None:
    if not mirror.parent.is_dir():
        raise UsageError(f"There is no folder {mirror.parent}. Is the mirror's disk mounted?")
    if mirror.exists() and not mirror.is_dir():
        raise UsageError(f"{mirror} is not a folder")
    check_writable(mirror)
    if (owner := floor_of(mirror)) not in (None, fingerprint(floor.keys)):
        raise UsageError(f"{mirror} is the mirror of another floor. Name a new folder")
    names = {path.name for path in mirror.glob("[!.]*")}
    if owner is None and names - {"lost+found"}:
        raise UsageError(f"{mirror} holds other files. Name a new or empty folder")


def _claim(mirror: Path, floor: DataFolder) -> None:
    _check_usable(mirror, floor)
    if floor_of(mirror) is None:
        mirror.mkdir(mode=0o700, exist_ok=True)
        write_private(mirror / MARKER, json.dumps({"floor": fingerprint(floor.keys)}))
        sync_folder(mirror.parent)


def _mount_of(folder: Path) -> Path:
    resolved = folder.resolve()
    return next(path for path in (resolved, *resolved.parents) if path.is_mount())
