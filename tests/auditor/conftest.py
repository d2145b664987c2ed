import pytest

from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, JournalBuilder


@pytest.fixture
def casino(keys, tmp_path):
    return JournalBuilder(keys, tmp_path / "checkpoints")


@pytest.fixture
def evening(casino):
    """Both games, with checkpoints on the way, and a clean stop."""
    tables = [casino.open(HOLDEM), casino.open(GRAND_PRIX)]
    for _ in range(3):
        casino.sign()
        for table in tables:
            table.play(4)
        casino.settle()
    for table in tables:
        table.leave(table.table.seated[0].id)
    return casino.close()
