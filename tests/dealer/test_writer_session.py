from croupier.games.table import play
from tests.dealer.harness import grand_prix
from tests.support.waiting import eventually


async def test_a_round_that_everyone_has_left_is_voided_after_a_restart(harness, monkeypatch):
    (seat,) = await harness.deal(grand_prix(), keys="a")
    with monkeypatch.context() as broken:
        broken.setattr(play, "void_hand", None)
        await harness.call(seat.token, "Leave", sitting=seat.sitting)
    assert harness.facts("player_left") and not harness.facts("hand_voided")
    await harness.stop("dealer")
    await harness.start("dealer")
    await eventually(lambda: harness.facts("hand_voided"))
