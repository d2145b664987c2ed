from croupier.seeds import load_demo_players, packaged_seeds
from tests.wallet.harness import refused


async def test_the_same_keys_give_the_same_players_topped_up(new_harness):
    harness, keys = new_harness, [f"bot-{number}" for number in range(1_200)]
    await harness.start(demo=True)
    players, terminal_token = await harness.wallet.fund_demo_players(keys, 100_00)
    await harness.table().join(players[0].player_id, 40_00)

    again, _ = await harness.under(terminal_token).wallet.fund_demo_players(keys[:2] * 2, 80_00)

    assert [each.available_cents for each in again] == [80_00, 100_00] * 2
    assert (await harness.under(again[0].token).wallet.balance()).total_cents == 120_00
    books = await harness.wallet.books()
    assert (books.players, books.accounts["cage:play-money"]) == (1_200, -1_200 * 100_00 - 20_00)
    with refused("BAD_FIELD"):
        await harness.wallet.fund_demo_players(["Not a key"], 1)
    with refused("BAD_AMOUNT"):
        await harness.wallet.fund_demo_players(["bot"], -1)


async def test_the_seeds_players_come_once_and_with_no_pin(new_harness):
    harness, seeds = new_harness, load_demo_players(packaged_seeds())
    await harness.start(demo=True, seeds=packaged_seeds())
    [found] = (await harness.cage.find_players(seeds[0].nickname)).players
    await harness.cage.pay_out(found.player_id, 1_00)
    await harness.stop()
    await harness.start(demo=False, seeds=packaged_seeds())

    assert await harness.money(found.player_id) == (seeds[0].balance_cents - 1_00, 0, 0)
    assert (await harness.wallet.books()).players == len(seeds)
    terminal = harness.under(
        (await harness.wallet.fund_demo_players([], 0)).terminal_token
    ).identity
    with refused("BAD_CREDENTIALS"):
        await terminal.sign_in_player(found.card_number, "")
    await harness.identity.set_pin("2468", found.player_id)
    assert (await terminal.sign_in_player(found.card_number, "2468")).name == seeds[0].nickname


async def test_no_setting_makes_a_real_floor_a_demo(harness):
    await harness.stop()
    await harness.start(demo=True, seeds=packaged_seeds())

    with refused("NOT_A_DEMO"):
        await harness.wallet.fund_demo_players(["bot"], 1)
    books = await harness.wallet.books()
    assert (books.demo, books.players) == (False, 0)
