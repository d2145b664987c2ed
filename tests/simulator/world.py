"""One seed's run: half a minute of play under faults, then calm, and then the last checks."""

import asyncio
import sys
from collections import Counter
from contextlib import ExitStack
from hashlib import sha256
from itertools import count
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from structlog.testing import capture_logs

from croupier.runtime.errors import first_error
from croupier.tournament_ids import tournament_of
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from tests.simulator.audit import check_audit
from tests.simulator.bus import Bus
from tests.simulator.callers import Directory
from tests.simulator.croupiers import SHORT_ALERT, Croupier
from tests.simulator.entrants import Entrant
from tests.simulator.faults import Faults, TableError
from tests.simulator.floor import AUDITOR_SEAL, Floor
from tests.simulator.jackpot_manager import COMMON_WINS, FIRST_JACKPOTS, JackpotManager
from tests.simulator.loop import VirtualLoop
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.model.history import History
from tests.simulator.model.response_checker import ResponseChecker
from tests.simulator.network import Network
from tests.simulator.players import Kiosk
from tests.simulator.store import Store
from tests.simulator.supervisor import Supervisor
from tests.simulator.tables import PHYSICAL, any_settings
from tests.simulator.tournament_director import TournamentDirector
from tests.simulator.watch import Watch

_FAULTY_TENTHS = 300
_MAX_WAIT_S = 60
# Every third seed holds tournaments too.
TOURNAMENT_SEEDS = range(3, sys.maxsize, 3)
# And every sixth has jackpots.
JACKPOT_SEEDS = range(4, sys.maxsize, 6)
# In every fifth, the first two tables have physical cards.
PHYSICAL_SEEDS = range(5, sys.maxsize, 5)

# Each seed shrinks some sizes, so that a short run reaches the code that a long one would.
_SIZES = {
    "croupier_dealer.tables.live_table.SNAPSHOT_EVERY": (5, 40, 250),
    "croupier_dealer.tables.closed_tables.KEPT_S": (0.1, 0.3, 10.0),
    "croupier_dealer.tables.registry._UNLOAD_EVERY_S": (0.1, 1.0),
    "croupier_dealer.storage.recovery._PAGE": (16, 2_000),
    "croupier_dealer.publishing.relay.BATCH_ENTRIES": (20, 1_000),
    "croupier_wallet.engine.store._SPAN": (7, 60, 5_000),
    "croupier_wallet.engine.writer_session._SAVE_ENTRIES": (3, 20, 25_000),
    "croupier_wallet.books.state._MOST_IN_MEMORY": (3, 50_000),
    "croupier_dealer.tournaments.recovery._PAGE": (16, 2_000),
    "croupier_dealer.tournaments.registry._ENDED_KEPT": (1, 32),
    "croupier.tournaments.evolve.DEAL_MS": (3_000,),
}


class Report(NamedTuple):
    faults: Counter
    entries: Counter
    tournaments: Counter
    commands: int
    # Of every fault, stored entry and answer, with its time.
    fingerprint: str


class Failure(Exception):
    def __init__(self, seed, now_ms, cause):
        super().__init__(
            f"Seed {seed} failed at {now_ms} ms. {type(cause).__name__}: {cause}\n"
            f"Replay it: python -m tests.simulator --seeds {seed} --trace"
        )


def simulate(seed, trace=None, faults=None):
    """Raises `Failure`, caused by a `Violation` or by an error in a service."""
    world = World(seed, trace, faults)
    with ExitStack() as patches:
        sizes = {name: world.rng.choice(choices) for name, choices in _SIZES.items()}
        for name, value in (sizes | COMMON_WINS | SHORT_ALERT | world.floor.wallet_seams()).items():
            patches.enter_context(patch(name, value))
        try:
            return world.loop.run(world.run(patches.enter_context(capture_logs())))
        except Exception as error:
            raise Failure(seed, world.loop.ended_ms, first_error(error)) from error


