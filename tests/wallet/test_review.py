import pytest
import pytest_asyncio
from prometheus_client import REGISTRY

from croupier.cards.card import parse_cards
from croupier.v1.ledger_pb2 import HeldWin
from tests.support.waiting import eventually
from tests.wallet.harness import refused, seeded

TWO_PAIR, ROYAL = parse_cards("Ah Ad Kc Ks 2d"), parse_cards("As Ks Qs Js Ts")


def _repeat_a_hand(table, one, two):
    table.holdem({one: 0, two: 0})
    table.hand -= 1
    table.holdem({one: 5, two: -5})


def _results(table, *results):
    results = [dict(zip(("sitting", "net_cents", "held_cents"), r, strict=True)) for r in results]
    table.end_hand({"results": results, "holdem": {}})


DISHONEST = {
    "out of balance by 0.01": lambda table, one, two: table.holdem({one: 6, two: -5}),
    "lost 100.01, and had 100.00": lambda t, one, two: t.holdem({one: 100_01, two: -100_01}),
    "and had 100.00": lambda t, one, two: t.holdem({one: 2**63 - 1, two: 1 - 2**63}),
    "rake is below zero": lambda table, one, two: table.holdem({one: 5}, rake=-5),
    "had bought no chips": lambda table, one, two: table.holdem({one: 5, 999: -5}),
    "two results": lambda t, a, b: _results(t, (a, 120_00, 0), (b, -60_00, 0), (b, -60_00, 0)),
    "never held": lambda table, one, two: _results(table, (one, 0, 5), (two, -5, 0)),
    "ended after hand": _repeat_a_hand,
    "not of the table's game": lambda t, one, two: t.grand_prix(one, TWO_PAIR, 10_00, 60_00),
    "left with 100.01": lambda table, one, two: table.leave(one, 100_01),
    "did not buy its chips": lambda t, one, two: t.emit(
        t.players[two], sitting=one, player_left={"cash_out_cents": 100_00}
    ),
    "left with 0.05": lambda table, one, two: table.leave(table.sit(table.players[one]), 5),
}


async def as_frozen(table):
    [shown] = [it for it in await table.harness.review.frozen_tables() if it.table_id == table.id]
    return shown


async def test_each_dishonest_event_freezes_its_own_table_and_moves_no_money(harness):
    players = [await harness.player(5_000_00) for _ in range(2)]

    async def seated(table_id):
        table = harness.table(table_id)
        return table, *[await table.join(player, 100_00) for player in players]

    for number, cheat in enumerate(DISHONEST.values()):
        cheat(*await seated(f"dishonest-{number}"))
    honest, one, two = await seated("honest")
    honest.holdem({one: 7, two: -7})

    bought = 100_00 * (len(DISHONEST) + 1)
    assert await harness.money(players[0]) == (5_000_00 - bought, bought + 7, 0)
    faults = {table.table_id: table.fault for table in await harness.review.frozen_tables()}
    assert faults.keys() == harness.host.control.frozen.keys()
    for number, words in enumerate(DISHONEST):
        assert words in faults.pop(f"dishonest-{number}")
    assert not faults
    await eventually(lambda: REGISTRY.get_sample_value("croupier_frozen_tables") == len(DISHONEST))
    assert REGISTRY.get_sample_value("croupier_frozen_cents") == 200_00 * len(DISHONEST)


async def test_settings_with_no_chip_freeze_their_table_and_do_not_halt_the_wallet(shared):
    player, settings = await shared.player(100_00), seeded("grand-prix-5")
    settings.chip_cents = 0
    table = shared.table(settings=settings)
    table.grand_prix(await table.join(player, 100_00), TWO_PAIR, bet=10_00, net=60_00)

    assert await shared.money(player) == (0, 100_00, 0)
    assert "no chip" in (await as_frozen(table)).fault


@pytest.mark.parametrize("is_frozen_already", [False, True])
async def test_a_showdown_of_no_known_game_is_set_aside_and_never_becomes_rake(
    shared, is_frozen_already
):
    player = await shared.player(200_00)
    table = shared.table()
    honest = shared.table(f"{table.id}-honest")
    sitting, elsewhere = await table.join(player, 100_00), await honest.join(player, 100_00)
    if is_frozen_already:
        _repeat_a_hand(table, sitting, sitting + 1)
    table.end_hand({"results": [{"sitting": sitting, "net_cents": -3_00}], "house_cents": 3_00})
    honest.holdem({elsewhere: -1_00}, rake=1_00)

    assert await shared.money(player) == (0, 199_00, 0)
    frozen = await as_frozen(table)
    assert honest.id not in shared.host.control.frozen
    assert ("ended after" if is_frozen_already else "not of the table's game") in frozen.fault
    assert not shared.ledger("event_set_aside")[-1].event_set_aside.HasField("house")

    await shared.review.release_table(table.id, "unknown game", shared.approver)

    house = await shared.house()
    errors_cents = 3_00 - 5 * is_frozen_already
    assert (house["house:rake"], house["house:errors"]) == (1_00, errors_cents)


