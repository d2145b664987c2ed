import sys

from croupier_cli.floor.crew import crew
from croupier_cli.floor.postgres import Postgres


def test_on_a_mac_even_an_existing_floor_commits_past_the_drives_cache(tmp_path, monkeypatch):
    (data := tmp_path / "postgres/data").mkdir(parents=True)
    (data / "PG_VERSION").write_text("15\n")
    monkeypatch.setattr("croupier_cli.floor.postgres.find_program", lambda *program: tmp_path)
    server = Postgres(data.parent, 5432, {})
    with crew(tmp_path / "logs") as members:
        for system, asked in (("linux", False), ("darwin", True)):
            monkeypatch.setattr(sys, "platform", system)
            with server.part(members) as part:
                assert ("--wal_sync_method=fsync_writethrough" in part.command) == asked
