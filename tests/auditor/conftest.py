import multiprocessing

import pytest

from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder


@pytest.fixture
def builder(keys, tmp_path):
    return JournalBuilder(keys, tmp_path / "checkpoints")


@pytest.fixture
def preloaded_workers(monkeypatch):
    """Forks an audit's workers from a server that holds their imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["croupier_auditor.offline.verify_database"])
    monkeypatch.setattr(multiprocessing, "get_context", lambda method=None: context)


@pytest.fixture
def played(builder):
    """Both games, with checkpoints on the way, and a clean stop."""
    tables = [builder.open(HOLDEM), builder.open(GRAND_PRIX)]
    for _ in range(3):
        builder.sign()
        for table in tables:
            table.play(4)
        builder.settle()
    for table in tables:
        table.leave(table.table.seated[0].id)
    return builder.close()
