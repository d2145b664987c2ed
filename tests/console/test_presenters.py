"""Each game has a presenter of its own, and nothing else in the console knows a game."""

import re
from importlib.resources import files

import pytest

from croupier.games.registry import GAMES, UnknownGame
from croupier.v1.dealer_pb2 import TableUpdate
from croupier_console.games.registry import PRESENTERS
from croupier_console.table_view.state import TableViewState
from croupier_console.web.templating import macros_of

MACROS = {
    "table": {"sprites", "cloth", "bets", "tile_cloth"},
    "terminal": {"choices", "advance_choices", "seating_options", "side_panel"},
}


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_a_presenter_with_every_macro(game):
    for stem, macros in MACROS.items():
        assert macros <= vars(macros_of(PRESENTERS[game], stem)).keys()


def test_a_table_of_an_unknown_game_is_not_drawn_as_another():
    with pytest.raises(UnknownGame):
        TableViewState().apply(TableUpdate(view={"settings": {"seats": 6}}))


def test_shared_code_templates_and_styles_name_no_game():
    source = files("croupier_console")
    naming = [
        file.name
        for pattern in ("*.py", "*.html", "*.css")
        for file in source.rglob(pattern)
        if "games" not in file.relative_to(source).parts
        and re.search(r"hold.?em|grand.?prix", file.read_text("utf-8"), re.IGNORECASE)
    ]
    assert naming == []
