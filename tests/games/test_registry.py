"""A game that is not known is never taken for one that is."""

import pytest

from croupier.games.registry import GAMES, UnknownGame, game_of, part_for
from croupier.v1.events_pb2 import HandStarted, Showdown
from croupier.v1.table_pb2 import TableSettings, TableView


@pytest.mark.parametrize("message", [TableSettings, HandStarted, Showdown, TableView])
def test_every_game_in_the_protos_is_registered(message):
    assert {field.name for field in message.DESCRIPTOR.oneofs_by_name["game"].fields} == set(GAMES)


@pytest.mark.parametrize("message", [TableSettings, HandStarted, Showdown])
def test_a_message_of_no_known_game_raises(message):
    with pytest.raises(UnknownGame):
        game_of(message())


def test_a_game_with_no_presenter_does_not_get_another_games():
    with pytest.raises(UnknownGame, match="grand_prix"):
        part_for("grand_prix", {"holdem": object()})
