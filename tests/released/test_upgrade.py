"""An upgrade from release 0.1.0, which is installed from git with its own pinned libraries."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench.release import RELEASE
from croupier.money import parse_money
from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder
from tests.support.commands import croupier, croupier_json
from tests.support.up import up

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "examples/node/node_modules"
GRAND_PRIX, HOLDEM = TABLES = "grand-prix-5", "holdem-1-2"
PIN, PASSWORD = "739154", "only ever used in tests"
DEPOSIT_CENTS = 500_00


class OldRelease:
    """Its source, and a venv that has nothing of today's code."""

    def __init__(self, folder):
        self.source = folder / "source"
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, self.source], check=True)
        subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=self.source, check=True)
        self.python, self.command = folder / "venv/bin/python", folder / "venv/bin/croupier"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        install = "-m", "pip", "install", "--quiet", "--constraint", "requirements.lock", "."
        subprocess.run([self.python, *install], cwd=self.source, check=True)
        (self.source / "examples/node/node_modules").symlink_to(NODE_MODULES)
        self.variables = {}

    @contextmanager
    def start(self, *command, typed="", **variables):
        with subprocess.Popen(
            list(map(str, command)),
            env=os.environ | self.variables | variables,
            cwd=self.source / "examples",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                process.stdin.write(typed)
                process.stdin.flush()
                yield process
            finally:
                process.kill()

    def croupier(self, *arguments, **options):
        with self.start(self.command, *arguments, **options) as process:
            return output_of(process).strip()

    def new_player(self, name):
        """Gives the card number of a player who has money."""
        opened = self.croupier("cage", "open", name, "--born=1990-01-01", typed=f"{PIN}\n")
        card = re.search(r"\d{4} \d{4} \d{4}", opened)[0]
        self.croupier("cage", "deposit", card, DEPOSIT_CENTS // 100)
        return card


def output_of(process, typed=""):
    printed = process.communicate(typed, timeout=200)[0]
    assert process.returncode == 0, printed
    return printed


def available_cents(floor, card):
    return croupier_json("cage", "balance", card, data=floor.path)["available_cents"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return OldRelease(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def upgrade(old, tmp_path_factory):
    """The old release stops with a hand of each game in play, and today's takes its floor over."""
    folder = tmp_path_factory.mktemp("upgrade")
    data = old.variables["CROUPIER_DATA"] = str(folder / "floor")
    with ExitStack() as cleanup:
        with up(data, f"--port={ports.free_block()}", command=[old.command]):
            for table_id in TABLES:
                old.croupier("pit", "settings", table_id, "time_to_act=10min")
            cards = [old.new_player(name) for name in ("Ann Lee", "Bob Ray", "Cyril Novak")]
            old.croupier("staff", "add", "pit-1", "--role=supervisor", typed=f"{PASSWORD}\n")
            code = old.croupier("terminal", "add", "By the door").split()[-1]
            status = json.loads(old.croupier("status", "--json"))
            terminal = {
                "CROUPIER_TOKEN": old.croupier("terminal", "enrol", code),
                "CROUPIER_WALLET": status["wallet"]["grpc"],
                "CROUPIER_DEALER": status["dealer"]["grpc"],
                "CROUPIER_NATS_URL": status["nats"]["live_url"],
            }
            places = map(":".join, zip(cards, (GRAND_PRIX, HOLDEM, HOLDEM), strict=True))
            program = Path(__file__).with_name("old_terminal.py")
            playing = cleanup.enter_context(
                old.start(old.python, program, PIN, *places, **terminal)
            )
            dealt = json.loads(playing.stdout.readline())
            old.croupier("backup", folder / "backup.zip")
            old.croupier("audit", "export", "--format=journal", "--out", folder / "export.zip")
        floor = DataFolder(Path(data))
        cleanup.callback(shutil.rmtree, floor.postgres.folder)
        cleanup.enter_context(up(floor.path))
        ended = json.loads(output_of(playing, "go on\n"))
        yield SimpleNamespace(
            folder=folder, floor=floor, cards=cards, terminal=terminal, dealt=dealt, ended=ended
        )


def test_hands_that_were_open_go_on_with_the_same_cards_and_are_paid(upgrade):
    assert [seat["cards"] for seat in upgrade.ended] == upgrade.dealt
    assert [seat["fair"] for seat in upgrade.ended] == [[True], [], []]
    for card, seat in zip(upgrade.cards, upgrade.ended, strict=True):
        assert available_cents(upgrade.floor, card) == DEPOSIT_CENTS + seat["net_cents"]
    [life] = croupier_json("report", "day", "--all-time", "--total", data=upgrade.floor.path)[
        "days"
    ]
    assert (life["hands"], life["voids"]) == (2, 0)
    croupier("audit", "verify", data=upgrade.floor.path)


def test_the_old_backup_restores_with_every_stake_returned(upgrade, tmp_path):
    said = croupier_json("restore", upgrade.folder / "backup.zip", data=tmp_path)
    assert sorted(said["voided_at"]) == sorted(TABLES)
    with up(tmp_path, f"--port={ports.free_block()}"):
        croupier("reopen", "floor", "--records-entered", data=tmp_path)
        for card in upgrade.cards:
            balance = croupier_json("cage", "balance", card, data=tmp_path)
            assert balance["total_cents"] == DEPOSIT_CENTS
        croupier("audit", "verify", data=tmp_path)


def test_the_old_export_verifies(upgrade):
    key = upgrade.floor.keys.folder / "checkpoint.1.pub"
    verdict = croupier_json("audit", "verify", upgrade.folder / "export.zip", "--keys", key)
    assert verdict["owed_to_players_cents"] == DEPOSIT_CENTS * len(upgrade.cards)


@pytest.mark.parametrize("language", ["python", "node"])
def test_the_old_examples_play_both_games_on_the_new_floor(old, upgrade, language):
    if language == "node" and not (shutil.which("node") and NODE_MODULES.is_dir()):
        pytest.skip("needs Node, and the packages that scripts/install-node-example gets")
    play = (old.python, "python/play.py") if language == "python" else ("node", "node/play.js")
    cards = [old.new_player(f"{name} {language}") for name in ("First", "Second")]
    with ExitStack() as cleanup:

        def start(*command):
            return cleanup.enter_context(old.start(*command, typed=f"{PIN}\n", **upgrade.terminal))

        listener = start(old.python, "python/showdowns.py")
        assert listener.stdout.readline() == "Listening\n"
        terminals = [start(*play, card, *TABLES) for card in cards]
        for card, printed in zip(cards, map(output_of, terminals), strict=True):
            bought, cashed_out = (
                [parse_money(amount) for amount in re.findall(rf"{words} (\S+)", printed)]
                for words in ("Bought", "Cashed out")
            )
            assert len(bought) == len(cashed_out) == len(TABLES)
            expected = DEPOSIT_CENTS - sum(bought) + sum(cashed_out)
            assert available_cents(upgrade.floor, card) == expected
        # The tables' showdowns may come in any order.
        unheard = set(TABLES)
        while unheard and (line := listener.stdout.readline()):
            unheard = {each for each in unheard if not line.startswith(f"{each} hand ")}
        assert not unheard
    croupier("audit", "verify", data=upgrade.floor.path)


def test_the_old_commands_work_for_staff_whom_the_old_release_added(old, upgrade):
    token = old.croupier("staff", "sign-in", "pit-1", typed=f"{PASSWORD}\n")
    for command, expected in {
        "pit tables": HOLDEM,
        "cage books": "cage:cash",
        f"audit hand {HOLDEM} 1": "Staked",
        "report day": "Owed to players",
    }.items():
        assert expected in old.croupier(*command.split(), CROUPIER_TOKEN=token)
