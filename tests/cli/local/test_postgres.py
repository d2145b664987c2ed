import sys

from croupier_ops.local.postgres import Postgres
from croupier_ops.local.processes import start_group


def test_on_a_mac_even_an_existing_floor_commits_past_the_drives_cache(tmp_path, monkeypatch):
    (data := tmp_path / "postgres/data").mkdir(parents=True)
    (data / "PG_VERSION").write_text("15\n")
    monkeypatch.setattr("croupier_ops.local.postgres.find_program", lambda *program: tmp_path)
    server = Postgres(data.parent, 5432, {})
    with start_group(tmp_path / "logs") as processes:
        for system, asked in (("linux", False), ("darwin", True)):
            monkeypatch.setattr(sys, "platform", system)
            with server.process_spec(processes) as spec:
                assert ("--wal_sync_method=fsync_writethrough" in spec.command) == asked
