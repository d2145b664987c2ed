"""A croupier and a shoe at one table of a `DealerHarness`."""

from croupier.cards.card import format_cards
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_SHOE
from croupier.v1.action_pb2 import ACTION_KIND_SHOW, Action
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD, DEAL_WAIT_FACE_DOWN


class Crew:
    def __init__(self, harness, table_id=None):
        table_id = table_id or harness.table_id
        self.harness, self.table_id = harness, table_id
        self.croupier = harness.services.token(ROLE_CROUPIER, f"staff:{table_id}")
        self.shoe = harness.services.token(ROLE_SHOE, f"t-{table_id}", fixed_table=table_id)

    @classmethod
    async def at(cls, harness, settings, keys=("a", "b"), table_id=None):
        """Opens a table whose first hand has these players."""
        crew = cls(harness, table_id)
        crew.seats = await harness.deal(settings, keys, table_id)
        await crew.call("TakeTable")
        return crew

    async def call(self, method, token="", **fields):
        fields = {"table_id": self.table_id} | fields
        return await self.harness.call(token or self.croupier, method, **fields)

    async def read(self, *cards, **fields):
        for card in cards:
            answer = await self.call("ReportCard", self.shoe, card=card, **fields)
        return answer

    async def look(self, token=None):
        return await self.harness.look(token, self.table_id)

    async def move(self, deck):
        """Does the one thing that the hand waits for. False once no hand is in play."""
        update = await self.look()
        deal = update.view.deal
        if deal.wait == DEAL_WAIT_CARD:
            card = format_cards([deck[deal.due.place - 1]])
            await self.call("ReportCard", card=card, step=deal.step)
        elif deal.wait:
            is_deal = deal.wait == DEAL_WAIT_FACE_DOWN
            await self.call("ConfirmDeal" if is_deal else "ConfirmResult", step=deal.step)
        elif not update.turns:
            return False
        elif (turn := update.turns[0]).legal_actions[0].kind == ACTION_KIND_SHOW:
            show = {"decision": turn.decision, "action": Action(kind=ACTION_KIND_SHOW)}
            token = self.harness.seats[self.table_id, turn.sitting].token
            await self.call("Act", token, sitting=turn.sitting, **show)
        else:
            await self.harness.act(self.table_id)
        return True
