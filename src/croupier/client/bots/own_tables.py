"""The tables that bots open for themselves. Later runs use the empty ones again."""

from contextlib import suppress

from croupier.client.bots.bot import Bot
from croupier.client.bots.context import run_all
from croupier.client.bots.games import BOT_GAMES
from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.games.reasons import TableReason
from croupier.games.registry import part_for
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE, CARD_SOURCE_SHUFFLED
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TableSettings,
)

PREFIX = "bots-"

_LOST_THE_RACE = (
    TableReason.TABLE_EXISTS,
    TableReason.STATUS_UNCHANGED,
    TableReason.TABLE_NOT_OPEN,
    TableReason.SEAT_TAKEN,
    TableReason.ALREADY_SEATED,
    TableReason.TABLE_FULL,
)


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


def is_free(table: TableSummary) -> bool:
    view = table.view
    is_usable = view.status in (TABLE_STATUS_OPEN, TABLE_STATUS_CLOSED) and not view.frozen
    return is_usable and not view.sittings


class OwnTables:
    """The tables that one run has taken. Other runs may be trying for the same ones."""

    def __init__(self, dealers: Dealers) -> None:
        self._dealers, self._pit = dealers, Pit(dealers)
        self._claimed_ids: list[str] = []

    async def claim(self, first: Bot, known: TableSummary | None, settings: TableSettings) -> bool:
        """Opens a table and takes seat 1. Gives False if another run of bots was first."""
        try:
            if known is None:
                await self._pit.open_table(first.table_id, settings)
            elif known.view.status == TABLE_STATUS_CLOSED:
                await self._pit.set_status(first.table_id, TABLE_STATUS_OPEN, "For a run of bots")
            await Tables(self._dealers.as_bearer(first.player)).sit(
                first.table_id, seat=1, post_blind=True
            )
        except Refused as refused:
            if refused.reason not in _LOST_THE_RACE:
                raise
            return False
        self._claimed_ids.append(first.table_id)
        return True

    async def drain_all(self) -> None:
        await run_all(map(self._drain, self._claimed_ids))

    async def _drain(self, table_id: str) -> None:
        # A supervisor may have closed it already.
        with suppress(Refused, Unanswered):
            await self._pit.set_status(table_id, TABLE_STATUS_DRAINING, "The bots have finished")
