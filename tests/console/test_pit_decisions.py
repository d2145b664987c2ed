"""A supervisor decides a held win, and the replay then tells of it."""

import pytest
from playwright.async_api import expect

from croupier.client import actions
from croupier.v1.action_pb2 import ACTION_KIND_LET_IT_RIDE
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.pit_browser import Regular, audited
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def play_until_a_win_is_held(harness, table_id, player):
    async def turn():
        update = await harness.tables.get(table_id)
        return update.turns and update

    while True:
        update = await eventually(turn)
        [own] = update.turns
        if ride := actions.legal(own, ACTION_KIND_LET_IT_RIDE):
            action = actions.let_it_ride(ride.bet)
        elif (await harness.wallet.balance(player.id)).held_cents:
            return
        else:
            action = actions.place_bets(5_00, update.view.commitment)
        await player.tables.act(table_id, own.sitting, own.decision, action)


async def test_a_held_win_says_when_and_for_whom_and_its_replay_what_became_of_it(page, harness):
    table_id = await harness.table("grand-prix-5", "between_hands=0", "approval_threshold=1")
    player = await (await Regular.called(harness, "Žofia")).sit(table_id, 5_000_00)
    await play_until_a_win_is_held(harness, table_id, player)
    await audited(harness)
    await page.goto("/floor/approvals")
    case = page.locator(".case", has=page.get_by_role("link", name=player.name)).first
    await expect(case.locator("time")).to_be_visible()
    replay = await case.get_by_role("link", name=table_id).get_attribute("href")

    await button(case, "Approve").click()
    await expect(case.get_by_role("status")).to_be_visible()
    await audited(harness)

    await page.goto(replay)
    await expect(page.locator(".held-win")).to_contain_text("was paid")
    await expect(page.locator(".held-win time")).to_be_visible()
