"""Jackpots as the pit and the players meet them, on a real floor.

The bad beat here is won by any losing hand, so that real shuffles hit it.
"""

import csv
import io
import tomllib

import pytest

from croupier.client import actions
from croupier.client.auditor import Auditor
from croupier.client.jackpots import Jackpots
from croupier.client.review import Review
from croupier.seeds.jackpots import read_jackpot
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.action_pb2 import ACTION_KIND_CHECK, ACTION_KIND_WITHDRAW
from croupier_console.web.cookies import Cookie
from tests.console.harness import MARKUP, PASSWORD, unique
from tests.support.commands import croupier
from tests.support.waiting import eventually

ANY_BEAT = (
    *("game=holdem", "drop=1", "least_pot=2", "seed=1000", "reserve=20%"),
    *("least_losing_hand=75432", "least_players=2", "any_hole_cards=yes"),
)


@pytest.fixture
async def wallet(floor):
    async with floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as connection:
        yield connection


async def opened(wallet, *changes):
    new = read_jackpot(unique("pool"), None, changes)
    await Jackpots(wallet).open(new.jackpot_id, new.settings)
    return new.jackpot_id


async def table_in(harness, jackpot_id, seed, *changes):
    table_id = await harness.table(seed, f"jackpot={jackpot_id}", *changes)

    async def has_meter():
        return (await harness.tables.get(table_id)).jackpot.jackpot_id

    await eventually(has_meter)
    return table_id


async def at_terminal(harness, token):
    person = await harness.person()
    person.carry(harness.floor.keys, token, Cookie.PLAYER)
    return person


async def check_down_until_a_bad_beat(harness, table_id, players):
    """Stops at the next hand's first turn. Only split pots come before the bad beat."""
    by_sitting = {sitting: tables for tables, sitting, _ in players}

    async def turn():
        update = await harness.tables.get(table_id)
        return update.turns and update

    hand = 1
    while True:
        update = await eventually(turn)
        if update.view.hand > hand:
            await harness.wallet.books(catch_up=True)
            async with harness.floor.connect("wallet", harness.floor.token(ROLE_AUDITOR)) as wallet:
                held = await Review(wallet).held_wins()
            if prizes := [win for win in held if win.table_id == table_id]:
                return sorted(prizes, key=lambda win: -win.amount_cents)
            hand = update.view.hand
        [own] = update.turns
        action = actions.CHECK if actions.legal(own, ACTION_KIND_CHECK) else actions.CALL
        await by_sitting[own.sitting].act(table_id, own.sitting, own.decision, action)


async def audited(harness):
    await harness.wallet.books(catch_up=True)
    async with harness.floor.connect("auditor", harness.floor.token(ROLE_AUDITOR)) as auditor:
        await Auditor(auditor).caught_up()


async def test_the_demo_floor_has_both_jackpots_on_its_public_board(harness):
    board = await (await harness.person()).read("/board")
    assert "Grand Prix progressive" in board and "Hold'em bad beat" in board
    assert "10,000.00" in board and "5,000.00" in board


async def test_the_pit_opens_changes_corrects_and_retires_a_jackpot(harness, wallet):
    pit, own_id = await harness.person(ROLE_SUPERVISOR), unique("pool")
    new, path = "/floor/new-jackpot?game=grand_prix", f"/floor/jackpots/{own_id}"
    second = {"approver": await harness.staff(ROLE_SUPERVISOR), "approver_password": PASSWORD}

    said = await pit.submit(new, "jackpot", 400, jackpot_id=own_id, contribution="50%")
    assert "104.60%" in said
    said = await pit.submit(new, "jackpot", 400, jackpot_id=own_id, seed="lots")
    assert "Seed: type an amount" in said
    await pit.submit(new, "jackpot", jackpot_id=own_id, name=MARKUP, seed="50000")
    assert "<img src=x" not in (await pit.get(path)).text + (await pit.get("/board")).text

    await pit.submit(path, "correct", seed="5000", take_back="45000", reason="A slip", **second)
    assert "is changed" in await pit.submit(path, "settings", contribution="25%")
    said = await pit.submit(path, "settings", contribution="10%")
    assert "waits until" in said and "→ 10%" in said

    heir = await opened(wallet, "game=grand-prix", "stake=1")
    assert "15,000.00" in await pit.submit(path, "retire", into=heir, reason="Merged", **second)
    assert f"Retired into {heir}" in await pit.read("/floor/jackpots")
    assert "/floor/new-jackpot" not in await (await harness.person(ROLE_AUDITOR)).read(path)


