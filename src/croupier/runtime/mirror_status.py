"""How the copying to a floor's mirror goes. The copier writes it, and the auditor reports it.

So the age goes on rising in the metrics when the copier has died, or hangs on its disk.
"""

import time
from pathlib import Path
from typing import Self

from prometheus_client import Gauge
from pydantic import BaseModel, ValidationError

from croupier.runtime import metrics


class MirrorStatus(BaseModel):
    # The mirror holds all that was committed before this time. 0 until it holds anything.
    copied_ms: int = 0
    # Why the last try failed.
    trouble: str = ""
    disk_size_bytes: int = 0
    disk_free_bytes: int = 0

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self, file: Path) -> None:
        # With no sync, since it is written every second and a crash loses nothing that matters.
        draft = file.with_name(f".{file.name}")
        draft.touch(mode=0o600)
        draft.write_text(self.model_dump_json())
        draft.replace(file)


def report_mirror(file: Path) -> None:
    started_s = time.time()

    def age_s() -> float:
        # Without a sign, so that a clock that was set back does not hide a copier that has stopped.
        return abs(time.time() - (MirrorStatus.read(file).copied_ms / 1000 or started_s))

    age = Gauge("croupier_mirror_age_seconds", "Time since the mirror last held everything")
    age.set_function(age_s)
    metrics.DISK_SIZE.labels("mirror").set_function(lambda: MirrorStatus.read(file).disk_size_bytes)
    metrics.DISK_FREE.labels("mirror").set_function(lambda: MirrorStatus.read(file).disk_free_bytes)
