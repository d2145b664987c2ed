"""Plays a short night and keeps it as this release stores it, for every later release to open.

    make stored-floor VERSION=X.Y.Z

Run it once for a release, and never change what it wrote. Its keys and passwords guard nothing.
If the last tournament's hand is a tie, it fails: remove the folder and run it again.
"""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from croupier_ops.backup.backup_key import BACKUP_KEY
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.programs import find_program
from croupier_ops.local.supervisor import database, running
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from tests.released.next_morning import next_morning
from tests.released.the_night import play_the_night
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier

FILES = (
    "floor.json",
    BACKUP_KEY,
    "keys/*",
    "seeds/**/*.toml",
    "checkpoints/*",
    "archive/*.archive",
)


def store(floor, file):
    with database(floor) as dsn:
        command = [find_program("pg_dump"), "--inserts", dsn]
        dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    with ZipFile(file, "x", ZIP_DEFLATED) as stored:
        # Only psql knows these commands.
        stored.writestr("database.sql", re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump))
        add_files(stored, floor.path, FILES)


def add_files(stored, folder, patterns):
    for path in sorted(path for each in patterns for path in folder.glob(each) if path.is_file()):
        stored.write(path, path.relative_to(folder))


def main(out):
    out.mkdir()
    with TemporaryDirectory() as folder:
        floor, mirror = DataFolder.create(Path(folder) / "floor"), Path(folder) / "mirror"
        croupier("keys", "backup", data=floor.path, **UNLOCKED)
        start_mirroring(floor, mirror)
        with running(floor):
            night = asyncio.run(play_the_night(floor))
        stop_mirroring(floor)
        with ZipFile(out / "mirror.zip", "x", ZIP_DEFLATED) as stored:
            add_files(stored, mirror, ["**/*"])
        store(floor, out / "floor.zip")
        croupier("backup", out / "backup.age", data=floor.path, **UNLOCKED)
        croupier("audit", "export", "--format=journal", "--out", out / "export", data=floor.path)
        with running(floor):
            morning = asyncio.run(next_morning(floor, night))
    known = json.dumps({"night": night, "morning": morning}, indent=1)
    (out / "known.json").write_text(known + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
