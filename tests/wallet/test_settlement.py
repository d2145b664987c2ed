import pytest

from croupier.cards.card import parse_cards
from croupier.journal import JournalError, table_log
from croupier.runtime.errors import first_error
from croupier.v1.action_pb2 import ACTION_KIND_PLACE_BETS
from croupier.v1.events_pb2 import TableEvent
from tests.games.driver import TableDriver
from tests.support.waiting import eventually
from tests.wallet.harness import refused, seeded

TWO_PAIR = parse_cards("Ah Ad Kc Ks 2d")


async def test_chips_follow_the_hands_and_come_back_at_the_cash_out(harness):
    winner, loser = await harness.player(200_00), await harness.player(200_00)
    table = harness.table()
    won, lost = await table.join(winner, 100_00), await table.join(loser, 100_00)

    table.holdem({won: 38_00, lost: -40_00}, rake=2_00)
    assert await harness.money(winner) == (100_00, 138_00, 0)
    table.leave(lost, 60_00)
    table.leave(table.sit(loser), 0)

    assert await harness.money(loser) == (160_00, 0, 0)
    books = await harness.wallet.books()
    assert (books.accounts["house:rake"], books.hands_settled, books.lag_entries) == (2_00, 1, 0)
    lines = [(line.kind, line.table_id) async for line in harness.wallet.statement(loser)]
    assert lines == [("cashed_out", "test"), ("buy_in_granted", "test"), ("cash_deposited", "")]


async def test_two_pair_is_paid_once_after_the_wallet_died_before_paying(shared):
    player = await shared.player(100_00)
    table = shared.table(settings=seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    await shared.stop()
    table.grand_prix(sitting, TWO_PAIR, bet=10_00, net=60_00)
    await shared.flush()

    for _ in range(2):
        await shared.start()
        assert (await shared.wallet.balance(player)).total_cents == 160_00
        await shared.stop()
    await shared.start()


async def test_of_two_buy_ins_at_once_that_the_balance_covers_once_exactly_one_succeeds(shared):
    player = await shared.player(100_00)
    tables = [shared.table("left"), shared.table("right")]
    requests = [table.ask(table.sit(player), 80_00) for table in tables]

    answers = await shared.answers(*requests)

    assert sorted(answer.refusal.reason for answer in answers) == ["", "INSUFFICIENT_FUNDS"]
    assert await shared.answers(*requests) == answers
    assert await shared.money(player) == (20_00, 80_00, 0)


async def test_a_refused_buy_in_is_still_refused_after_a_deposit(shared):
    player, table = await shared.player(), shared.table()
    request = table.ask(table.sit(player), 80_00)
    [first] = await shared.answers(request)

    await shared.cage.deposit(player, 100_00)

    assert first.refusal.reason == "INSUFFICIENT_FUNDS"
    assert await shared.answers(request) == [first]
    assert await shared.money(player) == (100_00, 0, 0)


async def test_only_a_journalled_request_for_a_real_player_and_amount_gets_chips(shared):
    player, table = await shared.player(100_00), shared.table()
    sitting = table.sit(player)
    assert await table.buy(sitting, -5) == await table.buy(sitting, 2**62) == "BAD_AMOUNT"
    assert await table.buy(table.sit("nobody"), 5) == "NO_SUCH_PLAYER"
    assert await table.buy(table.sit("no\0body"), 5) == "NO_SUCH_PLAYER"
    request = table.ask(sitting, 5)
    request.hash = bytes(32)
    with refused("NO_SUCH_BUY_IN"):
        await shared.answers(request)
    request.position += 100
    with refused("NO_SUCH_BUY_IN"):
        await shared.answers(request)


@pytest.mark.parametrize("step", [1, -1], ids=["to a later log", "to an earlier log"])
@pytest.mark.parametrize("backlog", [0, 40])
async def test_a_cash_out_in_another_log_funds_the_buy_in_that_follows_it(
    shared, monkeypatch, step, backlog
):
    monkeypatch.setattr("croupier_wallet.engine.store._SPAN", 10)
    in_logs = {table_log(name := f"move-{backlog + step + 1}-{n}"): name for n in range(9)}
    old, new = (shared.table(in_logs[log]) for log in (min(in_logs), max(in_logs))[::step])
    assert table_log(old.id) != table_log(new.id)
    player = await shared.player(100_00)
    sitting = await old.join(player, 100_00)
    for _ in range(backlog):
        old.holdem({sitting: 0})
    old.leave(sitting, 100_00)

    assert await new.buy(new.sit(player), 100_00) == ""


async def test_a_payout_counts_a_cash_out_that_the_wallet_has_not_heard_of(shared):
    player, table = await shared.player(100_00), shared.table()
    table.leave(await table.join(player, 100_00), 100_00)
    await shared.flush()

    assert (await shared.cage.pay_out(player, 100_00)).after_cents == 0


async def test_hands_are_settled_unasked_while_nats_is_down(shared, request):
    player, table = await shared.player(100_00), shared.table()
    sitting = await table.join(player, 100_00)
    shared.services.nats.kill()
    request.addfinalizer(shared.services.nats.start)

    table.holdem({sitting: -1_00}, rake=1_00)
    await shared.flush()

    assert await eventually(lambda: shared.ledger("hand_settled"))


@pytest.mark.parametrize("table_id", ["grand-prix-5", "holdem-1-2"])
async def test_the_wallet_agrees_with_the_rules_over_many_hands(harness, table_id):
    driver = TableDriver(seeded(table_id, "between_hands=1 s"), seed=7)
    players = [await harness.player(200_00) for _ in range(3)]
    for player in players:
        driver.join(player, 200_00)
    while len(driver.facts("showdown")) < 12 and (driver.wait(1_000) or driver.table.hand):
        while hand := driver.table.hand:
            _act_at_random(driver, hand)
    for fact, _ in driver.history:
        harness.write(*fact)

    stacks = {each.player_id: each.stack_cents for each in driver.table.sittings.values()}
    assert {player: sum(await harness.money(player)) for player in stacks} == stacks
    assert (await harness.wallet.books()).hands_settled == len(driver.facts("showdown")) > 5


def _act_at_random(driver, hand):
    sitting = next(iter(hand.waiting_for))
    legal = driver.random.choice(hand.options(sitting))
    if legal.kind == ACTION_KIND_PLACE_BETS:
        commitment = driver.facts("hand_started")[-1].commitment
        bets = {"bets_cents": [legal.min_cents] * 3, "commitment": commitment, "entropy": bytes(16)}
        driver.act(sitting, legal.kind, **bets)
    else:
        driver.act(sitting, legal.kind, amount_cents=legal.min_cents, bet=legal.bet)


async def test_an_event_of_an_unknown_type_halts_the_wallet_and_is_named(new_harness):
    await new_harness.start()
    new_harness.write(TableEvent(table_id="test", version=1))
    await new_harness.flush()
    await eventually(lambda: new_harness.services.has_ended(new_harness.host))

    with pytest.raises(Exception) as caught:
        await new_harness.stop()

    error = first_error(caught.value)
    assert isinstance(error, JournalError)
    assert "unknown type at version 1" in str(error)
    assert "'novelty'" in str(error)
