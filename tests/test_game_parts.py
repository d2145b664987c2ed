"""Every game has each of its parts, and no other code tests for a particular game."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from croupier.client.stakes import Game
from croupier.games.registry import GAMES

ROOT = Path(__file__).parents[1]
PARTS = {
    "croupier.stakes": "_BY_GAME",
    "croupier.seeds.games": "SEED_GAMES",
    "croupier.jackpots.games.registry": "JACKPOT_GAMES",
    "croupier.posted_rules.jackpots": "_GAMES",
    "croupier.posted_rules.sheet": "_GAMES",
    "croupier.narration.games": "NARRATORS",
    "croupier.client.bots.games": "BOT_GAMES",
    "croupier.client.receipt_recorder": "_RECORDERS",
    "croupier_auditor.games.registry": "REPORTING",
    "croupier_cli.games.registry": "PRESENTERS",
    "croupier_console.games.registry": "PRESENTERS",
    "croupier_console.replay_text.games.registry": "GAME_TEXTS",
}


@pytest.mark.parametrize("module", PARTS)
def test_every_game_has_this_part(module):
    assert set(getattr(import_module(module), PARTS[module])) == set(GAMES)


def test_every_game_has_a_name_in_commands():
    assert {game.field for game in Game} == set(GAMES)


def test_only_a_games_own_files_test_for_it_or_read_its_fields():
    names = "|".join(GAMES)
    asks = re.compile(
        rf"""(HasField\(|[=!]= )["']({names})["']"""
        rf"|(settings|started|showdown|view|table|jackpot)\.({names})\b"
    )
    # Hand histories and tournaments are Hold'em's, and the stakes have a function for each game.
    own = re.compile(rf"{names}|/phh/|croupier/tournaments/|/v1/|croupier/stakes\.py")
    files = [
        file
        for folder in ("src", "services")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".html") and not own.search(str(file.relative_to(ROOT)))
    ]
    assert len(files) > 200
    assert [str(file) for file in files if asks.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_files_that_the_design_pages_name_exist(page):
    paths = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs" / page).read_text("utf-8"))
    assert paths
    for path in paths:
        package, _, rest = path.partition("/")
        places = (
            ROOT / path,
            ROOT / "src/croupier" / path,
            ROOT / f"src/croupier_{package}" / rest,
            ROOT / f"services/{package}/croupier_{package}" / rest,
            ROOT / "tests/released" / path,
        )
        assert any(place.is_file() for place in places), path
