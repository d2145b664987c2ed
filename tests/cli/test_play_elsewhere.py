import asyncio
from subprocess import PIPE, STDOUT

from croupier.client.identity import Identity
from croupier_ops.local.services import CROUPIER
from tests.console.harness import PIN, console_harness
from tests.support.waiting import PATIENCE_S


async def test_a_sign_in_elsewhere_ends_the_visit_visibly_and_leaves_the_seat(floor):
    async with console_harness(floor) as harness:
        player, table_id = await harness.account(), await harness.table("holdem-1-2")
        await harness.cage.deposit(player.player_id, 300_00)
        terminal = await harness.identity.enrol((await harness.identity.add_terminal("T")).code)
        command = [*CROUPIER, "play", table_id, "--card", player.card_number]
        places = [f"--{name}={floor.address(name)}" for name in ("dealer", "wallet")]
        play = await asyncio.create_subprocess_exec(
            *command, *places, f"--token={terminal.token}", stdin=PIPE, stdout=PIPE, stderr=STDOUT
        )
        play.stdin.write(f"{PIN}\n".encode())
        await asyncio.wait_for(play.stdout.readuntil(b"You buy"), PATIENCE_S)

        async with floor.connect("wallet", terminal.token) as elsewhere:
            await Identity(elsewhere).sign_in_player(player.card_number, PIN)

        assert b"at another terminal" in await asyncio.wait_for(play.stdout.read(), PATIENCE_S)
        assert await play.wait() == 2
        [sitting] = (await harness.tables.get(table_id)).view.sittings
        assert not sitting.leaving
