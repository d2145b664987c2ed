"""Deals for bots at a shoe's table on a demo floor, as its croupier and its shoe in one."""

import asyncio
from contextlib import suppress
from random import Random

from croupier.cards.card import DECK, format_cards
from croupier.client.bots.context import TRY_AGAIN_S
from croupier.client.connection import Unanswered
from croupier.client.croupier import Croupier
from croupier.client.table import Table
from croupier.refusals import Refused
from croupier.roles import STAND_IN
from croupier.runtime.cancellation import within
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE, DEAL_WAIT_CARD, DEAL_WAIT_SUPERVISOR


class StandInShoe:
    """It takes the table only while nobody has it, and stands back when a person takes it."""

    def __init__(self, table: Table, croupier: Croupier, pit: Croupier, random: Random) -> None:
        """`croupier` carries the stand-in's token, and `pit` an administrator's."""
        self._table, self._croupier, self._pit, self._random = table, croupier, pit, random
        self._hand, self._deck = 0, list[int]()
        self._last_place = 0

    async def deal(self) -> None:
        """Deals until it is cancelled, and then leaves the table."""
        try:
            while True:
                await self._table.until(self._is_wanted)
                try:
                    await self._take_step()
                except (Refused, Unanswered):
                    await asyncio.sleep(TRY_AGAIN_S)
        finally:
            with suppress(Refused, Unanswered, TimeoutError):
                await within(self._croupier.leave_table(), TRY_AGAIN_S)

    def _is_wanted(self) -> bool:
        view = self._table.view
        is_waited_for = view.deal.wait in (DEAL_WAIT_CARD, DEAL_WAIT_SUPERVISOR)
        is_shoes = view.settings.cards == CARD_SOURCE_SHOE
        return is_shoes and (is_waited_for or not view.deal.has_croupier)

    async def _take_step(self) -> None:
        state = await self._croupier.deal()
        view, version = state.update.view, state.update.version
        if view.hand != self._hand:
            self._hand, self._last_place = view.hand, 0
            self._deck = self._random.sample(DECK, len(DECK))
        if not state.croupier_id:
            await self._croupier.take_table()
        elif state.croupier_id == STAND_IN + self._table.id:
            if view.deal.wait == DEAL_WAIT_CARD:
                self._last_place, card = view.deal.due.place, bytes([self._deck.pop()])
                await self._croupier.report_card(format_cards(card), view.deal.step)
            elif view.deal.wait == DEAL_WAIT_SUPERVISOR:
                # It took over a hand whose first cards came from another deck.
                place = self._last_place or max(c.at.place for c in view.deal.cards if c.reported)
                await self._pit.correct_card(view.hand, place, "", "The stand-in's deck is new")
        await self._table.until(lambda: self._table.version > version)
