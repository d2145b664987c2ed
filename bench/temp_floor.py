"""A temporary demo floor, run by `croupier up` with its defaults, and its journal's counts."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg

from bench.rounds import InvalidRun, on_loop
from croupier.client.auditor import Auditor
from croupier.client.stakes import Game
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.auditor_pb2 import GetAuditStatusResponse
from croupier.v1.wallet_pb2 import GetBooksResponse
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import CROUPIER

# The last position of each log.
Positions = dict[str, int]

# Players' own actions. Blinds and a table's choices on a time-out have no request id.
ACTIONS = "kind IN ('bet', 'withdraw') AND request <> ''"
HANDS = "kind = 'showdown'"

_POSITIONS = """
    SELECT log, (SELECT coalesce(max(position), 0) FROM croupier.journal j WHERE j.log = l.log)
    FROM croupier.logs l
"""
_BETWEEN = "SELECT count(*) FROM croupier.journal WHERE log = %s AND position BETWEEN %s AND %s"


class TempFloor:
    def __init__(
        self,
        floor: DataFolder,
        up_pid: int,
        database: psycopg.Connection[Any],
        command: Sequence[str] = CROUPIER,
    ) -> None:
        self.floor, self.database, self.command = floor, database, command
        self.pids = floor.pids() | {"up": up_pid}

    def positions(self) -> Positions:
        return dict(self.database.execute(_POSITIONS).fetchall())

    def count(self, condition: str, since: Positions, until: Positions) -> int:
        spans = [(log, since.get(log, 0) + 1, last) for log, last in until.items()]
        return sum(self.figure(f"{_BETWEEN} AND {condition}", *span) for span in spans)

    def figure(self, query: str, *values: object) -> int:
        return int(self.database.execute(query, values).fetchall()[0][0])

    def books(self, *, catch_up: bool = False) -> GetBooksResponse:
        async def ask() -> GetBooksResponse:
            async with self.floor.connect("wallet", self.floor.token(ROLE_AUDITOR)) as wallet:
                return await Wallet(wallet).books(catch_up=catch_up)

        return on_loop(ask())

    def wait_until_idle(self) -> None:
        """Waits for the wallet and the auditor, whose backlog would slow the peer's turn."""

        async def ask() -> GetAuditStatusResponse:
            async with self.floor.connect("auditor", self.floor.token(ROLE_AUDITOR)) as auditor:
                return await Auditor(auditor).caught_up()

        if self.books(catch_up=True).sum_cents:
            raise InvalidRun("The books do not balance")
        if findings := on_loop(ask()).findings:
            raise InvalidRun(f"The auditor found a fault: {findings[0]}")

    @contextmanager
    def bots(self, game: Game, tables: int, *options: str) -> Iterator[int]:
        """Runs bots while the block does. Gives their process id once all are seated."""
        command = [*self.command, "bots", f"--data={self.floor.path}", f"--game={game}"]
        with started([*command, f"--tables={tables}", *options], "bots are playing") as pid:
            yield pid

    def play_hands(self, game: Game, tables: int, hands: int) -> None:
        """Has bots play until at least that many more hands are settled."""
        wanted = self.books().hands_settled + hands
        with self.bots(game, tables, "--think=0") as pid:
            while self.books().hands_settled < wanted:
                if not Path(f"/proc/{pid}/cmdline").read_bytes():
                    raise InvalidRun("The bots have stopped")
                time.sleep(0.2)
        self.wait_until_idle()

    def play_tournament(self, players: int, *options: str) -> dict[str, Any]:
        """Has bots play one, and gives their report."""
        command = ["bots", "--game=tournament", f"--players={players}", *options, "--json"]
        return dict(json.loads(croupier(*command, "--data", self.floor.path)))


@contextmanager
def new_floor() -> Iterator[TempFloor]:
    with TemporaryDirectory(prefix="croupier-bench-") as folder, up(Path(folder)) as temp_floor:
        yield temp_floor


@contextmanager
def up(folder: Path, command: Sequence[str] = CROUPIER) -> Iterator[TempFloor]:
    with started([*command, "up", "--demo", f"--data={folder}"], "The floor is ready") as pid:
        floor = DataFolder(folder)
        with psycopg.connect(floor.postgres.dsn(), autocommit=True) as database:
            yield TempFloor(floor, pid, database, command)


@contextmanager
def started(command: list[str], ready_words: str) -> Iterator[int]:
    """Runs a process while the block does, and gives its id once it prints `ready_words`."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            output = ""
            for line in process.stdout or ():
                output += line
                if ready_words in line:
                    break
            else:
                raise InvalidRun(f"A process ended before it said {ready_words!r}:\n{output}")
            yield process.pid
            has_died = process.poll() is not None
        finally:
            process.terminate()
            last_output = process.communicate()[0]
    if has_died:
        raise InvalidRun(f"A process ended early:\n{output}{last_output}")


def croupier(*arguments: str | Path, typed: str = "", data: Path | None = None) -> str:
    """Runs a command to its end, and gives its output. `data` is its floor, if it takes one."""
    environment = os.environ | ({"CROUPIER_DATA": str(data)} if data else {})
    done = subprocess.run(
        [*CROUPIER, *arguments], input=typed, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        command = " ".join(map(str, arguments))
        raise InvalidRun(f"`croupier {command}` failed:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout
