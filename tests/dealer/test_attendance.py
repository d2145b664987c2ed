"""Nobody's money stays at a table because no turn came to time them out."""

import pytest

from croupier.v1 import dealer_pb2 as pb
from croupier_dealer.tables import attendance
from tests.dealer.harness import BALANCE, holdem
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr(attendance, "_CHECK_EVERY_S", 0.05)


async def test_both_players_are_cashed_out_when_both_terminals_close_in_a_hand(harness):
    seats = await harness.deal(holdem(action_ms=100, between_hands_ms=0, absence_ms=1_000))
    await eventually(lambda: len(harness.facts("player_left")) == 2)
    balances = [(await harness.wallet.balance(seat.player_id)).available_cents for seat in seats]
    assert sorted(balances) == [BALANCE - 100, BALANCE + 100]
    harness.check_replay()


async def test_a_player_who_waits_alone_at_a_terminal_keeps_the_seat(harness):
    for table_id, absence_ms in (("watched", 2_000), ("polled", 2_000), ("left", 3_000)):
        await harness.pit("OpenTable", table_id=table_id, settings=holdem(absence_ms=absence_ms))
    watching = await harness.join("a", table_id="watched")
    stream = harness.stream(watching.token)
    await stream.ask(watch=pb.WatchRequest(table_id="watched"))
    polling = await harness.join("b", table_id="polled")
    await harness.join("c", table_id="left")

    async def only_the_absent_one_has_left():
        assert (await harness.look(polling.token, "polled")).own
        return harness.facts("player_left", "left")

    await eventually(only_the_absent_one_has_left)
    assert not harness.facts("leave_requested", "watched")
