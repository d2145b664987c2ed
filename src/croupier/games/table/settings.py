"""Which game a table's settings name, and whether they are allowed."""

import re

from croupier.durations import HOUR_MS
from croupier.games.game import Game
from croupier.games.reasons import TableReason
from croupier.games.registry import GAMES
from croupier.games.setting_checks import (
    bad_setting,
    check_clocks,
    check_name,
    check_range,
    check_stake,
)
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.physical_pb2 import CardSource
from croupier.v1.table_pb2 import TableSettings

# An id goes into NATS subjects as it is, and must not be taken for a table log's name.
_TABLE_ID = re.compile(r"(?!tables-)[a-z0-9][a-z0-9-]{0,39}")


def new_game(settings: TableSettings) -> Game:
    """The game for one table to play on, with nothing remembered yet."""
    if name := settings.WhichOneof("game"):
        return GAMES[name]()
    raise bad_setting("game", f"must be one of {', '.join(GAMES)}")


def is_table_id(text: str) -> bool:
    return _TABLE_ID.fullmatch(text) is not None


def check_table_id(table_id: str) -> None:
    if not is_table_id(table_id):
        reserved = ', and none begins with "tables-"' if table_id.startswith("tables-") else ""
        raise Refused(TableReason.BAD_TABLE_ID, f"{table_id[:50]!r} is not{reserved}")


def check_settings(settings: TableSettings) -> None:
    check_name(settings.name)
    if settings.tournament_id:
        raise bad_setting("tournament_id", "is set only by a tournament")
    if settings.cards not in CardSource.values():
        raise bad_setting("cards", "must be shuffled, shoe or keyed")
    chip_cents, min_cents = settings.chip_cents, settings.min_buy_in_cents
    check_stake("chip_cents", chip_cents, 1, 1)
    check_stake("min_buy_in_cents", min_cents, chip_cents, chip_cents)
    check_stake("max_buy_in_cents", settings.max_buy_in_cents, min_cents, chip_cents)
    check_clocks(settings.action_ms, settings.time_bank_ms)
    check_range("between_hands_ms", settings.between_hands_ms, 0, HOUR_MS)
    check_range("absence_ms", settings.absence_ms, 1_000, 24 * HOUR_MS)
    game = new_game(settings)
    game.check(settings)
    if min_cents < (least_cents := game.least_stack_cents(settings)):
        raise bad_setting("min_buy_in_cents", f"must cover a hand: {format_money(least_cents)}")
