import re
import shutil
from types import SimpleNamespace

import pytest

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json


@pytest.fixture(scope="session")
def backed_up(tmp_path_factory):
    """A stopped floor. After its backup came a payout, an exclusion and a revocation."""
    folder = tmp_path_factory.mktemp("evening")
    floor, file = DataFolder.create(folder / "floor"), folder / "evening.backup"
    data, password = floor.path, "a long enough password\n"

    def account(name, document):
        details = name, "--born", "1990-12-31", "--document", document
        said = croupier("cage", "open", *details, data=data, input="2468\n").stdout
        return re.search(r"p-\w+", said)[0]

    with running(floor):
        croupier("staff", "add", "window-1", "--role", "cashier", data=data, input=password)
        cashier = croupier("staff", "sign-in", "window-1", data=data, input=password).stdout.strip()
        winner, excluded = account("Wilma Winner", "X1"), account("Edgar Excluded", "X2")
        croupier("cage", "deposit", winner, "9000", data=data)
        croupier("backup", file, data=data, **UNLOCKED)
        paid = croupier_json("cage", "pay", winner, "9000", data=data, CROUPIER_TOKEN=cashier)
        croupier("cage", "exclude", excluded, "--days", "180", "--yes", data=data)
        croupier("staff", "revoke", "window-1", data=data)
    yield SimpleNamespace(
        floor=floor, file=file, cashier=cashier, winner=winner, excluded=excluded, paid=paid
    )
    shutil.rmtree(folder)


@pytest.fixture
def stopped(backed_up, tmp_path):
    """A copy of that floor's folder."""
    yield shutil.copytree(backed_up.floor.path, tmp_path / "floor")
    shutil.rmtree(tmp_path)
