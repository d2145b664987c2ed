"""A floor goes back to the middle of a deal from a shoe, whose first cards had been archived."""

import asyncio
import shutil

import pytest

from croupier.client.reopening import Reopening
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE, DEAL_WAIT_CROUPIER
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from croupier_ops.mirror.choosing import start_mirroring
from tests.dealer.harness import holdem, reason
from tests.dealer.physical import Crew
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually


def on(floor, work):
    async def run():
        async with harness_on(floor) as harness:
            await work(harness)

    asyncio.run(run())


@pytest.mark.timeout(600)
@pytest.mark.parametrize("copy", ["backup", pytest.param("mirror", marks=pytest.mark.long)])
def test_the_hand_is_void_the_croupier_is_signed_out_and_the_audit_is_clean(tmp_path, copy):
    floor, key = DataFolder.create(tmp_path / "floor", demo=True), tmp_path / "key"

    async def begin(harness):
        crew = await Crew.at(harness, holdem(cards=CARD_SOURCE_SHOE, between_hands_ms=0))
        while not harness.facts("showdown"):
            await crew.move(range(52))
        await crew.read("As", "Ks", "Qs")

    async def morning(harness):
        crew = Crew(harness)
        assert [each.cause for each in harness.facts("hand_voided")] == [VOID_CAUSE_RESTORE]

        async def has_no_croupier():
            return (await crew.look()).view.deal.wait == DEAL_WAIT_CROUPIER

        await eventually(has_no_croupier)
        assert await reason(crew.read("Js")) == "NO_CARD_DUE"
        assert await reason(crew.call("TakeTable")) == "FLOOR_SHUT"
        office = harness.services.connect("wallet", restored.token(ROLE_ADMINISTRATOR))
        await Reopening(office).reopen()
        await crew.call("TakeTable")

    croupier("keys", "backup", "--out", key, data=floor.path)
    if copy == "mirror":
        start_mirroring(floor, tmp_path / copy)
    with running(floor):
        on(floor, begin)
        assert croupier_json("archive", "--keep=0s", data=floor.path)["files"]
        if copy == "backup":
            croupier("backup", tmp_path / copy, data=floor.path)
    shutil.rmtree(floor.path)

    said = croupier_json("restore", tmp_path / copy, "--key", key, data=tmp_path / "new")
    assert (said["voided_at"], said["damaged_tables"]) == (["t"], [])
    restored = DataFolder(tmp_path / "new")
    with running(restored):
        on(restored, morning)
    verdict = croupier_json("audit", "verify", "--full", data=restored.path)
    assert (verdict["findings"], verdict["hands"]) == ([], 2)
    shutil.rmtree(restored.path)
