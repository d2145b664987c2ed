"""A player may show a finished hand by choice, and nobody else's."""

from croupier.v1.action_pb2 import ACTION_KIND_FOLD, Action
from tests.dealer.harness import holdem, reason, unchanged
from tests.support.waiting import eventually


async def fold(harness):
    seat, fields = await harness.next_action()
    await harness.call(seat.token, "Act", **fields | {"action": Action(kind=ACTION_KIND_FOLD)})
    await eventually(lambda: harness.facts("showdown"))


async def cards_of(harness, seat):
    return (await harness.look(seat.token)).own[0].cards


async def show(harness, seat, hand=1, **fields):
    return await harness.call(seat.token, "ShowHand", sitting=seat.sitting, hand=hand, **fields)


async def test_the_winner_and_the_folder_may_each_show_once(shared):
    seats = await shared.deal(holdem())
    held = [await cards_of(shared, seat) for seat in seats]
    assert await reason(show(shared, seats[0])) == "NOTHING_TO_SHOW"
    await fold(shared)
    assert [each.may_show_hand for each in (await shared.look()).view.sittings] == [1, 1]

    first = await show(shared, seats[0], request_id="once")
    assert await show(shared, seats[0], request_id="once") == first
    assert [each.may_show_hand for each in (await shared.look()).view.sittings] == [0, 1]
    assert await reason(show(shared, seats[0])) == "NOTHING_TO_SHOW"
    await show(shared, seats[1])
    assert [shown.cards for shown in shared.facts("hand_shown")] == held
    shared.check_replay()


async def test_nobody_shows_the_cards_of_another(shared):
    one, other = await shared.deal(holdem())
    await fold(shared)
    with unchanged(shared):
        asked = shared.call(one.token, "ShowHand", sitting=other.sitting, hand=1)
        assert await reason(asked) == "NOT_YOUR_SITTING"


async def test_a_late_request_never_shows_the_hand_in_play(shared):
    seat, _ = await shared.deal(holdem(between_hands_ms=0))
    held = await cards_of(shared, seat)
    await fold(shared)
    await eventually(lambda: len(shared.facts("hand_started")) == 2)
    assert await reason(show(shared, seat, hand=2)) == "NOTHING_TO_SHOW"
    await show(shared, seat)
    assert [(shown.hand, shown.cards) for shown in shared.facts("hand_shown")] == [(1, held)]
    await shared.play_to_showdown()
    shared.check_replay()


async def test_a_hand_can_be_shown_after_the_dealer_restarts(shared):
    seat, _ = await shared.deal(holdem())
    held = await cards_of(shared, seat)
    await fold(shared)
    await shared.stop("dealer")
    await shared.start("dealer")
    await show(shared, seat)
    assert shared.facts("hand_shown")[0].cards == held
