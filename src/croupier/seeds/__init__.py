"""The opening floor, read from TOML files that people edit. seeds/README.md gives their form."""

from croupier.seeds.files import SeedReason, packaged_seeds
from croupier.seeds.jackpots import load_jackpots
from croupier.seeds.players import DemoPlayer, load_demo_players
from croupier.seeds.tables import change_settings, load_tables, read_table, settings_as_toml
from croupier.seeds.tournaments import load_tournaments, read_tournament, tournament_from

__all__ = [
    "DemoPlayer",
    "SeedReason",
    "change_settings",
    "load_demo_players",
    "load_jackpots",
    "load_tables",
    "load_tournaments",
    "packaged_seeds",
    "read_table",
    "read_tournament",
    "settings_as_toml",
    "tournament_from",
]