async def test_the_commands_open_change_and_list_a_jackpot(floor):
    def jackpot(*arguments, **options):
        done = croupier("jackpot", *arguments, data=floor.path, **options)
        return done.stdout + done.stderr

    own_id = unique("pool")
    assert "a meter of 20,000.00" in jackpot("open", own_id, "game=grand-prix", "stake=2")
    assert "The house put in 5,000.00" in jackpot("settings", own_id, "seed=25000")
    assert "waits until" in jackpot("settings", own_id, "contribution=10%")
    printed = jackpot("settings", own_id)
    assert tomllib.loads(printed)["contribution"] == "20%" and '# contribution = "10%"' in printed
    assert "no such jackpot" in jackpot("settings", "nobody", status=2)
    [row] = [line for line in jackpot("list").splitlines() if own_id in line]
    assert "25,000.00" in row and "a change waits" in row


async def test_a_progressive_bet_moves_the_meter_and_is_in_the_replay_and_the_report(
    harness, wallet, floor
):
    own_id = await opened(wallet, "game=grand-prix", "stake=1", "contribution=17%")
    table_id = await table_in(harness, own_id, "grand-prix-5")
    tables, sitting, token = await harness.seat_player(table_id)
    player, path = await at_terminal(harness, token), f"/terminal/tables/{table_id}"

    async def turn():
        return next(iter((await tables.get(table_id)).turns), None)

    await eventually(turn)
    assert 'name="progressive_cents" value="100"' in await player.read(path)
    assert "in the long run 71.6%" in await player.read(f"{path}/rules")
    bets = {"kind": "place_bets", "cents": "500", "progressive_cents": "100", "entropy": "07" * 16}
    async with player.watching(f"{path}/live") as drawings:
        await player.submit(path, "act", **bets)
        for bet in (1, 2):
            own = await eventually(turn)
            assert actions.legal(own, ACTION_KIND_WITHDRAW).bet == bet
            await tables.act(table_id, sitting, own.decision, actions.withdraw(bet))
        await harness.wallet.books(catch_up=True)
        meter_cents = (await Jackpots(wallet).get(own_id)).funds.meter_cents
        async for drawing in drawings:
            if f"{meter_cents / 100:,.2f}" in str(drawing):
                break

    await audited(harness)
    replay = await player.read(f"/terminal/hands/{table_id}/1")
    assert "1.00 on the progressive" in replay and '"stake_cents": 100' in replay
    [row] = [
        it
        for it in croupier("report", "jackpots", data=floor.path).stdout.splitlines()
        if own_id in it
    ]
    assert f"{meter_cents / 100:,.2f}" in row


async def test_a_bad_beat_is_announced_decided_and_reconciled(harness, wallet, floor):
    own_id = await opened(wallet, *ANY_BEAT)
    table_id = await table_in(harness, own_id, "holdem-1-2", "between_hands=0")
    other_table = await table_in(harness, own_id, "holdem-1-2")
    players = [await harness.seat_player(table_id) for _ in range(2)]
    onlooker = await at_terminal(harness, players[0][2])

    async with onlooker.watching(f"/terminal/tables/{other_table}/live") as drawings:
        loser, winner = await check_down_until_a_bad_beat(harness, table_id, players)
        async for drawing in drawings:
            if "Jackpot at another table!" in str(drawing):
                break

    pit, approver = await harness.person(ROLE_SUPERVISOR), await harness.staff(ROLE_SUPERVISOR)
    assert f"Jackpot prize · {own_id}" in await pit.read("/floor/approvals")
    paid = croupier("pit", "approve", table_id, loser.hand, loser.sitting, data=floor.path)
    assert f"Paid {loser.amount_cents / 100:.2f}" in paid.stdout
    which = {"table": table_id, "hand": winner.hand, "sitting": winner.sitting, "jackpot": own_id}
    second = {"reason": "A test", "approver": approver, "approver_password": PASSWORD}
    said = await pit.submit("/floor/approvals", "reject", **which, **second)
    assert "gone back to the jackpot" in said
    assert "Jackpot prize" in croupier("cage", "statement", loser.player_id, data=floor.path).stdout
    assert "Jackpot drop" in await pit.read(f"/cage/players/{winner.player_id}")

    await audited(harness)
    replay = await pit.read(f"/audit/hands/{table_id}/{loser.hand}")
    for words in (
        "1.00 jackpot drop",
        "for the beaten hand",
        "was paid",
        "went back to the jackpot",
    ):
        assert words in replay
    assert own_id in await pit.read("/audit/report")
    sheet = (await pit.get("/audit/report/jackpots.csv")).content.decode("utf-8-sig")
    [row] = [row for row in csv.DictReader(io.StringIO(sheet)) if row["jackpot_id"] == own_id]
    funds = (await Jackpots(wallet).get(own_id)).funds
    assert funds.meter_cents >= 1_000_00
    assert (row["meter"], row["difference"]) == (f"{funds.meter_cents / 100:.2f}", "0.00")
