import asyncio
import os
import pty
import re
import signal
import subprocess
import termios
from datetime import date
from subprocess import PIPE, STDOUT

import pytest

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.stakes import Game
from croupier.money import parse_money
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER
from croupier_ops.local.services import CROUPIER
from tests.client.harness import harness_on
from tests.console.harness import PIN, console_harness
from tests.support.commands import croupier
from tests.support.partial_floors import PLAY, floor_with, running_only
from tests.support.waiting import PATIENCE_S

PLAY_MONEY = 10_000_00

floor = floor_with(*PLAY)


def open_table(floor, game):
    async def open_it():
        async with harness_on(floor) as harness:
            return await harness.open_table(game)

    return asyncio.run(open_it())


def amounts(pattern, said):
    return [parse_money(text) for text in re.findall(pattern + r" ([\d,]+\.\d\d)", said)]


def check_sums(said, opening_cents):
    """Gives the closing balance, having checked it against all that the person was told."""
    won = sum(amounts("You win", said)) - sum(amounts("You lose", said))
    assert amounts("You cashed out", said) == [sum(amounts("You buy", said)) + won], said
    assert amounts("Your balance is", said)[0] == opening_cents
    assert amounts("Your balance is", said)[-1] == opening_cents + won
    return opening_cents + won


def test_a_piped_visit_to_each_game_ends_with_the_right_balance(floor, tmp_path):
    holdem, grand_prix = (open_table(floor, game) for game in Game)
    typed = (
        "\ufeffhelp\r\nCALL\r\n[/bold] what\r\nrank 10h AH k♥ Qh jh\r\nfold\r\nleave\r\ncall\r\n"
    )
    said = croupier("play", holdem, "--name", "Éloïse", data=floor.path, input=typed).stdout
    assert "'[/bold] what' means nothing here" in said and "royal flush" in said
    balance = check_sums(said, PLAY_MONEY)

    typed = "rules fr\nbet 1000\nbet 2\nride\nwithdraw\nsit out\nback\nbuy 10\nbet 1"
    options = ("--name", "eloise", "--buy-in", "50", "--receipts", tmp_path)
    said = croupier("play", grand_prix, *options, data=floor.path, input=typed).stdout
    assert "It can be 1.00 to 16.00" in said and "quinte royale" in said.lower()
    check_sums(said, balance)
    receipts = list(tmp_path.iterdir())
    assert croupier("receipt", "check", *receipts).stdout.count("was fair") == len(receipts) == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_in_the_middle_of_a_round_cashes_out(floor, stop):
    table_id = open_table(floor, Game.GRAND_PRIX)
    keyboard, terminal = pty.openpty()
    command = [*CROUPIER, "play", table_id, "--name", table_id, "--data", floor.path]
    usual, said = termios.tcgetattr(terminal), b""

    def read_until(text):
        nonlocal said
        while text not in said:
            said += os.read(keyboard, 65_536)

    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    # Under `nohup` the tests ignore SIGHUP, and the command would too.
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    play = subprocess.Popen(command, stdin=terminal, stdout=terminal, env=environment)
    signal.signal(signal.SIGHUP, inherited)
    with play:
        read_until(b"Buy in for how much")
        os.write(keyboard, b"60\n")
        read_until(b"Your turn")
        os.write(keyboard, b"bet 9\x7f3\n")
        read_until(b"Your cards")
        play.send_signal(stop)
        read_until(b"You cashed out")
        said = said[said.index(b"You cashed out") :]
        read_until(b"Your balance")
    assert play.returncode == 0 and termios.tcgetattr(terminal) == usual
    [cashed_out] = amounts("You cashed out", said.decode(errors="replace"))
    [balance] = amounts("Your balance is", said.decode(errors="replace"))
    assert balance == PLAY_MONEY - 60_00 + cashed_out != PLAY_MONEY
    os.close(keyboard), os.close(terminal)


def test_a_bad_table_or_buy_in_is_explained_and_leaves_no_seat(floor):
    table_id = open_table(floor, Game.HOLDEM)
    assert "No open table" in croupier("play", "nowhere", data=floor.path, status=2).stderr
    done = croupier("play", table_id, "--buy-in", "1", data=floor.path, status=2)
    assert "from 40.00 to 200.00" in done.stderr
    assert "Nobody is at the table" in croupier("pit", "show", table_id, data=floor.path).stdout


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


def test_with_no_floor_one_runs_for_the_visit(new_floor):
    floor = new_floor(start=False)
    said = croupier("play", "--game", "grand-prix", data=floor.path, input="bet\n").stdout
    assert check_sums(said, PLAY_MONEY) != PLAY_MONEY and not floor.is_running


@pytest.fixture
def real_floor(new_floor):
    with running_only(new_floor(demo=False, start=False), *PLAY) as floor:
        yield floor


def test_a_real_floor_takes_a_card_and_pin_and_no_bots(real_floor):
    floor = real_floor

    async def enrol_and_open_account():
        async with floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as wallet:
            added = await Identity(wallet).add_terminal("By the door")
            session = await Identity(wallet).enrol(added.code)
            cage = Cage(wallet.as_bearer(floor.token(ROLE_CASHIER)))
            player = await cage.open_account("Test Player", date(1980, 1, 1), "739184")
            await cage.deposit(player.player_id, 30_00)
            return session.token, player.card_number

    token, card = asyncio.run(enrol_and_open_account())
    places = {f"CROUPIER_{name.upper()}": floor.address(name) for name in ("dealer", "wallet")}
    places["CROUPIER_TOKEN"] = token
    said = croupier("play", "grand-prix-1", input=f"{card}\n739184\nbet\n", **places).stdout
    check_sums(said, 30_00)
    assert "739184" not in said
    wrong_pin = croupier("play", input=f"{card}\n000000\n", data=floor.path, status=2)
    assert "BAD_CREDENTIALS" in wrong_pin.stderr
    assert "only on a demo floor" in croupier("bots", data=floor.path, status=2).stderr
    assert "NOT_A_DEMO" in croupier("bots", status=2, **places).stderr
