"""Deals a recorded table from a shoe, with the slips in which a hidden card could get out."""

from croupier.cards.card import DECK, pretty_cards
from croupier.v1.dealer_pb2 import TableUpdate
from tests.dealer.physical import Crew


class ShoeTable:
    def __init__(self, recorder, table_id):
        self._recorder, self._table_id = recorder, table_id
        self._crew = Crew(recorder.harness, table_id)
        self.tokens = {"croupier": self._crew.croupier, "shoe": self._crew.shoe}

    async def take(self):
        await self._crew.call("TakeTable")

    async def deal(self, view):
        """Reports the card that is due."""
        decks, place = self._recorder.recording.decks, view.deal.due.place
        shuffled = bytes(self._recorder.random.sample(DECK, len(DECK)))
        deck = decks.setdefault((self._table_id, view.hand), shuffled)
        if place in (2, 3):
            await self._read(f"{pretty_cards(deck[place - 1 : place])} smudged")
            # The second card is misread as the first, and the third as one that nobody has.
            await self._read(pretty_cards(deck[:1] if place == 2 else deck[-1:]))
            order = {
                "table_id": self._table_id,
                "hand": view.hand,
                "place": place,
                "reason": "Test",
            }
            typed = {"card": pretty_cards(deck[place - 1 : place])}
            for fields in (order | typed, order):
                correction = self._recorder.harness.pit("CorrectCard", **fields)
                await self._recorder.ask("staff:one", "CorrectCard", self._table_id, correction)
        await self._read(pretty_cards(deck[place - 1 : place]))
        if place == 1:
            await self._read(pretty_cards(deck[1:2]), step=view.deal.step)

    async def _read(self, code, **fields):
        async def report():
            deal = (await self._crew.read(code, **fields)).deal
            return TableUpdate(version=(await self._crew.look()).version, view={"deal": deal})

        # Cards are sent with their suits' symbols, which the search finds even one at a time.
        await self._recorder.ask("shoe", "ReportCard", self._table_id, report())
        await self._recorder.ask("croupier", "GetDeal", self._table_id, self._crew.call("GetDeal"))
