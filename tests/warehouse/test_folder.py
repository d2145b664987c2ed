"""A Parquet folder holds each entry once, whatever becomes of an export."""

# ruff: noqa: F811
import duckdb
import pytest

from croupier_ops.errors import UsageError
from croupier_ops.warehouse import folder as folders
from croupier_ops.warehouse.export import add_from_journal
from croupier_ops.warehouse.folder import adding_to
from tests.auditor.conftest import builder, played  # noqa: F401
from tests.auditor.journal_builder import HOLDEM, InMemory, JournalBuilder


def export(builder, path, progress=lambda done: None, rewind=False):
    source = InMemory(builder.logs, builder.heads, builder.checkpoints, 0)
    with adding_to(path) as folder:
        add_from_journal(folder, source, progress, rewind=rewind)
    return folder.added


def held(path):
    query = f"SELECT log, position, time_ms FROM '{path}/*/*.parquet'"
    return sorted(duckdb.execute(query).fetchall())


def journal(builder):
    return sorted((e.log, e.position, e.time_ms) for log in builder.logs.values() for e in log)


def test_an_interrupted_export_keeps_its_whole_batches(played, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "BATCH_ENTRIES", 100)
    monkeypatch.setattr("croupier_ops.warehouse.export.PART_ENTRIES", 7)
    path = tmp_path / "out"

    def interrupt(done):
        if done > 170:
            assert 100 <= len(held(path)) < 110
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(played, path, interrupt)
    kept = len(held(path))
    assert export(played, path) == len(journal(played)) - kept
    assert export(played, path) == 0
    assert held(path) == journal(played)
    assert path.stat().st_mode & 0o077 == 0
    postings = f"SELECT unnest(postings) AS line FROM '{path}/*/ledger.*.parquet'"
    balances = f"SELECT line.account, sum(line.amount_cents) FROM ({postings}) GROUP BY 1"
    assert dict(duckdb.execute(balances).fetchall()) == played.balances


def test_after_a_restore_lost_batches_move_aside_only_if_asked(builder, keys, tmp_path):
    path, restored = tmp_path / "out", JournalBuilder(keys, tmp_path / "other")
    lost_table, table = builder.open(HOLDEM).play(1), restored.open(HOLDEM).play(1)
    for _ in range(3):
        export(builder, path)
        lost_table.play(1)
    restored.now_ms += 1
    table.play(5)
    before = held(path)
    with pytest.raises(UsageError, match=r"a restore lost.*--rewind"):
        export(restored, path)
    assert held(path) == before
    export(restored, path, rewind=True)
    assert held(path) == journal(restored)
    assert [int(each.name) for each in sorted(path.glob("0*"))] == [1, 4]
    assert [int(each.name) for each in sorted(path.glob("lost/*"))] == [2, 3]


def test_a_folder_has_one_writer_and_must_be_a_folder(tmp_path):
    with adding_to(tmp_path), pytest.raises(UsageError, match="Another"), adding_to(tmp_path):
        pass
    for path in tmp_path / ".lock", tmp_path / "no" / "such":
        with pytest.raises(UsageError, match="give a folder"), adding_to(path):
            pass
