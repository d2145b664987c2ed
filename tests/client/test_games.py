"""Every game has its own part wherever one is needed, and an unknown game gets no other's."""

from random import Random
from types import SimpleNamespace

import pytest

from croupier.client.bots.games import strategy_for
from croupier.client.bots.own_tables import settings_for
from croupier.client.receipt_recorder import record_receipts
from croupier.client.stakes import Game, usual_buy_in_cents
from croupier.games.registry import GAMES, UnknownGame
from croupier.posted_rules import rules_sheet
from croupier.seeds import change_settings, settings_as_toml
from croupier.stakes import posted_stakes
from croupier.v1.table_pb2 import TableSettings


def seat_at(settings):
    return SimpleNamespace(table=SimpleNamespace(settings=settings, listeners=[]))


@pytest.mark.parametrize(
    "use",
    [
        Game.of,
        usual_buy_in_cents,
        posted_stakes,
        rules_sheet,
        settings_as_toml,
        lambda settings: change_settings(settings, ["seats=4"]),
        lambda settings: strategy_for(seat_at(settings), Random(0)),
        lambda settings: record_receipts(seat_at(settings)),
    ],
)
def test_each_game_is_served_and_an_unknown_one_raises(use):
    for game in Game:
        use(settings_for(game, think_s=0))
    with pytest.raises(UnknownGame):
        use(TableSettings(seats=6))


def test_people_can_choose_every_game():
    assert {game.field for game in Game} == GAMES.keys()
    assert [Game.of(settings_for(game, think_s=0)) for game in Game] == list(Game)
