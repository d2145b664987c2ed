import pytest

from croupier_ops.backup.backup_key import BackupKey
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.mirror.choosing import start_mirroring
from tests.cli.mirror.harness import MirrorHarness


@pytest.fixture
def keyed_floor(tmp_path):
    """A floor that has never run. Its backups open with `tmp_path / "key"`."""
    floor = DataFolder.create(tmp_path / "floor")
    BackupKey.with_private_key_in(tmp_path / "key", floor.keys).save(floor.path)
    floor.checkpoints.mkdir()
    return floor


@pytest.fixture(scope="module")
def empty_database(postgres):
    with postgres.database() as database:
        yield database


@pytest.fixture
async def harness(keyed_floor, postgres, empty_database, tmp_path):
    start_mirroring(keyed_floor, tmp_path / "mirror")
    with postgres.database() as database:
        files = tmp_path / "mirror", tmp_path / "key"
        harness = MirrorHarness(keyed_floor, database.dsn(), *files, empty_database.dsn())
        harness.add_entries(3)
        harness.add_person("First")
        await harness.copy()
        yield harness
        await harness.close()
