"""A floor's mirror as its supervisor sees it: where it is, and how the copying goes.

Nothing here touches the mirror's disk, which may hang. The two files that tell of it are in the
data folder. Neither is in a backup, so a floor that is restored for a drill never writes to the
real floor's mirror. A backup says only that there was one, so that a restore cannot drop it unseen.
"""

import sys
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from croupier.runtime.mirror_status import MirrorStatus
from croupier.runtime.security.private_files import write_private
from croupier.runtime.wall_clock import now_ms
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.processes import ProcessSpec

SETTING_FILE, STATUS_FILE = "mirror.json", "mirror-status.json"
# A running floor's mirror counts as behind at this age.
BEHIND_S = 10


class MirrorSetting(BaseModel):
    folder: Path
    # The mount point that the mirror was under, which tells a new disk from an unmounted one.
    mount: Path
    # The data folder that chose it, which tells that folder from a copy.
    floor: Path
    is_on_same_disk: bool

    @classmethod
    def read(cls, data: Path) -> Self | None:
        try:
            return cls.model_validate_json((data / SETTING_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise UsageError(
                f"{data / SETTING_FILE} is damaged. Remove it, and start with --mirror DIR"
            ) from None

    def save(self, data: Path) -> None:
        write_private(data / SETTING_FILE, self.model_dump_json(indent=2))


def status_file(floor: DataFolder) -> Path | str:
    """The file from which the auditor reports the mirror's metrics, or "" if there is no mirror."""
    return floor.path / STATUS_FILE if (floor.path / SETTING_FILE).exists() else ""


def has_lost_mirror(floor: DataFolder) -> bool:
    """Whether the floor had a mirror that its folder does not name, as after a restore."""
    return floor.config.mirrored and not (floor.path / SETTING_FILE).exists()


def chosen_mirror(floor: DataFolder) -> MirrorSetting | None:
    """The mirror that this floor may write to. A copy of its folder may not."""
    if has_lost_mirror(floor):
        raise UsageError(
            f"This floor had a mirror, and has none now that it is restored into {floor.path}. To"
            " mirror it again, give --mirror DIR. If this is only a drill, give --no-mirror"
        )
    setting = MirrorSetting.read(floor.path)
    if setting and setting.floor != floor.path.resolve():
        raise UsageError(
            f"This floor was in {setting.floor} when it was given the mirror {setting.folder}. If"
            " it has moved, give --mirror again. If this is a copy, give --no-mirror"
        )
    return setting


def mirror_specs(floor: DataFolder) -> list[ProcessSpec]:
    """The copier's process, if the floor has a mirror."""
    if (setting := chosen_mirror(floor)) is None:
        return []
    copier = sys.executable, "-P", "-m", "croupier_ops.mirror"
    return [ProcessSpec("mirror", [*copier, floor.path, setting.folder])]


def mirror_state(floor: DataFolder) -> dict[str, Any] | None:
    """What `status` shows of the mirror, if there is one."""
    if (setting := MirrorSetting.read(floor.path)) is None:
        return None
    status = MirrorStatus.read(floor.path / STATUS_FILE)
    age_s = max(now_ms() - status.copied_ms, 0) / 1000 if status.copied_ms else None
    is_current = age_s is not None and age_s < BEHIND_S and not status.trouble
    return {
        "folder": str(setting.folder),
        "same_disk": setting.is_on_same_disk,
        "copied_ms": status.copied_ms or None,
        "age_seconds": age_s,
        "trouble": status.trouble or None,
        "ready": is_current and "mirror" in floor.pids(),
    }
