"""The evaluator's answer, whenever it comes and whatever it is."""

import asyncio
import time

from croupier_dealer import service
from croupier_dealer.dependencies import Dependencies
from tests.dealer.harness import holdem, reason
from tests.support.waiting import eventually


async def start_with_evaluator(harness, monkeypatch, between):
    """`between` stands between the dealer and the real evaluator."""

    def deps(rank_packed, **rest):
        return Dependencies(rank_packed=lambda *asked: between(rank_packed, *asked), **rest)

    monkeypatch.setattr(service, "Dependencies", deps)
    await harness.stop("dealer")
    await harness.start("dealer")


async def test_ranks_that_come_between_a_deadline_and_its_timer_wait_for_it(harness, monkeypatch):
    asked, seated = asyncio.Event(), asyncio.Event()

    async def late(rank_packed, *cards):
        ranks = await rank_packed(*cards)
        asked.set()
        await seated.wait()
        # Holds the event loop until the absence is over, so that its timer cannot ring.
        time.sleep(1.05)
        return ranks

    await start_with_evaluator(harness, monkeypatch, late)
    await harness.deal(holdem(absence_ms=1_000))
    await harness.play_to_showdown()
    await asked.wait()
    await harness.call((await harness.player("c")).token, "Sit")
    seated.set()
    await eventually(lambda: harness.facts("showdown"))
    names = [event.WhichOneof("fact") for event in harness.events()]
    assert names.index("player_left") < names.index("showdown")
    harness.check_replay()


async def test_a_hand_that_the_evaluator_refuses_holds_up_only_its_own_table(harness, monkeypatch):
    all_waiting, bad_boards = asyncio.Event(), []

    async def corrupting(rank_packed, cards, size):
        await all_waiting.wait()
        return await rank_packed(cards.replace(bad_boards[0], bytes(5)), size)

    await start_with_evaluator(harness, monkeypatch, corrupting)
    for table_id, keys in (("first", "ab"), ("t", "cd"), ("last", "ef")):
        await harness.deal(holdem(), keys, table_id)
        await harness.play_to_showdown(table_id)
    bad_boards.append((await harness.look()).view.board)
    all_waiting.set()
    await eventually(
        lambda: harness.facts("showdown", "first") and harness.facts("showdown", "last")
    )
    assert await reason(harness.look()) == "TABLE_QUARANTINED"
