"""Exports that are split among processes."""

import io
import os
import tomllib

import duckdb
import pytest

from croupier_auditor.offline import json_lines, spans
from croupier_auditor.offline.exports import HandFiles
from croupier_auditor.offline.json_lines import write_json_lines
from croupier_auditor.offline.parts import Since
from croupier_cli.connect.journal import records_at
from croupier_ops.warehouse import export
from croupier_ops.warehouse.export import add_from_journal
from croupier_ops.warehouse.folder import adding_to
from tests.auditor.archiving import StoredJournal
from tests.auditor.journal_builder import HOLDEM

pytestmark = pytest.mark.usefixtures("preloaded_workers")


def test_several_processes_write_the_hands_that_one_does(builder, tmp_path):
    tables = [builder.open(HOLDEM, f"table-{number}").play(3) for number in range(5)]
    assert len({table.log for table in tables}) > 1
    builder.close()
    (folder := tmp_path / "spools").mkdir()

    def exported(processes):
        out = io.BytesIO()
        with HandFiles(folder) as files:
            assert builder.verify(processes=processes, new_observer=files.new_observer).clean
            assert not any(folder.iterdir())
            assert files.join(out) == 15
        hands = tomllib.loads(out.getvalue().decode())
        assert list(hands) == [str(number) for number in range(1, 16)]
        return sorted(hands.values(), key=lambda hand: (hand["_table"], hand["hand"]))

    assert exported(2) == exported(1)


def test_several_processes_write_the_lines_and_rows_that_one_does(
    builder, database, tmp_path, monkeypatch
):
    monkeypatch.setattr(spans, "ENTRIES_PER_PROCESS", 40)
    monkeypatch.setattr(json_lines, "SPAN_ENTRIES", 7)
    monkeypatch.setattr(export, "PART_ENTRIES", 11)
    stored, table = StoredJournal(builder, database), builder.open(HOLDEM).play(4)
    builder.settle()
    stored.archive()
    table.play(4)
    stored.store()
    places = database.dsn("auditor"), builder.keys.folder, stored.checkpoints, stored.folder

    def exported(cores):
        monkeypatch.setattr(os, "cpu_count", lambda: cores)
        lines, path = io.BytesIO(), tmp_path / str(cores)
        with records_at(*places) as (source, _), adding_to(path) as folder:
            write_json_lines(lines, Since.of(source, {table.log: 5}), lambda done: None)
            add_from_journal(folder, source, lambda done: None, rewind=False)
        assert lines.getvalue().count(b"\n") + 5 == folder.added
        query = f"FROM read_parquet('{path}/*/*.parquet', union_by_name = true) ORDER BY 1, 2"
        return lines.getvalue(), duckdb.execute(query).fetchall(), folder.cursor

    alone = exported(1)
    assert len(alone[1]) == sum(head.position for head in builder.heads.values()) > 100
    assert exported(2) == alone
