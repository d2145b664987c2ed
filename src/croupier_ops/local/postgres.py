"""A private PostgreSQL server: on loopback only, with a password for every role."""

import os
import pwd
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_ops.local.ports import LOOPBACK
from croupier_ops.local.processes import ProcessGroup, ProcessSpec
from croupier_ops.local.programs import environment_of, find_program

SUPERUSER = DATABASE = "croupier"

_NAME_PREFIX = "croupier-floor-"
# Added to postgresql.conf only when the cluster is made, so that an operator may change them.
_TUNING = """
# Croupier
jit = off
max_wal_size = 2GB
log_checkpoints = off
# An error's details quote the row, which may hold personal details.
log_error_verbosity = terse
"""


@dataclass(frozen=True)
class Postgres:
    folder: Path
    port: int
    passwords: Mapping[str, str]

    def dsn(self, service: str = "", database: str = DATABASE) -> str:
        """The DSN of a service's role, or else of the superuser."""
        role = f"croupier_{service}" if service else SUPERUSER
        password = self.passwords[service or SUPERUSER]
        return f"postgresql://{role}:{password}@{LOOPBACK}:{self.port}/{database}"

    def is_ready(self) -> bool:
        import psycopg

        try:
            psycopg.connect(self.dsn(database="postgres"), connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def process_spec(self, processes: ProcessGroup) -> Iterator[ProcessSpec]:
        """Gives the server's spec, and makes its cluster if need be. No earlier server may run."""
        make_private_folder(self.folder)
        if os.geteuid() == 0:
            self._hand_to(_unprivileged_account())
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            if not (self.folder / "data").exists():
                self._make_cluster(processes, descriptor)
            self._drop_stale_pid_file()
            yield self._server(descriptor)
        finally:
            os.close(descriptor)

    def _server(self, descriptor: int) -> ProcessSpec:
        name = _NAME_PREFIX + secrets.token_hex(6)
        settings = {
            "port": self.port,
            "listen_addresses": LOOPBACK,
            "unix_socket_directories": "",
            "cluster_name": name,
        }
        # On macOS, the default leaves a commit in the drive's cache, where a power cut loses it.
        if sys.platform == "darwin":
            settings["wal_sync_method"] = "fsync_writethrough"
        arguments = [f"--{setting}={value}" for setting, value in settings.items()]
        version = (self.folder / "data/PG_VERSION").read_text().strip()
        data = self._path_for_server(descriptor) / "data"
        return replace(
            _spec_for(find_program("postgres", version), descriptor, "-D", data, *arguments),
            is_ready=self.is_ready,
            after_exit=lambda: _end_backends(name),
            stop_signal=signal.SIGINT,
            logs_through_pipe=True,
        )

    def _make_cluster(self, processes: ProcessGroup, descriptor: int) -> None:
        # Made under another name, so that a start cut short leaves no half of a cluster.
        draft, password_file = self.folder / "draft", self.folder / "password"
        shutil.rmtree(draft, ignore_errors=True)
        write_private(password_file, self.passwords[SUPERUSER])
        os.chown(password_file, self.folder.stat().st_uid, -1)
        path = self._path_for_server(descriptor)
        arguments = ["--no-locale", "--encoding=UTF8", "--auth=scram-sha-256", "--no-instructions"]
        arguments += [f"--username={SUPERUSER}", f"--pwfile={path}/password", f"{path}/draft"]
        processes.run(_spec_for(find_program("initdb"), descriptor, *arguments))
        password_file.unlink()
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(_TUNING)
        draft.rename(self.folder / "data")

    def _path_for_server(self, descriptor: int) -> Path:
        """The folder's path. Under root it is by descriptor, to get past private parent folders."""
        return Path(f"/proc/self/fd/{descriptor}") if os.geteuid() == 0 else self.folder

    def _hand_to(self, account: pwd.struct_passwd) -> None:
        if self.folder.stat().st_uid != account.pw_uid:
            for path in (*self.folder.rglob("*"), self.folder):
                os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)

    def _drop_stale_pid_file(self) -> None:
        """Removes the pid file. After a crash or a copy its id may be in use, blocking a start."""
        last_start = self.folder / "data/postmaster.opts"
        # Only if Croupier made the last start: a server started by hand may be alive.
        if last_start.exists() and _NAME_PREFIX in last_start.read_text():
            (self.folder / "data/postmaster.pid").unlink(missing_ok=True)


def _spec_for(program: Path, descriptor: int, *arguments: str | Path) -> ProcessSpec:
    options: dict[str, Any] = {"env": environment_of(program), "cwd": "/"}
    if os.geteuid() == 0:
        account = _unprivileged_account()
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return ProcessSpec("postgres", [program, *arguments], options, [descriptor])


def _unprivileged_account() -> pwd.struct_passwd:
    """The account to run Postgres as under root, since it refuses to run as root."""
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _end_backends(cluster_name: str) -> None:
    """Ends a killed server's backends. A busy one would not notice, and block the next start."""
    for title in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if title.read_bytes().startswith(f"postgres: {cluster_name}:".encode()):
                os.kill(int(title.parent.name), signal.SIGQUIT)
