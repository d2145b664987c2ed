"""A floor goes back to the middle of a tournament that has since been won, and paid out in cash.

At another table it goes back to the middle of a deal from a shoe.
"""

import asyncio
import shutil
from types import SimpleNamespace

import pytest

from croupier.client.cage import Cage
from croupier.client.dealers import Dealers
from croupier.client.reopening import Reopening
from croupier.refusals import Refused
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE, DEAL_WAIT_CROUPIER
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK
from croupier.v1.tournament_service_pb2 import TOURNAMENT_STATUS_PAUSED
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import has_lost_mirror
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from tests.dealer.harness import BALANCE, holdem, reason
from tests.dealer.physical import Crew
from tests.dealer.tournament_event import BUY_IN, FEE, Event
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.partial_floors import PLAY, running_only
from tests.support.waiting import eventually

POOL = 4 * BUY_IN
TABLES = ["cup-1_1", "cup-1_2"]
SHOE = "shoe"


def on(floor, entries, work):
    async def run():
        async with (
            harness_on(floor) as harness,
            Dealers(harness.connection.address, harness.supervisor, ca=floor.ca) as dealers,
        ):
            event = Event(harness, dealers)
            event.id = "cup-1"
            event.office = harness.services.connect("wallet", floor.token(ROLE_ADMINISTRATOR))
            for entry, player_id in entries.items():
                token = harness.services.token(ROLE_PLAYER, player_id)
                event.players[entry] = SimpleNamespace(player_id=player_id, token=token)
            return await work(event)

    return asyncio.run(run())


@pytest.fixture(scope="module")
def lost(tmp_path_factory):
    """Only a backup and a mirror are left. The first hands were in play, and had been archived."""
    folder = tmp_path_factory.mktemp("lost")
    floor = DataFolder.create(folder / "floor", demo=True)
    known = SimpleNamespace(folder=folder, key=("--key", folder / "key"))

    async def begin(event):
        settings = holdem(cards=CARD_SOURCE_SHOE, between_hands_ms=0)
        crew = await Crew.at(event.harness, settings, ("x", "y"), SHOE)
        while not event.harness.facts("showdown", SHOE):
            await crew.move(range(52))
        await crew.read("As", "Ks", "Qs")

        await event.create(max_entries=4, seats=2, once=True)
        await event.enter(*"abcd")
        await eventually(lambda: event.harness.facts("cards_dealt", TABLES[-1]))
        known.entries = {entry: each.player_id for entry, each in event.players.items()}
        known.time_left_ms = (await event.view()).time_left_ms

    async def finish(event):
        await eventually(event.shove)
        await event.harness.wallet.books(catch_up=True)
        known.winner = (await event.standings())[0].player_id
        await Cage(event.office).pay_out(known.winner, BALANCE - BUY_IN - FEE + POOL)

    croupier("keys", "backup", "--out", folder / "key", data=floor.path)
    start_mirroring(floor, folder / "mirror")
    with running_only(floor, *PLAY, "auditor"):
        on(floor, {}, begin)
        assert croupier_json("archive", "--keep=0s", data=floor.path)["files"]
        croupier("backup", folder / "backup", data=floor.path)
        known.moment_ms = now_ms()
        on(floor, known.entries, finish)
    shutil.rmtree(floor.path)
    yield known
    shutil.rmtree(folder)


async def check_paused(event, lost):
    view = await event.view()
    assert view.status == TOURNAMENT_STATUS_PAUSED
    # The time between the backup and the restore is given back.
    assert view.time_left_ms >= lost.time_left_ms - 2_000
    assert [each.chips for each in await event.standings()] == [1_000] * 4
    for table_id in TABLES:
        table = (await event.harness.look(table_id=table_id)).view
        assert [each.stack_cents for each in table.sittings] == [1_000_00] * 2
    assert await reason(event.pit.set_paused(event.id, paused=False)) == "FLOOR_SHUT"


async def check_croupier_is_signed_out(crew):
    async def has_no_croupier():
        return (await crew.look()).view.deal.wait == DEAL_WAIT_CROUPIER

    assert [each.cause for each in crew.harness.facts("hand_voided", SHOE)] == [VOID_CAUSE_RESTORE]
    await eventually(has_no_croupier)
    assert await reason(crew.read("Js")) == "NO_CARD_DUE"
    assert await reason(crew.call("TakeTable")) == "FLOOR_SHUT"


def test_from_a_backup_it_comes_back_paused_and_is_played_out_once(lost, tmp_path):
    async def morning(event):
        await check_paused(event, lost)
        await check_croupier_is_signed_out(crew := Crew(event.harness, SHOE))
        await Reopening(event.office).reopen(records_entered=True)
        await crew.call("TakeTable")
        assert (await event.view()).status == TOURNAMENT_STATUS_PAUSED

        async def is_resumed():
            await event.harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN)
            return (await event.view()).status != TOURNAMENT_STATUS_PAUSED

        await eventually(is_resumed)
        await eventually(event.shove)
        assert (await event.harness.wallet.books(catch_up=True)).in_tournaments_cents == 0
        gains = [await event.gain_cents(each) + BUY_IN + FEE for each in event.players.values()]
        assert sorted(gains) == [0, 0, 0, POOL]

    said = croupier_json("restore", lost.folder / "backup", *lost.key, data=tmp_path)
    assert (sorted(said["voided_at"]), said["damaged_tables"]) == ([*TABLES, SHOE], [])
    # A backup too says that its floor had a mirror.
    assert has_lost_mirror(DataFolder(tmp_path))
    stop_mirroring(floor := DataFolder(tmp_path))
    with running_only(floor, *PLAY, "auditor"):
        on(floor, lost.entries, morning)
    for options in (), ("--full",):
        croupier("audit", "verify", *options, data=tmp_path)
    shutil.rmtree(tmp_path)


def test_from_a_mirror_a_prize_that_left_as_cash_cannot_be_played_for_again(lost, tmp_path):
    async def morning(event):
        await check_paused(event, lost)
        await check_croupier_is_signed_out(crew := Crew(event.harness, SHOE))
        reopening = Reopening(event.office)
        [payout] = (await reopening.status()).items
        with pytest.raises(Refused, match="cancel cup-1"):
            await reopening.enter_listed(payout.cash.receipt_number)
        second = event.harness.services.token(ROLE_SUPERVISOR, "staff:two")
        await event.pit.cancel(event.id, CANCEL_MODE_ROLL_BACK, "A restore", second)
        await event.harness.wallet.books(catch_up=True)
        await reopening.enter_listed(payout.cash.receipt_number)
        await reopening.reopen(records_entered=True)
        await crew.call("TakeTable")
        for each in event.players.values():
            assert await event.gain_cents(each) == -BALANCE * (each.player_id == lost.winner)
        books = await event.harness.wallet.books()
        assert books.accounts["house:errors"] == BUY_IN + FEE - POOL

    at = "--at", lost.moment_ms
    said = croupier_json("restore", lost.folder / "mirror", *at, *lost.key, data=tmp_path)
    assert (sorted(said["voided_at"]), said["damaged_tables"]) == ([*TABLES, SHOE], [])
    assert said["carried_over"]["lost_prizes"] == {"cup-1": {lost.winner: POOL}}
    stop_mirroring(floor := DataFolder(tmp_path))
    with running_only(floor, *PLAY, "auditor"):
        on(floor, lost.entries, morning)
    verdict = croupier_json("audit", "verify", "--full", data=tmp_path)
    # One hand was played from the shoe, and one is void at each table.
    assert (verdict["findings"], verdict["hands"]) == ([], 4)
    shutil.rmtree(tmp_path)
