"""A croupier and a shoe, who deal one of the load's tables through every fault."""

from random import Random

from croupier.cards.card import DECK, format_cards
from croupier.client.croupier import Croupier
from croupier.durations import DAY_MS
from croupier.roles import OWNER
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_SHOE
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD


async def deal_from_a_shoe(floor, dealers, table):
    def bearer(role):
        token = floor.issuer.issue(OWNER, role, DAY_MS, fixed_table=table.id)
        return Croupier(dealers.as_bearer(token), table.id)

    shoe, step = bearer(ROLE_SHOE), 0
    await bearer(ROLE_CROUPIER).take_table()
    while True:
        await table.until(lambda done=step: table.view.deal.wait and table.view.deal.step > done)
        deal, deck = table.view.deal, Random(table.view.hand).sample(DECK, len(DECK))
        # A report that counted twice would stop the hand, and a lost one would leave it waiting.
        assert deal.wait == DEAL_WAIT_CARD, f"{table.id} stopped on a repeated card"
        await shoe.report_card(format_cards([deck[deal.due.place - 1]]), step := deal.step)