class World:
    def __init__(self, seed, trace, faults):
        self.rng, self.loop = Random(seed), VirtualLoop()
        self.is_open, self.request_numbers = True, count(1)
        self._has_tournaments = seed in TOURNAMENT_SEEDS
        # The tournaments that a planted error has struck.
        self._struck = set()
        self._trace, self._fingerprint = trace, sha256()
        self.faults = Faults(self.rng, self.note, faults)
        self.history = History(self.note)
        self.checker = ResponseChecker(self.history, self.note)
        self.store, self.bus, self.network = Store(self), Bus(self), Network(self)
        seeds = {
            f"{game[0]}-{self.rng.randrange(100)}": any_settings(self.rng, game)
            for game in ("holdem", "grand_prix")
        }
        # By game, once it is opened. The first tables name theirs before then.
        self._has_jackpots, self.jackpot_ids = seed in JACKPOT_SEEDS, {}
        for settings in seeds.values() if self._has_jackpots else ():
            settings.jackpot_id = FIRST_JACKPOTS[settings.WhichOneof("game")]
        self._physical_ids = list(seeds) if seed in PHYSICAL_SEEDS else []
        for table_id in self._physical_ids:
            seeds[table_id].cards = self.rng.choice(PHYSICAL)
        self.table_ids = list(seeds)
        self.floor, self.directory = Floor(self, seeds), Directory(self)

    def note(self, *what):
        line = f"{self.loop.now_ms:7} {' '.join(map(str, what))}"
        self._fingerprint.update(line.encode())
        if self._trace and self.loop.ended_ms is None:
            self._trace(line)

    async def run(self, logged):
        self.floor.start()
        self.loop.spawn(self._read_logs(logged))
        kiosks = [
            Kiosk(self, [f"{number}{seat}" for seat in "ab"[: self.rng.randint(1, 2)]])
            for number in range(self.rng.randint(3, 6))
        ]
        onlooker = Watch(self, self.rng.choice(self.table_ids))
        people = [self.loop.spawn(person.run()) for person in (*kiosks, Supervisor(self))]
        for table_id in self._physical_ids:
            self.loop.spawn(Croupier(self, table_id).run())
        if self._has_jackpots:
            people.append(self.loop.spawn(JackpotManager(self).run()))
        entrants = self._entrants() if self._has_tournaments else []
        if entrants:
            people += [self.loop.spawn(entrant.run()) for entrant in entrants]
            people.append(self.loop.spawn(TournamentDirector(self).run(len(entrants))))
        for _ in range(_FAULTY_TENTHS):
            await asyncio.sleep(0.1)
            self.floor.inject_timed_faults()
        self.faults.stop()
        self.floor.set_clocks_right()
        self.is_open = False
        self.note("faults stop")
        self.loop.spawn(TournamentDirector(self).close_down())
        watches = [each.watch for each in (*kiosks, *entrants) if each.watch]
        await self._settle(people, [onlooker, *watches])
        await self._check_balances([*(p for kiosk in kiosks for p in kiosk.players), *entrants])
        await self._check_times(kiosks[0].players[0])
        check_audit(self.store.logs, AUDITOR_SEAL.open)
        return Report(
            self.faults.counts.copy(),
            self.history.kinds.copy(),
            self.history.tournament_counts.copy(),
            self.checker.commands,
            self._fingerprint.hexdigest()[:16],
        )

    def _entrants(self):
        """Three of them play at the cash tables too, from the same accounts."""
        others = [f"e{number}" for number in range(self.rng.randint(5, 7))]
        return [Entrant(self, key) for key in ("0a", "1a", "2a", *others)]

    async def _read_logs(self, logged):
        while True:
            await asyncio.sleep(0.25)
            while logged:
                line = logged.pop(0)
                # These are limited by a budget that runs on real time.
                if line["event"] not in ("refused", "slow"):
                    self.note("logged", line["event"])
                if line["event"] == "forged entry":
                    is_planted = self.faults.counts["forged_entry"]
                    require(is_planted, Guarantee.PROGRESS, "a service logs an error", line)
                elif line["log_level"] == "error":
                    self._end_quarantine(line)

    def _end_quarantine(self, line):
        own_id = line.get("tournament") or tournament_of(line.get("table", ""))
        is_planted = isinstance(line.get("exc_info"), TableError)
        # A tournament cannot be loaded while one of its tables is quarantined.
        follows_one = line.get("exc_info") is True and line.get("tournament") in self._struck
        require(is_planted or follows_one, Guarantee.PROGRESS, "a service logs an error", line)
        if own_id:
            self._struck.add(own_id)
            self.loop.spawn(TournamentDirector(self).end_quarantine(own_id))
        else:
            self.loop.spawn(Supervisor(self).end_quarantine(line["table"]))

    async def _settle(self, people, watches):
        """Nobody plays on, so the clocks alone must end every hand and clear the seats."""
        tables = self.history.tables
        await _await_none("a request has no answer", lambda: [p for p in people if not p.done()])
        await _await_none("a tournament never ends", self.history.open_tournaments)
        await _await_none(
            "a table is stuck", lambda: [t.id for t in tables.values() if not t.is_at_rest]
        )
        await _await_none("the wallet leaves events unsettled", self.history.money.unsettled)
        await _await_none("a claim is not booked", lambda: self.history.money.jackpots.unbooked)
        await _await_none("the bus lacks events", self.bus.delivery.missing)
        await _await_none(
            "a watcher is left behind",
            lambda: [
                watch.table_id
                for watch in watches
                if not watch.following.done() and watch.version != tables[watch.table_id].version
            ],
        )

    async def _check_times(self, player):
        """Every clock is right again, so the ledger's and each table's next entry must be too."""
        # Requests that were still on their way when the faults stopped come first.
        await asyncio.sleep(10)
        self.history.true_time_ms = lambda: self.loop.true_time_ms
        async with asyncio.timeout(_MAX_WAIT_S):
            await player.open_account()
            for table_id in self.table_ids:
                await Supervisor(self).set_status(table_id, TABLE_STATUS_PAUSED)

    async def _check_balances(self, players):
        async with asyncio.timeout(_MAX_WAIT_S):
            for player in players:
                balance = await player.balance()
                cents = self.history.money.worth_cents(balance.player_id)
                agrees = balance.total_cents == cents
                require(agrees, Guarantee.MONEY, "a last balance is wrong", balance, cents)


async def _await_none(finding, outstanding):
    for _ in range(_MAX_WAIT_S * 4):
        if not outstanding():
            return
        await asyncio.sleep(0.25)
    require(not outstanding(), Guarantee.PROGRESS, finding, *outstanding())
