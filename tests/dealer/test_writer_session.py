from croupier.games.table import play
from tests.dealer.harness import grand_prix
from tests.support.waiting import eventually


async def test_a_round_that_everyone_has_left_is_voided_after_a_restart(room, monkeypatch):
    (seat,) = await room.deal(grand_prix(), keys="a")
    with monkeypatch.context() as broken:
        broken.setattr(play, "void_hand", None)
        await room.call(seat.token, "Leave", sitting=seat.sitting)
    assert room.facts("player_left") and not room.facts("hand_voided")
    await room.stop("dealer")
    await room.start("dealer")
    await eventually(lambda: room.facts("hand_voided"))
