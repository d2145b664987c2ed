"""All that honest staff and failing machines do raises no alarm."""

import asyncio
import os
import signal
from contextlib import suppress

import pytest

from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.pit import Pit
from croupier.client.review import Review
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN
from croupier_cli.connect.dealers import bot_pool_at, dealers_at
from croupier_cli.connect.journal import verify_floor
from croupier_cli.connect.target import Target
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


async def void_a_hand(dealers, table_id, approver):
    with suppress(Refused):
        hand = (await Tables(dealers).get(table_id)).view.hand
        await Pit(dealers).void_hand(table_id, hand, "a misdeal", approver)
        return await Pit(dealers).set_status(table_id, TABLE_STATUS_OPEN)


async def test_staff_acts_and_killed_services_leave_the_audit_clean(new_floor):
    floor = await asyncio.to_thread(new_floor)
    desk, approver = Target(floor.path), floor.issuer.issue("staff:second", ROLE_SUPERVISOR, 10**7)
    async with (
        desk.connect("wallet", ROLE_ADMINISTRATOR) as wallet,
        desk.connect("auditor", ROLE_AUDITOR) as connection,
        dealers_at(desk, ROLE_ADMINISTRATOR) as dealers,
        bot_pool_at(desk, think_s=0.02) as troupe,
    ):
        auditor, review = Auditor(connection), Review(wallet)
        holdem, prix = [
            (await troupe.open_tables(game, 1))[0] for game in (Game.HOLDEM, Game.GRAND_PRIX)
        ]
        troupe.play()

        async def play_on():
            enough = troupe.hands + 4
            await eventually(lambda: troupe.hands >= enough)

        settings = (await Tables(dealers).get(prix)).view.settings
        settings.grand_prix.approval_threshold_cents = settings.chip_cents
        await Pit(dealers).change_settings(prix, settings)
        await review.approve_win((await eventually(review.held_wins))[0])
        await review.reject_win((await eventually(review.held_wins))[0], "marked cards", approver)
        for table_id in (holdem, prix):
            await eventually(lambda table_id=table_id: void_a_hand(dealers, table_id, approver))
            first, second, *_ = (await auditor.past_table(table_id)).player_ids.items()
            await Wallet(wallet).self_exclude(1, first[1])
            await Pit(dealers).remove_player(table_id, second[0], "rudeness")
            await Cage(wallet).adjust(first[1], 500, "goodwill", approver)
            await Cage(wallet).deposit(second[1], 2_000_000)
            await play_on()
        for part in ("dealer", "wallet", "auditor", "postgres"):
            os.kill(floor.pids()[part], signal.SIGKILL)
            await play_on()
            await play_on()
            assert (await asyncio.to_thread(verify_floor, floor)).findings == []
        assert list((await auditor.caught_up()).findings) == []
        report = await auditor.report()
    assert report.days[0].voids == 2
    assert {"win_held", "cash_deposited"} == {each.kind for each in report.large_transactions}
    kinds = {event.kind for event in report.significant_events}
    assert kinds >= {
        "hand_voided",
        "self_excluded",
        "balance_adjusted",
        "win_rejected",
        "leave_requested",
    }
