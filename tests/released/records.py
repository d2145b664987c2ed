"""Reads a floor's tournaments, jackpots, drawers and people, in the form that known.json has.

Only named fields are read, so that a later release may add others. None of them is a time.
"""

from contextlib import asynccontextmanager

from croupier.client.cage import Cage
from croupier.client.dealers import Dealers
from croupier.client.drawers import Drawers
from croupier.client.jackpots import Jackpots
from croupier.client.reversals import Reversals
from croupier.client.waiting_lists import WaitingLists
from tests.dealer.tournament_event import Event


@asynccontextmanager
async def tournament(harness, tournament_id=""):
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        event = Event(harness, dealers)
        event.id = tournament_id
        yield event


def fields(message, names):
    return {name: getattr(message, name) for name in names.split()}


def outcome(showdown):
    results = [[each.net_cents, each.cards.hex()] for each in showdown.results]
    return {"board": showdown.board.hex(), "results": results}


async def records(harness, night):
    await harness.wallet.books(catch_up=True)
    pit = harness.services.connect("wallet", harness.supervisor)
    [banned] = (await Cage(pit).find_players(night["banned"])).players
    receipt = await Reversals(pit).receipt(night["reversed_receipt"])
    cash = "open float_cents expected_cents counted_cents variance_cents reason"
    return {
        "tournaments": {each: await standings(harness, each) for each in night["tournaments"]},
        "jackpots": {
            each.jackpot_id: fields(each, "contributed_cents house_cents prizes_cents")
            | fields(each.funds, "meter_cents reserve_cents overflow_cents")
            for each in await Jackpots(pit).list_all()
        },
        "drawers": {
            str(each.number): fields(each, cash) for each in (await Drawers(pit).drawers()).drawers
        },
        "reversed_receipt": fields(receipt, "player_id amount_cents reversed_by"),
        "ban": fields(banned.standing, "banned banned_until_ms ban_reason"),
        "waiting_lists": {
            each.list_id: [fields(waiter, "player_id nickname") for waiter in each.waiters]
            for each in await WaitingLists(pit).list_all()
            if each.waiters
        },
    }


async def standings(harness, tournament_id):
    figures = "nickname chips place prize_cents bounties_won_cents spent_cents"
    async with tournament(harness, tournament_id) as event:
        return {each.player_id: fields(each, figures) for each in await event.standings()}
