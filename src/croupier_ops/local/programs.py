"""Where the system keeps PostgreSQL and nats-server, which is seldom on the PATH."""

import os
import re
import shutil
from glob import glob
from pathlib import Path

from croupier_ops.errors import UsageError

# scripts/install-servers unpacks Debian's packages into these.
_UNPACKED = ("/opt/croupier/servers", os.path.expanduser("~/.local/share/croupier/servers"))
_FOLDERS = (
    *(
        f"{root}/usr/{folder}"
        for root in ("", *_UNPACKED)
        for folder in ("lib/postgresql/{}/bin", "sbin")
    ),
    *(f"{root}/usr/bin" for root in _UNPACKED),
    "/opt/homebrew/opt/postgresql@{}/bin",
    "/usr/local/opt/postgresql@{}/bin",
    "/usr/pgsql-{}/bin",
)


def find_program(name: str, version: str = "*") -> Path:
    """Finds a program. Of several versions it takes the one asked for, or else the newest."""
    folders = [
        folder
        for pattern in _FOLDERS
        for folder in sorted(glob(pattern.format(version)), key=_numbers, reverse=True)
    ]
    found = shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if found is None:
        raise UsageError(
            f"Cannot find the program {name}. A floor needs PostgreSQL 15 or later and nats-server"
            " 2.9 or later:\n  Debian, Ubuntu: apt install postgresql nats-server"
            "\n  macOS: brew install postgresql@17 nats-server"
        )
    return Path(found)


def environment_of(program: Path) -> dict[str, str]:
    """A minimal environment, with the path of the libraries that were unpacked with a program."""
    libraries = [
        folder
        for root in _UNPACKED
        if program.is_relative_to(root)
        for folder in glob(f"{root}/usr/lib/*-linux-*") + glob(f"{root}/lib/*-linux-*")
    ]
    environment = {"PATH": os.defpath, "LC_ALL": "C"}
    return environment | ({"LD_LIBRARY_PATH": os.pathsep.join(libraries)} if libraries else {})


def _numbers(folder: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder)]
