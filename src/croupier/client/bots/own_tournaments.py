"""The freezeouts that bots hold for themselves."""

from croupier.seeds import tournament_from
from croupier.tournament_ids import series_of
from croupier.v1.tournament_pb2 import TournamentSettings
from croupier.v1.tournament_service_pb2 import TournamentView

SERIES = "bots"

# A level lasts for a few hands at each table. A floor shares its speed among the tables, so the
# time follows the number of players that the level's blinds are likely to leave.
_LEAST_LEVEL_MS = 100
_LEVEL_MS_A_PLAYER = 1
_BIG_BLINDS_A_STACK = 20
_ACTIONS_A_LEVEL = 30


def freezeout(players: int, think_s: float) -> TournamentSettings:
    """A turbo with short levels and no breaks, which starts when the bots have filled it."""
    typed = {"name": "Bots' freezeout", "buy_in": 10, "fee": 1, "structure": "turbo"}
    settings = tournament_from(typed | {"max_entries": players, "once": "yes"}, "UTC", 0)
    think_ms = round(1_000 * think_s)
    settings.action_ms, settings.between_hands_ms = 30_000 + 2 * think_ms, max(think_ms, 1)
    least_ms = max(_LEAST_LEVEL_MS, think_ms * _ACTIONS_A_LEVEL)
    for level in settings.levels:
        stacks = players * settings.starting_chips // (_BIG_BLINDS_A_STACK * level.big_blind_chips)
        level.length_ms = max(least_ms, min(players, stacks) * _LEVEL_MS_A_PLAYER)
        level.break_ms = 0
    return settings


def is_house_sit_and_go(view: TournamentView) -> bool:
    """Whether it is one of the floor's own. A quarantined one has no settings, and is not."""
    is_sit_and_go = view.HasField("settings") and not view.settings.starts_ms
    return is_sit_and_go and series_of(view.tournament_id) != SERIES
