"""Finds a table's presenter, and answers the questions that span all games."""

from croupier.games.registry import game_named, part_for
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED, TableSettings, TableView
from croupier_console.games.grand_prix import GrandPrixPresenter
from croupier_console.games.holdem import HoldemPresenter
from croupier_console.games.presenter import Presenter

PRESENTERS = {each.name: each for each in (HoldemPresenter(), GrandPrixPresenter())}
# A kind of action means the same in every game that has it.
ACTION_READERS = {
    kind: reader for each in PRESENTERS.values() for kind, reader in each.action_readers.items()
}

_HALTS = {TABLE_STATUS_PAUSED: "paused", TABLE_STATUS_CLOSED: "closed"}


def presenter_of(settings: TableSettings) -> Presenter:
    """Raises `UnknownGame` for a game that has no presenter."""
    return part_for(settings.WhichOneof("game"), PRESENTERS)


def titles(*, banked: bool) -> str:
    """Names the games that are played against the house, or else those that are raked."""
    games = [each for name, each in PRESENTERS.items() if game_named(name).is_banked == banked]
    return " or ".join(each.title for each in games)


def halt_of(view: TableView) -> str | None:
    """Why a table is not dealing, if it is frozen, paused or closed."""
    return "frozen" if view.frozen else _HALTS.get(view.status)


def phase_of(view: TableView) -> str:
    """What a table is doing, as a key of the texts' `phases`."""
    phase = halt_of(view) or presenter_of(view.settings).phase(view)
    return phase or ("between_hands" if view.sittings else "empty")
