"""The night that a release stores. It leaves one of each kind of thing that a floor keeps."""

import asyncio
from datetime import date

from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.drawers import Drawers
from croupier.client.identity import Identity
from croupier.client.players import Players
from croupier.client.reversals import Reversals
from croupier.client.waiting_lists import WaitingLists
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import (
    ROLE_ADMINISTRATOR,
    ROLE_AUDITOR,
    ROLE_CASHIER,
    ROLE_CROUPIER,
    ROLE_SUPERVISOR,
)
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.dealer.harness import BALANCE, BUY_IN, Seat, grand_prix, holdem
from tests.dealer.physical import Crew
from tests.jackpots.terms import bad_beat, progressive
from tests.jackpots.test_live import JackpotHarness
from tests.released.next_morning import PASSWORD, PIN, balances, finish_hand
from tests.released.records import outcome, records, tournament
from tests.support.commands import croupier
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually

JACKPOTS = {"beat": bad_beat(least_players=2, least_pot_cents=400), "gold": progressive()}
# Enough Hold'em for the dealer and the auditor to keep a snapshot each. Both of its tables are
# full, so that nobody is called from the waiting list.
TABLES = {
    "holdem": (holdem(seats=2, between_hands_ms=0, jackpot_id="beat"), 21),
    "prix": (grand_prix(between_hands_ms=0, jackpot_id="gold"), 2),
}
PHYSICAL_TABLE = "felt"
STAFF = {
    "pit-1": ROLE_SUPERVISOR,
    "pit-2": ROLE_SUPERVISOR,
    "window-1": ROLE_CASHIER,
    "croupier-1": ROLE_CROUPIER,
    "croupier-2": ROLE_CROUPIER,
}
FLOAT, PAYOUT, SHORTAGE, LATE_DEPOSIT = 500_00, 250_50, 20_00, 70_00


async def play_the_night(floor):
    """Gives what the next morning needs to know."""
    async with harness_on(floor, JackpotHarness) as harness:
        connect = harness.services.connect
        office = Identity(connect("wallet", floor.token(ROLE_ADMINISTRATOR)))
        tokens = {}
        for username, role in STAFF.items():
            await office.add_staff(username, username, role, PASSWORD)
            tokens[username] = (await office.sign_in_staff(username, PASSWORD)).token
        added = await office.add_terminal("By the door")
        terminal = Identity(connect("wallet", (await office.enrol(added.code)).token))
        harness.supervisor, approver = tokens["pit-1"], tokens["pit-2"]
        window, pit = connect("wallet", tokens["window-1"]), connect("wallet", harness.supervisor)
        auditor = Auditor(connect("auditor", floor.token(ROLE_AUDITOR)))

        players = await work_first_shift(window, pit, approver)
        *playing, banned, _ = players
        await Players(pit).ban(banned.player_id, "Marked the cards")
        guests = [Seat(each.player_id, await sign_in(terminal, each), 0) for each in playing]
        entrants = guests[6:]
        for jackpot_id, settings in JACKPOTS.items():
            await harness.ask("OpenJackpot", jackpot_id=jackpot_id, settings=settings)
        await play_at(harness, "holdem", guests[:2], approver)
        await play_at(harness, "prix", guests[2:4], approver)
        await Players(connect("wallet", entrants[0].token)).set_nickname("Žofia")
        finished = await hold_tournament(harness, entrants, to_the_end=True)

        first_showdown = outcome(harness.facts("showdown", "holdem")[0])
        await auditor.caught_up()
        await asyncio.to_thread(croupier, "archive", "--keep=0s", data=floor.path)
        assert not harness.facts("showdown", "holdem")

        await deal_half_a_flop(harness, guests[4:6], tokens["croupier-1"])
        await WaitingLists(connect("wallet", entrants[0].token)).join("holdem")
        in_play = await hold_tournament(harness, entrants, to_the_end=False)
        reversed_receipt = await work_second_shift(window, players[1].player_id, approver)
        night = {
            "terminal_id": added.terminal_id,
            "cards": {each.player_id: each.card_number for each in players},
            "seats": [[*place, seat.player_id] for place, seat in harness.seats.items()],
            "tables_in_play": sorted([*TABLES, PHYSICAL_TABLE, f"{in_play}_1"]),
            "physical_table": PHYSICAL_TABLE,
            "tournaments": [finished, in_play],
            "tournament_in_play": in_play,
            "archived_hand": {"place": ["holdem", 1], "outcome": first_showdown},
            "banned": banned.player_id,
            "reversed_receipt": reversed_receipt,
            "cash_in_open_drawer": FLOAT + LATE_DEPOSIT,
        }
        night["balances"] = await balances(harness, night["cards"])
        night["records"] = await records(harness, night)
        await auditor.caught_up()
        return night


