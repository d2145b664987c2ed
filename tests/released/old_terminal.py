"""A terminal that stays open through an upgrade. Only the old release's Python runs it.

Its arguments are a PIN, and then CARD:TABLE for each seat. It prints everyone's cards once they
are dealt, and waits for a line. Then it finishes the hands, and prints how each ended.
"""

import asyncio
import json
import os
import sys

from croupier.client import actions
from croupier.client.connection import Connection
from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.client.player import Player
from croupier.client.terminal import Terminal
from croupier.v1.action_pb2 import ACTION_KIND_CHECK, ACTION_KIND_PLACE_BETS

BUY_IN_CENTS = 100_00


async def finish_hand(seat):
    cards = None
    async for turn in seat.turns():
        cards = seat.cards.hex()
        if bet := turn.legal_actions[0].bet:
            await seat.act(turn, actions.let_it_ride(bet))
        else:
            may_check = actions.legal(turn, ACTION_KIND_CHECK)
            await seat.act(turn, actions.CHECK if may_check else actions.CALL)
    fair = [receipt.check.fair for receipt in seat.receipts]
    return {"cards": cards, "net_cents": seat.cash_out_cents - BUY_IN_CENTS, "fair": fair}


async def begin_hand(seat):
    await seat.table.until(lambda: seat.cards or seat.turn)
    if seat.turn and (bets := actions.legal(seat.turn, ACTION_KIND_PLACE_BETS)):
        await seat.act(seat.turn, actions.place_bets(bets.min_cents, seat.table.commitment))
    await seat.table.until(lambda: seat.cards)
    await seat.ask_to_leave(finish_hand=True)
    return seat.cards.hex()


async def main(pin, *places):
    token = os.environ["CROUPIER_TOKEN"]
    async with (
        Connection(os.environ["CROUPIER_WALLET"], token) as wallet,
        Dealers(os.environ["CROUPIER_DEALER"], token) as dealers,
        Terminal(dealers) as terminal,
    ):
        seats = []
        for card, table_id in (place.split(":") for place in places):
            player = Player((await Identity(wallet).sign_in_player(card, pin)).token)
            seats.append(await terminal.sit(table_id, player, buy_in_cents=BUY_IN_CENTS))
        print(json.dumps(await asyncio.gather(*map(begin_hand, seats))), flush=True)
        await asyncio.to_thread(input)
        print(json.dumps(await asyncio.gather(*map(finish_hand, seats))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
