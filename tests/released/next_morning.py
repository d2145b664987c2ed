"""What is done on a stored floor: by the release that stored it, and by each later one."""

from croupier.client.auditor import Auditor
from croupier.client.drawers import Drawers
from croupier.client.identity import Identity
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_TERMINAL
from tests.dealer.harness import Seat
from tests.dealer.physical import Crew
from tests.released.records import outcome, records, tournament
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
        # Release 0.1.0 had none of the things that `records` reads.
        if "records" in night:
            seen["opening_records"] = await records(harness, night)
        for table_id, sitting, player_id in night["seats"]:
            token = (await terminal.sign_in_player(night["cards"][player_id], PIN)).token
            harness.seats[table_id, sitting] = Seat(player_id, token, sitting)
            seen["own_cards"][player_id] = (await harness.look(token, table_id)).own[0].cards.hex()
        for table_id in sorted({table_id for table_id, _ in harness.seats}):
            if table_id == night.get("physical_table"):
                await finish_physical_hand(harness, terminal, table_id)
            else:
                await finish_hand(harness, table_id)
            seen[table_id] = outcome(harness.facts("showdown", table_id)[-1])
        if "records" in night:
            await play_out_tournament(harness, terminal, night)
            await count_drawer(harness, terminal, night)
            seen["closing_records"] = await records(harness, night)
        seen["closing_balances"] = await balances(harness, night["cards"])
        auditor = Auditor(harness.services.connect("auditor", floor.token(ROLE_AUDITOR)))
        assert not (await auditor.caught_up()).findings
        seen["hands_on_record"] = len((await auditor.find_hands(page_size=100)).hands)
        if "archived_hand" in night:
            table_id, hand = night["archived_hand"]["place"]
            events = [each async for each in auditor.replay(table_id=table_id, hand=hand)]
            [showdown] = [each.showdown for each in events if each.HasField("showdown")]
            seen["archived_hand"] = outcome(showdown)
        return seen


async def finish_hand(harness, table_id):
    """Ends once the next hand waits for a player."""

    async def waiting_hand():
        update = await harness.look(table_id=table_id)
        return update.turns and update.view.hand

    hand = await eventually(waiting_hand)
    while await eventually(waiting_hand) == hand:
        await harness.act(table_id)


async def finish_physical_hand(harness, terminal, table_id):
    """The rest of the cards come in the order of a new deck."""
    crew = Crew(harness, table_id)
    crew.croupier = (await terminal.sign_in_staff("croupier-2", PASSWORD)).token
    await crew.call("TakeTable")
    while not harness.facts("showdown", table_id):
        await crew.move(range(52))


async def play_out_tournament(harness, terminal, night):
    """Everyone goes all-in, so the cards that were stored decide it."""
    async with tournament(harness, night["tournament_in_play"]) as event:
        for each in await event.standings():
            card = night["cards"][each.player_id]
            event.players[each.entry] = await terminal.sign_in_player(card, PIN)
        await eventually(event.shove)
        assert len(harness.facts("showdown", f"{event.id}_1")) == 1, "A tie took a new shuffle"


async def count_drawer(harness, terminal, night):
    """With no reason given, a count that differs from the ledger is refused."""
    cashier = await terminal.sign_in_staff("window-1", PASSWORD)
    drawers = Drawers(harness.services.connect("wallet", cashier.token))
    await drawers.close(night["cash_in_open_drawer"], "", harness.supervisor)


async def balances(harness, player_ids):
    await harness.wallet.books(catch_up=True)
    return {each: (await harness.wallet.balance(each)).total_cents for each in player_ids}
