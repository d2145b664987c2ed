"""Reports each line as the card that is due. Nothing that it prints says which card that was."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TypeVar

from croupier.cards.card import format_cards
from croupier.cards.codes import plain_code
from croupier.client.connection import Unanswered
from croupier.client.croupier import Croupier
from croupier.client.request_ids import or_new
from croupier.client.table import Table
from croupier.narration.physical import place_name
from croupier.refusals import Refused, Status
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD, DEAL_WAIT_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED
from croupier_ops.errors import UsageError

Answer = TypeVar("Answer")

# Stands for an unknown code. The table refuses it, and so the croupier's screen shows that.
_UNKNOWN = "?"
_ASK_AGAIN_S = 1.0


class CardReporter:
    def __init__(
        self, table: Table, shoe: Croupier, card_of: Callable[[str], int | None], *, waits: bool
    ) -> None:
        """With `waits`, a card is kept until one is due. Otherwise the table refuses it."""
        self._table, self._shoe, self._card_of, self._waits = table, shoe, card_of, waits
        self.refusals = 0

    async def report_all(self, lines: AsyncIterator[str]) -> None:
        number = 0
        async for line in lines:
            if not plain_code(line):
                continue
            number, card = number + 1, self._card_of(line)
            try:
                await self._report(_UNKNOWN if card is None else format_cards(bytes([card])))
            except Refused as refused:
                if refused.code not in (Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION):
                    raise
                self.refusals += 1
                cause = "It stands for no card" if card is None else refused
                _warn(f"Code {number} was refused. {cause} [{refused.reason}]")

    async def _report(self, card: str) -> None:
        while True:
            if self._waits:
                await self._until_due()
            update = (await _until_answered(self._shoe.deal)).update
            due = update.view.deal
            if not self._waits or due.wait == DEAL_WAIT_CARD:
                # Between hands there is no step, and 0 would let the card count in the next hand.
                step = due.step or update.version
                send = partial(self._shoe.report_card, card, step, request_id=or_new(""))
                try:
                    after = (await _until_answered(send)).deal
                    break
                except Refused as refused:
                    # The table has moved on, as by a misdeal or a pause.
                    if not (self._waits and refused.code == Status.FAILED_PRECONDITION):
                        raise
            await self._until_past(update.version)
        print(f"Hand {update.view.hand}: {place_name(due.due)} is read.", flush=True)
        if after.wait == DEAL_WAIT_SUPERVISOR:
            _warn("The hand has that card already. It waits for a supervisor.")

    async def _until_due(self) -> None:
        table = self._table

        def is_due() -> bool:
            return table.view.deal.wait == DEAL_WAIT_CARD and table.status != TABLE_STATUS_PAUSED

        await table.until(lambda: is_due() or table.status == TABLE_STATUS_CLOSED)
        if table.status == TABLE_STATUS_CLOSED:
            raise UsageError(f"{table.id} is closed, and the rest of the input was not reported")

    async def _until_past(self, version: int) -> None:
        await self._table.until(lambda: self._table.version > version)


async def _until_answered(call: Callable[[], Awaitable[Answer]]) -> Answer:
    """Tries for as long as it takes. The card has left the shoe, and must not be lost."""
    while True:
        try:
            return await call()
        except Unanswered as silence:
            _warn(f"{silence}. Trying again.")
            await asyncio.sleep(_ASK_AGAIN_S)


def _warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
