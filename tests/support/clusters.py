"""Gives a test's new Postgres server a copy of one cluster, since `initdb` is slow.

The copies do not wait for the disk, which matters only in a power cut. They share a system
identifier. A restore by command runs `initdb`, so a mirror still sees that its cluster is new.
"""

import os
import subprocess
from dataclasses import replace
from unittest.mock import patch

from croupier_ops.local.postgres import SUPERUSER, Postgres, _spec_for
from croupier_ops.local.processes import start_group
from croupier_ops.local.programs import find_program
from tests.support.scram import set_password

_run_initdb = Postgres._make_cluster


def copying_clusters(folder):
    """A context in which clusters are copied from one that is kept in `folder`."""
    original = folder / "postgres/data"

    def make_cluster(server, processes, descriptor):
        if not original.exists():
            _make_original(replace(server, folder=original.parent))
        subprocess.run(["cp", "-a", original, server.folder], check=True)
        data = os.fspath(server._path_for_server(descriptor) / "data")
        alone = _spec_for(find_program("postgres"), descriptor, "--single", "-D", data, "postgres")
        subprocess.run(
            alone.command,
            input=set_password(SUPERUSER, server.passwords[SUPERUSER]).encode(),
            capture_output=True,
            check=True,
            pass_fds=alone.descriptors,
            **alone.options,
        )

    return patch.object(Postgres, "_make_cluster", make_cluster)


def _make_original(server):
    with (
        patch.object(Postgres, "_make_cluster", _run_initdb),
        start_group(server.folder.parent / "logs") as processes,
        server.process_spec(processes),
        (server.folder / "data/postgresql.conf").open("a") as configuration,
    ):
        configuration.write("fsync = off\n")
