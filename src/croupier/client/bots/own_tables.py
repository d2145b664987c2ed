"""The tables that bots open for themselves. Later runs use the empty ones again."""

from croupier.client.bots.games import BOT_GAMES
from croupier.client.stakes import Game
from croupier.games.registry import part_for
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE, CARD_SOURCE_SHUFFLED
from croupier.v1.table_pb2 import TableSettings

PREFIX = "bots-"


def table_id_of(game: Game, number: int, *, shoe: bool = False) -> str:
    return f"{PREFIX}{'shoe-' * shoe}{game}-{number:04}"


def settings_for(game: Game, think_s: float, *, shoe: bool = False) -> TableSettings:
    settings = TableSettings(
        min_buy_in_cents=40_00,
        max_buy_in_cents=200_00,
        action_ms=30_000 + round(1_500 * think_s),
        between_hands_ms=round(1_000 * think_s),
        absence_ms=60_000,
        cards=CARD_SOURCE_SHOE if shoe else CARD_SOURCE_SHUFFLED,
    )
    settings.MergeFrom(part_for(game.field, BOT_GAMES).settings)
    return settings
