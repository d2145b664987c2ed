import pytest

from croupier.client.stakes import Game
from croupier.games.registry import GAMES, UnknownGame
from croupier.seeds import load_tables, packaged_seeds
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TableView
from croupier_cli.games.registry import PRESENTERS
from croupier_cli.play.lobby import choose_game
from croupier_cli.render.table import stakes_text, table_picture
from croupier_ops.errors import UsageError

TABLES = load_tables(packaged_seeds())


def test_every_game_has_a_presenter():
    assert set(PRESENTERS) == set(GAMES)
    assert {each.game for each in PRESENTERS.values()} == set(Game)


def test_an_unknown_game_is_not_drawn_as_another():
    with pytest.raises(UnknownGame):
        table_picture(TableView(), {})


def test_stakes_are_a_pair_of_blinds_or_a_range_of_bets():
    assert stakes_text(TABLES["holdem-1-2"]) == "No-limit 1.00/2.00"
    assert stakes_text(TABLES["grand-prix-5"]) == "Grand Prix 5.00 to 100.00"


async def test_the_lobby_can_sort_a_quarantined_table_which_names_no_game():
    ids = "grand-prix-5", "holdem-1-2"
    tables = [TableSummary(table_id=id_, view=TableView(settings=TABLES[id_])) for id_ in ids]
    tables.append(TableSummary(table_id="broken", quarantined=True))
    with pytest.raises(UsageError, match="There are: holdem-1-2, broken, grand-prix-5"):
        await choose_game(None, tables, [], "missing", None)
