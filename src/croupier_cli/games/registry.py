"""Finds the presenter of a table's game."""

from croupier.games.registry import part_for
from croupier.v1.table_pb2 import TableSettings
from croupier_cli.games.grand_prix.presenter import GrandPrixPresenter
from croupier_cli.games.holdem.presenter import HoldemPresenter
from croupier_cli.games.presenter import Presenter

# By the names in croupier.games.registry, in the order in which `croupier demo` shows them.
PRESENTERS: dict[str, Presenter] = {"grand_prix": GrandPrixPresenter(), "holdem": HoldemPresenter()}


def presenter_for(settings: TableSettings) -> Presenter:
    """Raises `UnknownGame` for settings that name no game, as a quarantined table's do."""
    return part_for(settings.WhichOneof("game"), PRESENTERS)
