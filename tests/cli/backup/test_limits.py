"""A small file cannot make a restore use any amount of memory, or write where it likes."""

import json
import tracemalloc
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from croupier_ops.backup.archive import read_backup
from croupier_ops.errors import UsageError
from tests.support.backups import rewritten
from tests.support.commands import croupier

STORED = Path(__file__).parents[2] / "released/0.1.0/backup.zip"


def with_file(tmp_path, name, megabytes, compression=ZIP_DEFLATED):
    def listed(members):
        about = json.loads(members["about.json"])
        members["about.json"] = json.dumps(about | {"files": [*about["files"], name]})

    path = rewritten(STORED, tmp_path / "backup.zip", listed)
    with ZipFile(path, "a", compression) as file, file.open(f"files/{name}", "w") as member:
        for _ in range(megabytes):
            member.write(bytes(1 << 20))
    return path


@pytest.mark.parametrize(
    ("name", "megabytes", "compression", "why"),
    [
        ("seeds/large", 65, ZIP_DEFLATED, "no such file over 64 MiB"),
        ("keys/token.2.key", 2, ZIP_DEFLATED, "no such file over 1 MiB"),
        ("seeds/large", 1, ZIP_BZIP2, "not compressed with Deflate"),
        ("postgres/data/postgresql.conf", 0, ZIP_DEFLATED, "not one of a floor's files"),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, megabytes, compression, why):
    path = with_file(tmp_path, name, megabytes, compression)
    with pytest.raises(UsageError, match=why), read_backup(path):
        pass


def test_a_file_within_the_limit_is_never_in_memory_whole(tmp_path):
    path = with_file(tmp_path, "seeds/large", 64)
    tracemalloc.start()
    try:
        with read_backup(path) as backup:
            backup.unpack_files(tmp_path)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (tmp_path / "seeds/large").stat().st_size == 64 << 20
    assert peak_bytes < 32 << 20


def test_no_backup_is_taken_that_a_restore_would_refuse(stopped, tmp_path):
    (stopped / "keys/notes").write_bytes(bytes(2 << 20))
    assert "keys/notes has" in croupier("backup", tmp_path / "file", data=stopped, status=2).stderr
    assert list(tmp_path.iterdir()) == [stopped]