async def test_grand_prix_is_checked_against_the_latest_journalled_pay_table(shared):
    player = await shared.player(100_00)
    table = shared.table(settings=seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    table.grand_prix(sitting, TWO_PAIR, bet=10_00, net=60_00)
    meaner = seeded("grand-prix-5")
    meaner.grand_prix.pays[7] = 1
    table.emit(settings_changed={"settings": meaner})
    table.grand_prix(sitting, TWO_PAIR, bet=10_00, net=60_00)

    assert await shared.money(player) == (0, 160_00, 0)
    frozen = await as_frozen(table)
    assert (frozen.hand, frozen.fault) == (2, f"Sitting {sitting} is due 30.00, not 60.00")


@pytest_asyncio.fixture(loop_scope="module")
async def frozen(shared):
    """A table that paid 10.00 too much and played on for a hand, and whose winner has left."""
    winner, loser = await shared.player(100_00), await shared.player(150_00)
    table = shared.table()
    won, lost = await table.join(winner, 100_00), await table.join(loser, 100_00)
    table.holdem({won: 30_00, lost: -20_00})
    table.holdem({won: -5_00, lost: 4_00}, rake=1_00)
    table.leave(won, 125_00)
    await shared.flush()
    return table, won, lost


async def test_nothing_enters_or_leaves_a_frozen_table(shared, frozen):
    table, won, lost = frozen

    assert await table.buy(lost, 10_00) == "TABLE_FROZEN"
    assert await shared.money(table.players[won]) == (0, 100_00, 0)
    shown = await as_frozen(table)
    assert (shown.events_set_aside, shown.shortfall_cents) == (3, 10_00)
    counts = [(each.booked_cents, each.counted_cents, each.left) for each in shown.sittings]
    assert counts == [(100_00, 125_00, True), (100_00, 84_00, False)]


async def test_a_release_pays_by_the_tables_count_once_and_play_goes_on(shared, frozen):
    table, won, lost = frozen
    with refused("SECOND_PERSON_NEEDED"):
        await shared.review.release_table(table.id, "our fault", "")

    for _ in range(2):
        await shared.review.release_table(table.id, "our fault", shared.approver, request_id="r")
    table.leave(lost, 84_00)

    assert await shared.money(table.players[won]) == (125_00, 0, 0)
    assert await shared.money(table.players[lost]) == (134_00, 0, 0)
    house = await shared.house()
    assert (house["house:errors"], house["house:rake"]) == (-10_00, 1_00)
    assert table.id not in shared.host.control.frozen
    with refused("TABLE_NOT_FROZEN"):
        await shared.review.release_table(table.id, "again", shared.approver)


async def test_a_correction_replaces_the_count_of_a_player_who_has_left(shared, frozen):
    table, won, lost = frozen
    for reason, corrected in (
        ("PLAYER_STILL_SEATED", {lost: 1}),
        ("NO_SUCH_SITTING", {999: 1}),
        ("BAD_AMOUNT", {won: -1}),
    ):
        with refused(reason):
            await shared.review.release_table(table.id, "why", shared.approver, corrected)

    await shared.review.release_table(table.id, "overpaid", shared.approver, {won: 115_00})

    assert await shared.money(table.players[won]) == (115_00, 0, 0)
    assert "house:errors" not in await shared.house()


async def test_a_count_below_zero_must_be_corrected(shared):
    player, table = await shared.player(100_00), shared.table()
    sitting = await table.join(player, 100_00)
    table.leave(sitting, -5)
    await shared.flush()

    with refused("CORRECTION_NEEDED"):
        await shared.review.release_table(table.id, "why", shared.approver)
    await shared.review.release_table(table.id, "why", shared.approver, {sitting: 100_00})

    assert await shared.money(player) == (100_00, 0, 0)


async def test_a_held_win_waits_while_the_table_plays_on_and_is_decided_once(harness):
    player = await harness.player(100_00)
    table = harness.table(settings=seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    for _ in range(2):
        table.grand_prix(sitting, ROYAL, bet=5_00, net=10_000_00, held=5_000_00)
    table.leave(sitting, 20_100_00)
    assert await harness.money(player) == (20_100_00, 0, 10_000_00)
    first, second = await harness.review.held_wins()

    await harness.review.approve_win(HeldWin(table_id=table.id, hand=1, sitting=sitting))
    with refused("SECOND_PERSON_NEEDED"):
        await harness.review.reject_win(second, "marked cards", "")
    await harness.review.reject_win(second, "marked cards", harness.approver)

    assert await harness.money(player) == (25_100_00, 0, 0)
    for win in (first, second):
        with refused("NO_SUCH_HELD_WIN"):
            await harness.review.approve_win(win)


async def test_a_win_held_at_a_frozen_table_still_needs_approval_after_the_release(shared):
    player = await shared.player(100_00)
    table = shared.table(settings=seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    table.grand_prix(sitting, TWO_PAIR, bet=10_00, net=60_00, held=7_00)
    await shared.flush()
    assert await shared.review.held_wins() == []
    [frozen] = [each for each in await shared.review.frozen_tables() if each.table_id == table.id]
    assert [(win.player_id, win.amount_cents) for win in frozen.held_wins] == [(player, 7_00)]

    await shared.review.release_table(table.id, "why", shared.approver)

    assert await shared.money(player) == (0, 160_00, 7_00)
