"""A table's croupier and shoe, who deal, slip now and then, and call a supervisor."""

from croupier.cards.card import DECK, format_cards
from croupier.refusals import Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import croupier_pb2 as pb
from croupier.v1 import physical_pb2 as physical
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_SHOE
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED
from tests.simulator.callers import Person
from tests.simulator.supervisor import Supervisor

SHORT_ALERT = {"croupier.games.table.dealing.ALERT_MS": 1_500}


class Croupier(Person):
    def __init__(self, world, table_id):
        super().__init__(world, Caller(f"staff:croupier-of-{table_id}", ROLE_CROUPIER))
        self._shoe = Person(world, Caller(f"t-shoe-{table_id}", ROLE_SHOE, fixed_table=table_id))
        self._supervisor = Supervisor(world)
        self._at = {"table_id": table_id}
        self._hand, self._deck = 0, []

    async def run(self):
        """Goes on after closing time, since no clock deals a card."""
        while True:
            await self.pause(0.05)
            slips = self._world.is_open and self._rng.random() < 0.08
            if not (slips or self._is_awaited()):
                continue
            answer = await self.ask("GetDeal", pb.GetDealRequest(**self._at))
            if not isinstance(answer, Refused):
                await (self._slip if slips else self._deal)(answer.update.view)

    def _is_awaited(self):
        """Stands in for a screen that follows the table."""
        if history := self._world.history.tables.get(self._at["table_id"]):
            table = history.state
            is_free = not table.croupier_id and table.status != TABLE_STATUS_CLOSED
            return is_free or (table.hand is not None and table.hand.wait)
        return False

    async def _deal(self, view):
        deal = view.deal
        step = self._at | {"step": deal.step}
        if not deal.has_croupier:
            await self.order("TakeTable", pb.TakeTableRequest(**self._at))
        elif deal.wait == physical.DEAL_WAIT_CARD:
            has_shoe = view.settings.cards == physical.CARD_SOURCE_SHOE
            request = pb.ReportCardRequest(**step, card=self._draw(view.hand))
            await (self._shoe if has_shoe else self).order("ReportCard", request)
        elif deal.wait == physical.DEAL_WAIT_FACE_DOWN:
            await self.order("ConfirmDeal", pb.ConfirmDealRequest(**step))
        elif deal.wait == physical.DEAL_WAIT_RESULT:
            await self.order("ConfirmResult", pb.ConfirmResultRequest(**step))
        elif deal.wait and self._rng.random() < 0.7:
            await self._correct(view, [each for each in deal.cards if each.reported][-1:])
        elif deal.wait:
            await self._supervisor.void(self._at["table_id"], view)

    async def _slip(self, view):
        hand, cards = self._at | {"hand": view.hand}, view.deal.cards
        match self._rng.randrange(12):
            case 0:
                request = pb.DeclareMisdealRequest(**hand, reason="Wrong seat")
                await self.order("DeclareMisdeal", request)
            case 1:
                await self.order("DeclareEarlyBoard", pb.DeclareEarlyBoardRequest(**hand))
            case 2:
                await self.order("LeaveTable", pb.LeaveTableRequest(**self._at))
            case 3 | 4 | 5 | 6:
                request = pb.DeclareExposedCardRequest(**hand, place=self._rng.randint(2, 5))
                await self.order("DeclareExposedCard", request)
            case _:
                await self._correct(view, [each for each in cards if each.may_correct])

    async def _correct(self, view, cards):
        if cards:
            wrong = self._rng.choice(cards)
            request = pb.CorrectCardRequest(
                **self._at, hand=view.hand, place=wrong.at.place, reason="Misread"
            )
            is_keyed = view.settings.cards == physical.CARD_SOURCE_KEYED
            request.card = self._draw(view.hand) if is_keyed else ""
            await self._supervisor.order("CorrectCard", request)

    def _draw(self, hand):
        if hand != self._hand or not self._deck:
            self._hand, self._deck = hand, self._rng.sample(DECK, len(DECK))
        misreads = self._world.is_open and self._rng.random() < 0.05
        return format_cards([self._rng.choice(DECK) if misreads else self._deck.pop()])
