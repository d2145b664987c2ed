import re
import tempfile
from pathlib import Path

from tests.support.commands import croupier


def test_the_demo_shows_both_games_a_tournament_and_a_signed_audit_and_leaves_nothing():
    with tempfile.TemporaryDirectory() as scratch:
        said = croupier("demo", "--hands", 3, TMPDIR=scratch).stdout
        assert "A hand of Poker Grand Prix" in said and "A hand of Texas Hold'em" in said
        assert "The audit is clean" in said and re.search(r"Sum +0\.00", said)
        assert re.search(r"^1 +bot-\d+ +demo-bot-\d+ +39\.00$", said, re.MULTILINE)
        assert not re.search(r"bot-\d+-", said)
        assert "signed yet" not in said and "yet to settle" not in said
        assert not list(Path(scratch).iterdir())