async def sign_in(terminal, player):
    return (await terminal.sign_in_player(player.card_number, PIN)).token


async def work_first_shift(window, pit, approver_token):
    """Opens the accounts, and closes a drawer that is short. The last player excludes themself."""
    cage, wallet, drawers, players = Cage(window), Wallet(window), Drawers(window), []
    await Drawers(pit).transfer_with_bank(10 * FLOAT, "Slip 4471", approver_token)
    await drawers.open(FLOAT)
    for number in range(1, 12):
        player = await cage.open_account(f"Player {number}", date(1980, 1, number), PIN)
        await cage.deposit(player.player_id, BALANCE)
        players.append(player)
    first, last = players[0].player_id, players[-1].player_id
    await cage.adjust(first, 500, "Goodwill", approver_token)
    await wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 2 * BALANCE, first)
    await wallet.self_exclude(180, last)
    await cage.pay_out(last, PAYOUT)
    counted = FLOAT + len(players) * BALANCE - PAYOUT - SHORTAGE
    await drawers.close(counted, "Not found", approver_token)
    return players


async def work_second_shift(window, player_id, approver_token):
    """Leaves a drawer open. Gives the number of a receipt that was entered twice, and reversed."""
    await Drawers(window).open(FLOAT)
    await Cage(window).deposit(player_id, LATE_DEPOSIT)
    wrong = await Cage(window).deposit(player_id, LATE_DEPOSIT)
    await Reversals(window).reverse(wrong.number, "Entered twice", approver_token)
    return wrong.number


async def open_table(harness, table_id, settings, guests):
    here = {"table_id": table_id}
    await harness.pit("OpenTable", settings=settings, **here)
    await harness.pit("SetTableStatus", status=TABLE_STATUS_PAUSED, **here)
    for guest in guests:
        sat = await harness.call(guest.token, "Sit", plays_physical_cards=True, **here)
        sitting = sat.receipt.sitting
        await harness.call(guest.token, "BuyChips", sitting=sitting, amount_cents=BUY_IN, **here)
        harness.seats[table_id, sitting] = guest._replace(sitting=sitting)
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN, **here)


async def play_at(harness, table_id, guests, approver_token):
    """Some finished hands, a void, and one left in play."""
    settings, hands = TABLES[table_id]
    here = {"table_id": table_id}
    await open_table(harness, table_id, settings, guests)
    for _ in range(hands):
        await finish_hand(harness, table_id)
    await harness.act(table_id)
    await harness.pit(
        "VoidHand", hand=hands + 1, reason="Jam", approver_token=approver_token, **here
    )
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN, **here)
    for _ in range(3):
        await harness.act(table_id)


async def deal_half_a_flop(harness, guests, croupier_token):
    """The shoe's cards are stored sealed. None of them is among those that the morning deals."""
    await open_table(harness, PHYSICAL_TABLE, holdem(seats=2, cards=CARD_SOURCE_SHOE), guests)
    crew = Crew(harness, PHYSICAL_TABLE)
    crew.croupier = croupier_token
    await crew.call("TakeTable")
    await crew.read("As", "Ks", "Ah", "Kh")
    await harness.play_to_showdown(PHYSICAL_TABLE)
    await crew.read("Qs", "Qh")


async def hold_tournament(harness, entrants, *, to_the_end):
    """Gives its id. One that is left in play has its first player all-in."""
    async with tournament(harness) as event:
        await event.create(max_entries=len(entrants), bounty_cents=5_00, once=True)
        for guest in entrants:
            event.players[await event.under(guest.token).register(event.id)] = guest
        await eventually(lambda: harness.facts("cards_dealt", f"{event.id}_1"))
        await (eventually(event.shove) if to_the_end else event.shove())
        return event.id
