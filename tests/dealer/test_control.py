"""A table obeys the control log, whatever the dealer's clock says."""

import time

from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.dealer.harness import HOUR_MS, holdem, reason
from tests.support.control import write_control
from tests.support.waiting import eventually


async def without_wallet(harness, *facts):
    """Adds to the control log in the wallet's place, and waits until the dealer has read it."""
    await harness.stop("wallet")
    await write_control(harness.services.database, *facts)
    await harness.hosts["dealer"].control.catch_up()


async def test_a_bar_holds_at_a_dealer_whose_clock_is_past_its_end(dealer_clock, harness):
    dealer_clock.error_ms = 2 * HOUR_MS
    barred, *_ = await harness.deal(holdem(between_hands_ms=0), keys="abc")
    until_ms = int(time.time() * 1000) + HOUR_MS
    await without_wallet(
        harness, {"player_barred": {"player_id": barred.player_id, "until_ms": until_ms}}
    )
    while not harness.facts("showdown"):
        if await harness.has_turn():
            await harness.act()
    await eventually(lambda: len(harness.facts("hand_started")) == 2)
    assert barred.sitting not in [
        p.sitting for p in harness.facts("hand_started")[1].holdem.players
    ]
    assert await reason(harness.call(barred.token, "Sit")) == "PLAYER_BARRED"


async def test_a_bar_is_checked_at_the_start_of_every_hand(harness, monkeypatch):
    await harness.pit("OpenTable", settings=holdem())
    barred = await harness.join("a")
    # As if the table had missed the news of the bar.
    monkeypatch.setattr(harness.hosts["dealer"].control, "is_barred", barred.player_id.__eq__)
    await harness.join("b")
    assert (len(harness.facts("player_left")), harness.facts("hand_started")) == (1, [])


async def test_a_player_who_signs_out_leaves_the_waiting_list(harness):
    await harness.pit("OpenTable", settings=holdem(seats=2))
    seated = [await harness.join(key, cents=0) for key in "ab"]
    gone, patient = [await harness.player(key) for key in "cd"]
    queued = [
        (await harness.call(p.token, "Sit", wait=True)).receipt.sitting for p in (gone, patient)
    ]
    await without_wallet(harness, {"session_ended": {"session": "s", "player_id": gone.player_id}})
    await harness.call(seated[0].token, "Leave", sitting=seated[0].sitting)
    sittings = (await harness.look()).view.sittings
    assert [(s.sitting, s.seat) for s in sittings] == [(queued[1], 1), (seated[1].sitting, 2)]
    harness.check_replay()


async def test_a_shut_floor_cashes_everyone_out_and_seats_nobody_until_it_is_reopened(harness):
    await harness.pit("OpenTable", settings=holdem())
    seat = await harness.join("a")
    await without_wallet(harness, {"floor_shut": {}})
    assert not (await harness.look()).view.sittings
    token = harness.services.token(ROLE_PLAYER, seat.player_id)
    assert await reason(harness.call(token, "Sit")) == "FLOOR_SHUT"
    await write_control(harness.services.database, {"floor_reopened": {}})
    assert (await harness.call(token, "Sit")).receipt.sitting
