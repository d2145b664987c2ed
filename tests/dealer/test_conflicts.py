"""A request id is good for one command, and only a refusal that involves money is stored."""

from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import ACTION_KIND_FOLD, ACTION_KIND_RAISE, Action
from tests.dealer.harness import BUY_IN, grand_prix, holdem, reason, unchanged

CONFLICT = "REQUEST_CONFLICT"


async def restart(harness):
    await harness.stop("dealer")
    await harness.start("dealer")


async def test_a_fold_under_the_id_of_an_all_in_is_a_conflict(shared):
    await shared.deal(holdem())
    seat, fields = await shared.next_action()
    all_in = fields | {
        "request_id": "1",
        "action": Action(kind=ACTION_KIND_RAISE, amount_cents=BUY_IN),
    }
    first = await shared.call(seat.token, "Act", **all_in)

    async def check():
        with unchanged(shared):
            for other in (
                Action(kind=ACTION_KIND_FOLD),
                Action(kind=ACTION_KIND_RAISE, amount_cents=400),
            ):
                again = all_in | {"action": other}
                assert await reason(shared.call(seat.token, "Act", **again)) == CONFLICT
                answer = await shared.stream(seat.token).ask(act=pb.ActRequest(**again))
                assert answer.refusal.reason == CONFLICT
            assert await shared.call(seat.token, "Act", **all_in) == first

    await check()
    await restart(shared)
    await check()


async def test_every_part_of_a_grand_prix_bet_counts(shared):
    await shared.deal(grand_prix())
    seat, fields = await shared.next_action()
    first = await shared.call(seat.token, "Act", request_id="1", **fields)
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
        again = shared.call(seat.token, "Act", request_id="1", **fields | {"action": action})
        assert await reason(again) == CONFLICT
    assert await shared.call(seat.token, "Act", request_id="1", **fields) == first


async def test_an_actions_id_need_be_unique_only_within_its_decision(shared):
    await shared.deal(holdem())
    versions = []
    while await shared.has_turn():
        seat, fields = await shared.next_action()
        receipt = (await shared.call(seat.token, "Act", request_id="1", **fields)).receipt
        versions.append(receipt.version)
    assert len(set(versions)) == 8


async def test_polling_a_full_table_stores_nothing_and_is_judged_afresh(shared):
    await shared.pit("OpenTable", settings=holdem(seats=2))
    seats = [await shared.join(key, cents=0) for key in "ab"]
    poller = await shared.player("c")
    stored = shared.rows("refusal")
    for number in range(5):
        assert (
            await reason(shared.call(poller.token, "Sit", request_id=str(number))) == "TABLE_FULL"
        )
    assert shared.rows("refusal") == stored
    await shared.call(seats[0].token, "Leave", sitting=seats[0].sitting)
    assert (await shared.call(poller.token, "Sit", request_id="0")).receipt.sitting


async def test_a_field_that_the_action_does_not_read_counts_too(shared):
    await shared.deal(holdem())
    for first_cents in (0, 5):
        seat, fields = await shared.next_action()
        fields["action"].amount_cents = first_cents
        first = await shared.call(seat.token, "Act", request_id="1", **fields)
        assert await shared.call(seat.token, "Act", request_id="1", **fields) == first
        fields["action"].amount_cents = 5 - first_cents
        assert await reason(shared.call(seat.token, "Act", request_id="1", **fields)) == CONFLICT
