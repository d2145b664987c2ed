"""A request id is good for one command, and only a refusal that involves money is stored."""

from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import ACTION_KIND_FOLD, ACTION_KIND_RAISE, Action
from tests.dealer.harness import BUY_IN, grand_prix, holdem, reason, unchanged

CONFLICT = "REQUEST_CONFLICT"


async def restart(harness):
    await harness.stop("dealer")
    await harness.start("dealer")


async def test_a_fold_under_the_id_of_an_all_in_is_a_conflict(harness):
    await harness.deal(holdem())
    seat, fields = await harness.next_action()
    all_in = fields | {
        "request_id": "1",
        "action": Action(kind=ACTION_KIND_RAISE, amount_cents=BUY_IN),
    }
    first = await harness.call(seat.token, "Act", **all_in)

    async def check():
        with unchanged(harness):
            for other in (
                Action(kind=ACTION_KIND_FOLD),
                Action(kind=ACTION_KIND_RAISE, amount_cents=400),
            ):
                again = all_in | {"action": other}
                assert await reason(harness.call(seat.token, "Act", **again)) == CONFLICT
                answer = await harness.stream(seat.token).ask(act=pb.ActRequest(**again))
                assert answer.refusal.reason == CONFLICT
            assert await harness.call(seat.token, "Act", **all_in) == first

    await check()
    await restart(harness)
    await check()


async def test_every_part_of_a_grand_prix_bet_counts(harness):
    await harness.deal(grand_prix())
    seat, fields = await harness.next_action()
    first = await harness.call(seat.token, "Act", request_id="1", **fields)
    for change in (
        {"bets_cents": [100]},
        {"five_card_bonus_cents": 100},
        {"three_card_bonus_cents": 100},
        {"commitment": b"other"},
        {"entropy": bytes(16)},
    ):
        action = Action()
        action.CopyFrom(fields["action"])
        action.MergeFrom(Action(**change))
        again = harness.call(seat.token, "Act", request_id="1", **fields | {"action": action})
        assert await reason(again) == CONFLICT
    assert await harness.call(seat.token, "Act", request_id="1", **fields) == first


async def test_an_actions_id_need_be_unique_only_within_its_decision(harness):
    await harness.deal(holdem())
    versions = []
    while await harness.has_turn():
        seat, fields = await harness.next_action()
        receipt = (await harness.call(seat.token, "Act", request_id="1", **fields)).receipt
        versions.append(receipt.version)
    assert len(set(versions)) == 8


async def test_polling_a_full_table_stores_nothing_and_is_judged_afresh(harness):
    await harness.pit("OpenTable", settings=holdem(seats=2))
    seats = [await harness.join(key, cents=0) for key in "ab"]
    poller = await harness.player("c")
    for number in range(5):
        assert (
            await reason(harness.call(poller.token, "Sit", request_id=str(number))) == "TABLE_FULL"
        )
    assert harness.rows("refusal") == 0
    await harness.call(seats[0].token, "Leave", sitting=seats[0].sitting)
    assert (await harness.call(poller.token, "Sit", request_id="0")).receipt.sitting


async def test_a_field_that_the_action_does_not_read_counts_too(harness):
    await harness.deal(holdem())
    for first_cents in (0, 5):
        seat, fields = await harness.next_action()
        fields["action"].amount_cents = first_cents
        first = await harness.call(seat.token, "Act", request_id="1", **fields)
        assert await harness.call(seat.token, "Act", request_id="1", **fields) == first
        fields["action"].amount_cents = 5 - first_cents
        assert await reason(harness.call(seat.token, "Act", request_id="1", **fields)) == CONFLICT
