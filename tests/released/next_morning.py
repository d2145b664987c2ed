"""What is done on a stored floor: by the release that stored it, and by each later one."""

from croupier.client.auditor import Auditor
from croupier.client.identity import Identity
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_TERMINAL
from tests.dealer.harness import Seat
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually

PIN, PASSWORD = "739154", "only ever used in tests"


async def next_morning(floor, night):
    """Signs everyone in and finishes the hands in play. Gives all that it saw."""
    async with harness_on(floor) as harness:
        # Every token of the night may have expired by now.
        token = harness.services.token(ROLE_TERMINAL, night["terminal_id"])
        terminal = Identity(harness.services.connect("wallet", token))
        harness.supervisor = (await terminal.sign_in_staff("pit-1", PASSWORD)).token
        seen = {"opening_balances": await balances(harness, night["cards"]), "own_cards": {}}
        for table_id, sitting, player_id in night["seats"]:
            token = (await terminal.sign_in_player(night["cards"][player_id], PIN)).token
            harness.seats[table_id, sitting] = Seat(player_id, token, sitting)
            seen["own_cards"][player_id] = (await harness.look(token, table_id)).own[0].cards.hex()
        for table_id in sorted({table_id for table_id, _ in harness.seats}):
            await finish_hand(harness, table_id)
            showdown = harness.facts("showdown", table_id)[-1]
            results = [[each.net_cents, each.cards.hex()] for each in showdown.results]
            seen[table_id] = {"board": showdown.board.hex(), "results": results}
        seen["closing_balances"] = await balances(harness, night["cards"])
        auditor = Auditor(harness.services.connect("auditor", floor.token(ROLE_AUDITOR)))
        assert not (await auditor.caught_up()).findings
        seen["hands_on_record"] = len((await auditor.find_hands(page_size=100)).hands)
        return seen


async def finish_hand(harness, table_id):
    """Ends once the next hand waits for a player."""

    async def waiting_hand():
        update = await harness.look(table_id=table_id)
        return update.turns and update.view.hand

    hand = await eventually(waiting_hand)
    while await eventually(waiting_hand) == hand:
        await harness.act(table_id)


async def balances(harness, player_ids):
    await harness.wallet.books(catch_up=True)
    return {each: (await harness.wallet.balance(each)).total_cents for each in player_ids}
