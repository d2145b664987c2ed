"""Gives a test's new Postgres server a copy of one cluster, since `initdb` is slow.

The copies do not wait for the disk, which matters only in a power cut. They share a system
identifier. Commands copy another original, so a mirror still sees that a restored cluster is new.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from croupier_ops.local import database
from croupier_ops.local.locks import holding
from croupier_ops.local.postgres import SUPERUSER, Postgres, _spec_for
from croupier_ops.local.processes import start_group
from croupier_ops.local.programs import find_program
from tests.support.scram import set_password, set_role_passwords
from tests.support.waiting import PATIENCE_S

_run_initdb = Postgres._make_cluster


@contextmanager
def copying_clusters(folder):
    """A context in which clusters are copied from one that is kept in `folder`."""
    original = folder / "postgres/data"

    def make_cluster(server, processes, descriptor):
        with holding(folder.with_suffix(".lock"), PATIENCE_S, "`initdb` has not ended"):
            if not original.exists():
                _make_original(replace(server, folder=original.parent))
        # By way of a draft, as `initdb` goes, since tests kill commands at any moment.
        shutil.rmtree(draft := server.folder / "draft", ignore_errors=True)
        subprocess.run(["cp", "-a", original, draft], check=True)
        data = os.fspath(server._path_for_server(descriptor) / "draft")
        alone = _spec_for(find_program("postgres"), descriptor, "--single", "-D", data, "postgres")
        subprocess.run(
            alone.command,
            input=set_password(SUPERUSER, server.passwords[SUPERUSER]).encode(),
            capture_output=True,
            check=True,
            pass_fds=alone.descriptors,
            **alone.options,
        )
        draft.rename(server.folder / "data")

    with (
        patch.object(Postgres, "_make_cluster", make_cluster),
        patch.object(database, "_set_role_passwords", set_role_passwords),
    ):
        yield


def _make_original(server):
    with (
        patch.object(Postgres, "_make_cluster", _run_initdb),
        start_group(server.folder.parent / "logs") as processes,
        server.process_spec(processes),
        (server.folder / "data/postgresql.conf").open("a") as configuration,
    ):
        configuration.write("fsync = off\nfull_page_writes = off\n")
