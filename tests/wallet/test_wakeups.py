import asyncio

import nats as nats_client

from croupier_wallet.engine.wakeups import poll_or_listen
from tests.support.waiting import eventually


async def test_nats_wakes_the_command_loop_and_constant_play_switches_to_polling(nats, monkeypatch):
    monkeypatch.setattr("croupier_wallet.engine.wakeups._POLL_S", 3_600)
    monkeypatch.setattr("croupier_wallet.engine.wakeups._GATHER_S", 0.05)
    monkeypatch.setattr("croupier_wallet.engine.wakeups._POLLS_WHEN_BUSY", 10**6)
    wakeups, dealer = [], await nats_client.connect(nats.url("dealer"))
    waking = asyncio.create_task(poll_or_listen(nats.url("wallet"), lambda: wakeups.append(1)))

    async def end_a_hand_and_see(condition):
        await dealer.publish("croupier.table.test.showdown")
        return condition()

    def is_unsubscribed():
        return all(task.get_coro().__name__ != "wake_on" for task in asyncio.all_tasks())

    await eventually(lambda: end_a_hand_and_see(lambda: len(wakeups) >= 3))
    await eventually(lambda: end_a_hand_and_see(is_unsubscribed))
    await dealer.close()
    so_far = len(wakeups)

    assert await eventually(lambda: len(wakeups) > so_far + 3)
    waking.cancel()
