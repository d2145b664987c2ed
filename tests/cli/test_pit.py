import asyncio
import re
import tomllib

import pytest

from croupier.client.identity import Identity
from croupier.client.players import Players
from croupier.client.waiting_lists import WaitingLists
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR
from tests.client.harness import BUY_IN, harness_on, play_hand
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import PLAY, floor_with
from tests.support.waiting import eventually

floor = floor_with(*PLAY)


@pytest.fixture
async def harness(floor):
    async with harness_on(floor) as harness:
        yield harness


@pytest.fixture
def pit(floor):
    def pit(*arguments, **options):
        done = croupier("pit", *arguments, data=floor.path, **options)
        return done.stdout + done.stderr

    return pit


def test_a_table_is_opened_changed_and_closed(floor, pit):
    file = floor.seeds / "tables" / "holdem-1-2.toml"
    pit("open", "corner", "--file", file, "name=[red]Corner[/red]", "seats=4")
    assert "[red]Corner[/red]" in pit("show", "corner")
    pit("settings", "corner", "big_blind=4")
    assert tomllib.loads(pit("settings", "corner"))["big_blind"] == "4.00"
    assert "4.00" in pit("rules", "corner")
    pit("close", "corner", "--reason", "Closing time")
    assert "corner" not in pit("tables")
    listed = {t["table_id"]: t for t in croupier_json("pit", "tables", "--all", data=floor.path)}
    assert listed["corner"]["view"]["settings"]["holdem"]["big_blind_cents"] == 4_00


async def test_a_void_needs_a_second_person_and_returns_every_stake(harness, floor, pit):
    async with floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as wallet:
        await Identity(wallet).add_staff("voider", "Voider", ROLE_SUPERVISOR, "a long password 7")
    seats = await harness.deal(await harness.terminal(), await harness.open_table())
    table, void = seats[0].table, ("void", seats[0].table.id, 1, "--reason", "A misdeal")
    assert "must approve" in await asyncio.to_thread(pit, *void, status=2)
    await asyncio.to_thread(pit, *void, "--approver", "voider", input="a long password 7\n")
    await table.until(lambda: not table.commitment)
    assert [sitting.stack_cents for sitting in table.view.sittings] == [BUY_IN, BUY_IN]
    await asyncio.to_thread(pit, "resume", table.id)
    await play_hand(seats)
    assert table.hand > 1


async def test_a_removed_player_is_cashed_out(harness, pit):
    seat = await (await harness.terminal()).sit(
        await harness.open_table(), await harness.player(), buy_in_cents=BUY_IN
    )
    remove = ("remove", seat.table.id, "--reason", "Asked to", "--seat")
    assert "Nobody" in await asyncio.to_thread(pit, *remove, 2, status=2)
    await asyncio.to_thread(pit, *remove, 1)
    await seat.until(lambda: seat.has_left)
    assert seat.cash_out_cents == BUY_IN


async def test_the_pit_sees_who_sits_and_waits_and_moves_a_player(harness, floor, pit):
    here, there, player = (
        await harness.open_table(),
        await harness.open_table(),
        await harness.player(),
    )
    seat = await (await harness.terminal()).sit(here, player, buy_in_cents=BUY_IN)
    async with floor.connect("wallet", player.token) as wallet:
        await Players(wallet).set_nickname("Lucky")
    shown = await asyncio.to_thread(pit, "show", here)
    assert "Seat 1 Lucky" in shown and "demo-" in shown

    await asyncio.to_thread(pit, "move", here, there, "--seat", 1)
    await seat.until(lambda: seat.has_left)

    async def has_arrived():
        return "Seat 1 Lucky" in await asyncio.to_thread(pit, "show", there)

    await eventually(has_arrived)
    async with floor.connect("wallet", (await harness.player()).token) as wallet:
        ticket = (await WaitingLists(wallet).join(here)).ticket
    assert "1 waiting" in await asyncio.to_thread(pit, "lists")
    assert "Nobody is waiting" in await asyncio.to_thread(pit, "lists", "--remove", ticket)


def test_the_whole_floor_is_paused_only_when_asked_for(pit):
    assert "--floor" in pit("pause", status=2)
    assert re.search(r"Tournament sit-and-go-\d+ is paused", pit("pause", "--floor"))
    paused = pit("tables")
    assert re.search(r"Tournament sit-and-go-\d+ is resumed", pit("resume", "--floor"))
    assert "paused" in paused and "open" not in paused
    assert "paused" not in pit("tables")


async def test_a_resume_says_which_order_still_stands(harness, pit):
    seat = await (await harness.terminal()).sit(
        await harness.open_table(), await harness.player(), buy_in_cents=BUY_IN
    )
    table_id = seat.table.id
    for order in (("drain", table_id), ("pause", table_id)):
        await asyncio.to_thread(pit, *order)
    assert f"{table_id} is still paused" in await asyncio.to_thread(pit, "resume", "--floor")
    assert f"{table_id} is draining" in await asyncio.to_thread(pit, "resume", table_id)
    assert f"{table_id} is open" in await asyncio.to_thread(pit, "resume", table_id)
