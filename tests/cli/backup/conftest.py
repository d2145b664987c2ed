import fcntl
import json
import re
import shutil
from types import SimpleNamespace

import pytest

from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only


@pytest.fixture(scope="session")
def backed_up(tmp_path_factory, worker_id):
    """A stopped floor. After its backup came a payout, an exclusion and a revocation.

    The first worker that needs it makes it for all, so tests only read it.
    """
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "backed-up"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (known := folder / "known.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            known.write_text(json.dumps(_play_the_evening(folder)))
    return SimpleNamespace(
        floor=DataFolder(folder / "floor"),
        file=folder / "evening.backup",
        **json.loads(known.read_text()),
    )


def _play_the_evening(folder):
    floor, file = DataFolder.create(folder / "floor"), folder / "evening.backup"
    data, password = floor.path, "a long enough password\n"

    def account(name, document):
        details = name, "--born", "1990-12-31", "--document", document
        said = croupier("cage", "open", *details, data=data, input="2468\n").stdout
        return re.search(r"p-\w+", said)[0]

    with running_only(floor, "wallet", "auditor"):
        croupier("staff", "add", "window-1", "--role", "cashier", data=data, input=password)
        cashier = croupier("staff", "sign-in", "window-1", data=data, input=password).stdout.strip()
        winner, excluded = account("Wilma Winner", "X1"), account("Edgar Excluded", "X2")
        croupier("cage", "deposit", winner, "9000", data=data)
        croupier("backup", file, data=data, **UNLOCKED)
        paid = croupier_json("cage", "pay", winner, "9000", data=data, CROUPIER_TOKEN=cashier)
        croupier("cage", "exclude", excluded, "--days", "180", "--yes", data=data)
        croupier("staff", "revoke", "window-1", data=data)
    return {"cashier": cashier, "winner": winner, "excluded": excluded, "paid": paid}


@pytest.fixture
def stopped(backed_up, tmp_path):
    """A copy of that floor's folder, with ports of its own."""
    copy = shutil.copytree(backed_up.floor.path, tmp_path / "floor")
    DataFolder(copy).change_config(first_port=ports.free_block())
    return copy
