"""A restore takes the pools back to the backup, with what the pit has decided since."""

from croupier.cards.card import parse_cards
from croupier.jackpots.prizes import LOSER, WINNER
from croupier.jackpots.tables import with_jackpot
from croupier.v1 import jackpot_service_pb2 as pb
from croupier.v1.jackpot_pb2 import JackpotTerms
from croupier.v1.jackpot_service_pb2_grpc import JackpotServiceStub
from croupier.v1.review_pb2 import DecideHeldWinRequest
from croupier.v1.review_pb2_grpc import ReviewServiceStub
from croupier_cli.render.restore_report import carried_lines
from tests.jackpots.terms import bad_beat
from tests.wallet.conftest import harness, new_harness  # noqa: F401
from tests.wallet.harness import refused, seeded
from tests.wallet.restores import backup, restore  # noqa: F401

# ruff: noqa: F811

SETTINGS = bad_beat(least_players=2, seed_cents=1_000_00)


async def ask(harness, method, **fields):
    call = getattr(JackpotServiceStub(harness.connection.channel), method)
    return await harness.connection.call(call, getattr(pb, f"{method}Request")(**fields))


async def meters(harness):
    listed = (await ask(harness, "ListJackpots")).jackpots
    return {each.jackpot_id: each.funds.meter_cents for each in listed}


async def table_of_two(harness):
    await ask(harness, "OpenJackpot", request_id="open", jackpot_id="beat", settings=SETTINGS)
    settings = seeded("holdem-1-2")
    settings.jackpot_id = "beat"
    table = harness.table(
        settings=with_jackpot(settings, {"beat": JackpotTerms(settings=SETTINGS)})
    )
    for _ in range(2):
        await table.join(await harness.player(100_00), 100_00)
    return table


def deal_bad_beat(table):
    """It drops 1.00, and pays 35% and 17.5% of the meter."""
    loser, winner = table.players
    hits = [{"sitting": loser, "kind": LOSER}, {"sitting": winner, "kind": WINNER}]
    won = {"sitting": winner, "amount_cents": 19_00}
    parts = [{"sitting": winner, "play": {"drop_cents": 1_00}}]
    table.end_hand(
        {
            "board": parse_cards("8h 8s 9h 9s Kd"),
            "results": [
                {"sitting": loser, "net_cents": -10_00, "cards": parse_cards("8c 8d")},
                {"sitting": winner, "net_cents": 9_00, "cards": parse_cards("9c 9d")},
            ],
            "holdem": {"pots": [{"amount_cents": 20_00, "drop_cents": 1_00, "winners": [won]}]},
            "jackpot": {"jackpot_id": "beat", "drop_cents": 1_00, "hits": hits, "parts": parts},
        }
    )


async def test_orders_and_rejections_are_carried_over_and_lost_prizes_are_named(harness, restore):
    table = await table_of_two(harness)
    deal_bad_beat(table)
    await harness.flush()
    prize, _ = await harness.review.held_wins()
    saved = await backup(harness)

    deal_bad_beat(table)
    await harness.flush()
    rejection = DecideHeldWinRequest(
        request_id="reject",
        table_id=prize.table_id,
        hand=prize.hand,
        sitting=prize.sitting,
        jackpot_id="beat",
        reject={"reason": "Collusion", "approver_token": harness.approver},
    )
    reviews = ReviewServiceStub(harness.connection.channel)
    await harness.connection.call(reviews.DecideHeldWin, rejection)
    await ask(harness, "OpenJackpot", request_id="new", jackpot_id="new", settings=bad_beat())
    retirement = {"jackpot_id": "beat", "successor_id": "new", "reason": "Merged"}
    await ask(
        harness, "RetireJackpot", request_id="r", approver_token=harness.approver, **retirement
    )

    new = await restore(saved, harness)

    assert new.carried.counts == {"decisions on held wins": 1, "orders about jackpots": 2}
    lost = [
        (each.player_id, each.hand, each.amount_cents) for each in new.carried.lost_jackpot_prizes
    ]
    assert lost == list(zip(table.players.values(), (2, 2), (350_35, 175_17), strict=True))
    assert f"350.35 for {prize.player_id}" in " ".join(carried_lines(new.carried))
    for each in new, await restore(saved, new):
        assert len(each.ledger("jackpot_retired")) == 1
    assert await meters(each) == {"new": 1_000_00 + prize.amount_cents}
    assert await each.ledger_findings() == []


async def test_an_approved_prize_is_paid_once_with_the_lost_cash_in_whatever_order(
    harness, restore
):
    table = await table_of_two(harness)
    saved = await backup(harness)
    deal_bad_beat(table)
    await harness.flush()
    prize, _ = await harness.review.held_wins()
    await harness.review.approve_win(prize)
    payout = await harness.cage.pay_out(prize.player_id, 300_00)

    new = await restore(saved, harness)

    lost, waiting = new.carried.lost_jackpot_prizes
    assert (lost.amount_cents, lost.state, waiting.state) == (350_35, "approved", "waiting")
    assert "are paid with the lost cash" in " ".join(carried_lines(new.carried))
    listed, _ = (item.cash for item in (await new.reopening.status()).items)
    assert (listed.amount_cents, listed.player_id) == (350_35, prize.player_id)
    assert listed.reason == f"Prize from the jackpot beat, {prize.table_id} hand 1"
    with refused("LOST_CASH_WAITING"):
        await new.reopening.enter_listed(payout.number)
    with refused("LOST_CASH_WAITING"):
        await new.cage.adjust(lost.player_id, lost.amount_cents, "Lost prize", new.approver)
    await new.reopening.enter_listed(listed.receipt_number)
    with refused("RECEIPT_ON_RECORD"):
        await new.reopening.enter_listed(listed.receipt_number)

    # A second restore loses that entry, and lists the prize once more.
    new = await restore(saved, new)
    numbers = [item.cash.receipt_number for item in (await new.reopening.status()).items]
    assert sorted(numbers) == [listed.receipt_number, payout.number]
    for number in numbers:
        assert (await new.reopening.enter_listed(number)).shortfall_cents == 0
    await new.cage.adjust(waiting.player_id, waiting.amount_cents, "Lost prize", new.approver)
    await new.reopening.reopen()
    books = await new.wallet.books()
    assert (books.accounts["house:adjustments"], books.accounts["house:errors"]) == (-525_52, 0)
    assert await new.money(lost.player_id) == (50_35, 100_00, 0)
    assert await new.money(waiting.player_id) == (175_17, 100_00, 0)
    assert await meters(new) == {"beat": 1_000_00}
    assert await new.ledger_findings() == []


async def test_a_win_that_the_backups_wallet_had_yet_to_read_is_paid_once(harness, restore):
    table = await table_of_two(harness)
    await harness.stop()
    deal_bad_beat(table)
    saved = await backup(harness)
    await harness.start(demo=False)
    prizes = await harness.review.held_wins()

    new = await restore(saved, harness)

    assert new.carried.lost_jackpot_prizes == []
    assert [each.amount_cents for each in prizes] == [350_35, 175_17]
    assert await new.review.held_wins() == prizes
