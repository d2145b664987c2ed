from croupier.seeds import load_demo_players, packaged_seeds
from tests.wallet.harness import refused


async def test_the_same_keys_give_the_same_players_topped_up(new_casino):
    casino, keys = new_casino, [f"bot-{number}" for number in range(1_200)]
    await casino.start(demo=True)
    players, terminal_token = await casino.wallet.fund_demo_players(keys, 100_00)
    await casino.table().join(players[0].player_id, 40_00)

    again, _ = await casino.under(terminal_token).wallet.fund_demo_players(keys[:2] * 2, 80_00)

    assert [each.available_cents for each in again] == [80_00, 100_00] * 2
    assert (await casino.under(again[0].token).wallet.balance()).total_cents == 120_00
    books = await casino.wallet.books()
    assert (books.players, books.accounts["cage:play-money"]) == (1_200, -1_200 * 100_00 - 20_00)
    with refused("BAD_FIELD"):
        await casino.wallet.fund_demo_players(["Not a key"], 1)
    with refused("BAD_AMOUNT"):
        await casino.wallet.fund_demo_players(["bot"], -1)


async def test_the_seeds_players_come_once_and_with_no_pin(new_casino):
    casino, seeds = new_casino, load_demo_players(packaged_seeds())
    await casino.start(demo=True, seeds=packaged_seeds())
    [found] = (await casino.cage.find_players(seeds[0].nickname)).players
    await casino.cage.pay_out(found.player_id, 1_00)
    await casino.stop()
    await casino.start(demo=False, seeds=packaged_seeds())

    assert await casino.money(found.player_id) == (seeds[0].balance_cents - 1_00, 0, 0)
    assert (await casino.wallet.books()).players == len(seeds)
    terminal = casino.under((await casino.wallet.fund_demo_players([], 0)).terminal_token).identity
    with refused("BAD_CREDENTIALS"):
        await terminal.sign_in_player(found.card_number, "")
    await casino.identity.set_pin("2468", found.player_id)
    assert (await terminal.sign_in_player(found.card_number, "2468")).name == seeds[0].nickname


async def test_no_setting_makes_a_real_floor_a_demo(casino):
    await casino.stop()
    await casino.start(demo=True, seeds=packaged_seeds())

    with refused("NOT_A_DEMO"):
        await casino.wallet.fund_demo_players(["bot"], 1)
    books = await casino.wallet.books()
    assert (books.demo, books.players) == (False, 0)
