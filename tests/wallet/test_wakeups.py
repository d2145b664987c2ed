import asyncio

import nats as nats_client

from croupier_wallet.engine.wakeups import prompt
from tests.support.waiting import eventually


async def test_nats_wakes_the_clerk_and_constant_play_keeps_it_reading_unprompted(
    nats, monkeypatch
):
    monkeypatch.setattr("croupier_wallet.engine.wakeups._POLL_S", 3_600)
    monkeypatch.setattr("croupier_wallet.engine.wakeups._GATHER_S", 0.05)
    monkeypatch.setattr("croupier_wallet.engine.wakeups._DEAF_READINGS", 10**6)
    nudges, dealer = [], await nats_client.connect(nats.url("dealer"))
    prompting = asyncio.create_task(prompt(nats.url("wallet"), lambda: nudges.append(1)))

    async def end_a_hand_and_see(condition):
        await dealer.publish("croupier.table.test.showdown")
        return condition()

    def is_deaf():
        return all(task.get_coro().__name__ != "wake_on" for task in asyncio.all_tasks())

    await eventually(lambda: end_a_hand_and_see(lambda: len(nudges) >= 3))
    await eventually(lambda: end_a_hand_and_see(is_deaf))
    await dealer.close()
    so_far = len(nudges)

    assert await eventually(lambda: len(nudges) > so_far + 3)
    prompting.cancel()
