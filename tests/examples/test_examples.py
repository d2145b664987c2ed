"""The examples, run as their README says, on a floor that is no demo."""

import asyncio
import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier.money import parse_money
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_ANALYST
from croupier_ops.local.data_folder import DataFolder
from tests.support.commands import croupier
from tests.support.partial_floors import PLAY, running_only

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLES = ["grand-prix-5", "holdem-1-2"]
PIN = "2468"
DEPOSIT_CENTS = 500_00

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (EXAMPLES / "node/node_modules").is_dir()),
    reason="needs Node, and the packages that scripts/install-node-example gets",
)


class Workshop:
    """A terminal maker's floor, and the examples that they start against it."""

    def __init__(self, floor):
        self.floor = floor
        self.variables = {
            "CROUPIER_WALLET": floor.address("wallet"),
            "CROUPIER_DEALER": floor.address("dealer"),
            "CROUPIER_AUDITOR": floor.address("auditor"),
            "CROUPIER_NATS_URL": floor.nats.url("live"),
        }

    def ask(self, question):
        async def asked():
            async with self.floor.connect("wallet", self.floor.token(ROLE_ADMINISTRATOR)) as wallet:
                return await question(wallet)

        return asyncio.run(asked())

    def new_code(self):
        return self.ask(lambda wallet: Identity(wallet).add_terminal("Bench")).code

    def new_token(self):
        code = self.new_code()
        return self.ask(lambda wallet: Identity(wallet).enrol(code)).token

    def new_player(self, name):
        player = self.ask(lambda wallet: Cage(wallet).open_account(name, date(1990, 1, 1), PIN))
        self.ask(lambda wallet: Cage(wallet).deposit(player.player_id, DEPOSIT_CENTS))
        return player

    @contextmanager
    def run(self, example, *arguments, token="", pin=PIN):
        program = "node" if example.endswith(".js") else sys.executable
        with Popen(
            [program, EXAMPLES / example, *arguments],
            env=os.environ | self.variables | {"CROUPIER_TOKEN": token},
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            encoding="utf-8",
        ) as process:
            try:
                process.stdin.write(f"{pin}\n")
                process.stdin.flush()
                yield process
            finally:
                process.kill()

    def check_books(self, player, printed):
        bought, cashed_out = (
            [parse_money(amount) for amount in re.findall(rf"{words} (\S+)", printed)]
            for words in ("Bought", "Cashed out")
        )
        balance = self.ask(lambda wallet: Wallet(wallet).balance(player.player_id))
        assert len(bought) == len(cashed_out) == len(TABLES)
        assert balance.available_cents == DEPOSIT_CENTS - sum(bought) + sum(cashed_out)


def output_of(process):
    printed, complaint = process.communicate(timeout=200)
    assert process.returncode == 0, printed + complaint
    return printed


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    floor = DataFolder.create(tmp_path_factory.mktemp("floor"), demo=False)
    for table_id in TABLES:
        file = floor.seeds / f"tables/{table_id}.toml"
        file.write_text(file.read_text().replace('between_hands = "4 s"', 'between_hands = "1 s"'))
    with running_only(floor, *PLAY, "auditor"):
        yield Workshop(floor)
    shutil.rmtree(floor.postgres.folder)


def test_python_terminals_play_both_games_and_an_outsider_hears_of_it(workshop):
    first, second = workshop.new_player("First Python"), workshop.new_player("Second Python")
    token = workshop.new_token()
    with workshop.run("python/showdowns.py") as board:
        assert board.stdout.readline() == "Listening\n"
        with (
            workshop.run("python/play.py", first.card_number, *TABLES, token=token) as one,
            workshop.run("python/play.py", second.card_number, *TABLES, token=token) as other,
        ):
            printed = output_of(one)
            workshop.check_books(first, printed)
            workshop.check_books(second, output_of(other))
        assert "The deal was fair" in printed
        assert any(line.startswith("grand-prix-5 hand ") for line in board.stdout)
        heard = next(line for line in board.stdout if line.startswith("holdem-1-2"))
        assert re.fullmatch(r"holdem-1-2 hand \d+: (\S+ ){4}\S+; nets \S+, \S+\n", heard)


def test_a_loader_copies_each_entry_once_and_goes_back_after_a_restore(workshop, tmp_path):
    file, token = tmp_path / "floor.db", workshop.floor.token(ROLE_ANALYST)

    def load(query):
        with workshop.run("python/warehouse.py", file, token=token) as loader:
            output_of(loader)
        with closing(sqlite3.connect(file)) as database:
            return database.execute(query).fetchall()

    load("SELECT 1")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(
            "INSERT INTO entries SELECT log, max(position) + 1, 1, 'lost', '{}' FROM entries"
            " WHERE log = 'ledger'"
        )
    player = workshop.new_player("Loaded Late")
    deposits = f"""
        SELECT json_extract(entry, '$.ledger.cash_deposited.amount_cents') FROM entries
        WHERE fact = 'cash_deposited' AND entry LIKE '%{player.player_id}%'
    """
    assert load(deposits) == [(DEPOSIT_CENTS,)]
    gaps = "SELECT log FROM entries GROUP BY log HAVING count(*) <> max(position)"
    assert load(f"{gaps} UNION SELECT log FROM entries WHERE fact = 'lost'") == []


def test_duckdb_finds_the_ledgers_figures_in_the_parquet_files(workshop, tmp_path):
    player, token = workshop.new_player("Counted"), workshop.new_token()
    with workshop.run("python/play.py", player.card_number, TABLES[0], token=token) as terminal:
        output_of(terminal)
    workshop.ask(lambda wallet: Wallet(wallet).books(catch_up=True))
    croupier("feed", "parquet", tmp_path, data=workshop.floor.path)
    with workshop.run("python/rake.py", tmp_path) as query:
        rows = {line.split()[0]: line.split()[1:] for line in output_of(query).splitlines()[1:]}
    assert int(rows[TABLES[0]][0]) >= 1
    assert all(at_table == in_ledger for _, at_table, in_ledger in rows.values())


@needs_node
def test_a_node_terminal_enrols_plays_both_games_and_resumes_with_no_gap_or_repeat(workshop):
    first, second = workshop.new_player("First Node"), workshop.new_player("Second Node")
    with workshop.run("node/enrol.js", workshop.new_code()) as enrolment:
        token = output_of(enrolment).strip()
    with (
        workshop.run("node/play.js", "--cut", first.card_number, *TABLES, token=token) as cut,
        workshop.run("node/play.js", second.card_number, *TABLES, token=token) as steady,
    ):
        printed = output_of(cut)
        workshop.check_books(first, printed)
        workshop.check_books(second, output_of(steady))
    for stay in printed.split("Bought ")[1:]:
        versions = [int(version) for version in re.findall(r"^  (\d+) ", stay, re.MULTILINE)]
        assert versions == list(range(versions[0], versions[-1] + 1))
        assert int(re.search(r"Resuming after version (\d+)", stay)[1]) in versions
        assert "You hold" in stay
        assert " showdown" in stay


@needs_node
def test_a_node_terminal_reads_a_refusals_reason_from_a_trailer(workshop):
    card, token = workshop.new_player("Forgetful").card_number, workshop.new_token()
    with workshop.run("node/play.js", card, *TABLES, token=token, pin="0000") as terminal:
        assert terminal.wait() == 2
        assert "[BAD_CREDENTIALS]" in terminal.stderr.read()
