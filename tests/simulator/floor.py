"""The real dealers and wallets, connected to the stand-ins, and the faults that hit them."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial
from hashlib import sha256
from types import SimpleNamespace

import psycopg
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from croupier.cards.ranking import rank
from croupier.durations import DAY_MS, HOUR_MS
from croupier.journal import LOGS
from croupier.refusals import Refused, Status
from croupier.runtime.control import Control
from croupier.runtime.security.identity import Caller
from croupier.runtime.security.seals import AuditorSeal
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SERVICE, ROLE_SUPERVISOR
from croupier.v1.buy_ins_pb2 import AnswerBuyInsRequest
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.jackpot_service_pb2 import ListMetersRequest
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.publishing.relay import Relay
from croupier_dealer.rpc.croupier_servicer import CroupierServicer
from croupier_dealer.rpc.dealer_servicer import DealerServicer
from croupier_dealer.rpc.pit_servicer import PitServicer
from croupier_dealer.rpc.tournament_servicer import TournamentServicer
from croupier_dealer.storage.snapshots import Snapshots
from croupier_wallet import service as wallet_service
from tests.simulator.faults import TIMED_CHANCES, TableError
from tests.simulator.loop import Process, check_alive, current_process
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.model.history import DEALER_SEAL
from tests.simulator.network import Unavailable
from tests.simulator.store import Reader

WALLETS = ("wallet-a", "wallet-b")

_STOP_MS = 15_000
_CLOCK_ERRORS_MS = (HOUR_MS, 2 * HOUR_MS, 365 * DAY_MS)
_AUDITOR_KEY = X25519PrivateKey.from_private_bytes(bytes(range(32)))
AUDITOR_SEAL = AuditorSeal(b"audi", _AUDITOR_KEY.public_key(), lambda key_id: _AUDITOR_KEY)
_DEALER = Caller("dealer", ROLE_SERVICE)
# A token is its holder's id, and no rate is too high.
_TOKENS = SimpleNamespace(
    verify=lambda token: Caller(token, ROLE_PLAYER),
    check=lambda caller: None,
    approver=lambda token, caller: Caller(token, ROLE_SUPERVISOR),
)
_RATES = SimpleNamespace(charge=lambda caller, count=1: None)
_KEYS = SimpleNamespace(
    token_issuer=lambda: SimpleNamespace(issue=lambda who, *_, **__: who),
    tag=lambda service, data: sha256(data).digest(),
    is_tag=lambda service, data, tag: tag == sha256(data).digest(),
)


class Floor:
    def __init__(self, world, seeds):
        self._world, self._loop, self._rng = world, world.loop, world.rng
        self._seeds = seeds
        self.dealers = [f"dealer-{letter}" for letter in "abc"[: self._rng.randint(2, 3)]]
        self._processes, self._services = {}, {}
        self._evaluator_back_ms = self._wallet_back_ms = 0

    def wallet_seams(self):
        """What the wallet's modules are given in place of their own imports."""
        store = self._world.store
        writer = SimpleNamespace(connect=lambda dsn, keys, address: store.connect("wallet"))
        return {
            "croupier_wallet.service.Writer": writer,
            "croupier_wallet.service.now_ms": lambda: current_process().now_ms(),
            "croupier_wallet.engine.wakeups.wake_on": self._world.bus.wake_on,
            "croupier_wallet.engine.meter_publisher.keep_publishing": self._check_meters,
        }

    def start(self):
        for address in (*self.dealers, *WALLETS):
            self._start(address)

    def listening_at(self, address):
        process = self._processes[address]
        cut_off = address in WALLETS and self._loop.now_ms < self._wallet_back_ms
        return process if process.methods and not (process.dead or cut_off) else None

    def wallet_address(self):
        """As a balancer would choose: mostly the one that is ready, and sometimes a stale one."""
        ready = [address for address in WALLETS if self._processes[address].ready]
        return self._rng.choice(ready or WALLETS)

    def inject_commit_fault(self, process):
        strikes = self._world.faults.strikes
        if strikes("crash_in_commit"):
            self._crash(process)
        elif strikes("freeze_in_commit"):
            self._freeze_past_lease(process)
        elif strikes("stop_in_commit"):
            self._loop.after(self._world.faults.transit_ms(), self._clean_stop, process)

    def inject_timed_faults(self):
        for kind in TIMED_CHANCES:
            if self._world.faults.strikes(kind):
                address = self._rng.choice((*self.dealers, *self.dealers, *WALLETS))
                getattr(self, f"_{kind}")(self._processes[address])

    def set_clocks_right(self):
        for process in self._processes.values():
            self._clock_set_right(process)

    def _start(self, address):
        # A machine's clock stays wrong when its service starts again.
        skew_ms = self._processes[address].skew_ms if address in self._processes else 0
        process = self._processes[address] = Process(self._loop, address, skew_ms)
        self._world.note("started", address)
        self._services[process] = process.spawn(self._host(process))
        self._services[process].add_done_callback(lambda _: self._ended(process))

    def _ended(self, process):
        del self._services[process]
        process.kill()
        self._loop.after(self._outage_ms(), self._start, process.address)

    async def _host(self, process):
        journal = Reader(self._world.store)
        control = Control(journal)
        while not await _reaches_store(control):
            await asyncio.sleep(0.5)
        process.spawn(control.follow())
        serve = self._serve_wallet if process.address in WALLETS else self._serve_dealer
        try:
            await serve(process, journal, control)
        except Exception:
            if not process.dead:
                raise

    async def _serve_dealer(self, process, journal, control):
        deps = Dependencies(
            journal=journal,
            connect_writer=partial(self._world.store.connect, "dealer"),
            snapshots=Snapshots(journal, _KEYS),
            relay=Relay(journal, self._world.bus, process.now_ms),
            control=control,
            dealer_seal=self._failing(DEALER_SEAL),
            auditor_seal=self._failing(AUDITOR_SEAL),
            rank_packed=self._rank_packed,
            answer_buy_ins=self._answer_buy_ins,
            list_meters=self._list_meters,
            seeds=self._seeds,
            now_ms=process.now_ms,
            new_secret=lambda: self._world.history.know_secret(self._rng.randbytes(32)),
        )
        dealer = LogOwner(deps, process.set_ready)
        process.serve([DealerServicer(dealer, _TOKENS, _RATES), PitServicer(dealer, _TOKENS)])
        process.serve([TournamentServicer(dealer, _TOKENS), CroupierServicer(dealer, _TOKENS)])
        await dealer.run()

    async def _serve_wallet(self, process, journal, control):
        await wallet_service.serve(_WalletHost(process, journal, control))

    def _failing(self, real):
        def seal(secret, context):
            if self._world.faults.strikes("table_error"):
                raise TableError
            return real.seal(secret, context)

        return SimpleNamespace(seal=seal, open=real.open, digest=getattr(real, "digest", None))

    async def _rank_packed(self, cards, cards_per_hand):
        check_alive()
        await asyncio.sleep(self._world.faults.transit_ms("answer_delayed") / 1000)
        if self._world.faults.strikes("ranks_at_a_deadline"):
            await self._until_just_before_a_timer()
        if self._loop.now_ms < self._evaluator_back_ms:
            raise Unavailable
        return [
            rank(cards[at : at + cards_per_hand]) for at in range(0, len(cards), cards_per_hand)
        ]

    async def _until_just_before_a_timer(self):
        """Returns at an absent player's deadline, ahead of the timer that is set for it."""
        process = current_process()
        due_ms = [
            since_ms + table.state.settings.absence_ms - process.now_ms()
            for table in self._world.history.tables.values()
            if table.state.hand is not None and not table.state.hand.waiting_for
            for since_ms in table.state.away_since_ms.values()
        ]
        if 0 < (wait_ms := min(due_ms, default=0)) < 5_000:
            await asyncio.sleep((wait_ms - 1) / 1000)
            # The clock reaches the deadline while the dealer is still busy with these ranks.
            self._loop.now_ms += 1

    async def _answer_buy_ins(self, citations):
        request, call = AnswerBuyInsRequest(requests=citations), self._world.network.call
        try:
            return (await call(self.wallet_address(), "AnswerBuyIns", request, _DEALER)).answers
        except Refused as refused:
            is_passing = refused.code == Status.UNAVAILABLE
            require(is_passing, Guarantee.STORED, "the wallet cannot find a buy-in", refused)
            raise Unavailable from None

    async def _check_meters(self, url, next_messages, on_connect):
        while True:
            for subject, body in await next_messages():
                if subject.endswith(".meter"):
                    self._world.history.money.jackpots.shown(JackpotMeter.FromString(body))

    async def _list_meters(self):
        request, call = ListMetersRequest(), self._world.network.call
        try:
            return (await call(self.wallet_address(), "ListMeters", request, _DEALER)).meters
        except Refused:
            raise Unavailable from None

    def _outage_ms(self):
        return self._rng.randint(10, self._rng.choice((300, 1_500, 5_000)))

    def _crash(self, process):
        self._world.note("killed", process.address)
        process.kill()

    def _power_cut(self, process):
        for session in self._world.store.sessions.values():
            session.lingers |= session.process is process
        self._crash(process)

    def _clean_stop(self, process):
        def check_stopped():
            require(process.dead, Guarantee.PROGRESS, "a service ignores a stop", process.address)

        if process in self._services and not process.stopping:
            self._world.note("stopping", process.address)
            process.stopping = True
            process.later(0, self._services[process].cancel)
            process.later(0, lambda: process.later(_STOP_MS, check_stopped))

    def _freeze_past_lease(self, process):
        self._freeze(process, self._rng.randint(5_000, 9_000))

    def _freeze_briefly(self, process):
        self._freeze(process, self._rng.randint(10, 2_000))

    def _freeze(self, process, duration_ms):
        if not process.stopping:
            self._world.note("frozen", process.address, duration_ms)
            process.freeze(duration_ms)

    def _clock_jump(self, process):
        process.skew_ms = self._rng.randint(-3_000, 3_000)

    def _clock_set_wrong(self, process):
        process.skew_ms = self._rng.choice((-1, 1)) * self._rng.choice(_CLOCK_ERRORS_MS)

    def _clock_set_right(self, process):
        process.skew_ms = 0

    def _store_outage(self, _):
        self._world.store.go_down(self._outage_ms())

    def _derived_data_dropped(self, _):
        self._world.store.snapshots.clear()
        self._world.store.books.clear()

    def _forged_entry(self, _):
        """It holds up its log until it is set aside."""
        log, forged = self._rng.choice(LOGS), self._world.store.forged
        forged.add(log)
        self._loop.after(self._rng.randint(500, 6_000), forged.discard, log)

    def _evaluator_outage(self, _):
        self._evaluator_back_ms = self._loop.now_ms + self._outage_ms()

    def _wallet_outage(self, _):
        self._wallet_back_ms = self._loop.now_ms + self._outage_ms()

    def _bus_outage(self, _):
        self._world.bus.go_down(self._outage_ms())

    def _bus_wiped(self, _):
        self._world.bus.lose(newest=10**9)

    def _bus_tail_lost(self, _):
        self._world.bus.lose(newest=self._rng.randint(1, 100))


class _WalletHost:
    """As much of a `Host` as the wallet uses."""

    keys, tokens, rates = _KEYS, _TOKENS, _RATES
    settings = SimpleNamespace(nats_url="", postgres_dsn="", demo=True, seeds=None)

    def __init__(self, process, journal, control):
        self.journal, self.control = journal, control
        self.address, self.set_ready = process.address, process.set_ready
        self._process = process

    @property
    def ready(self):
        return self._process.ready

    @asynccontextmanager
    async def grpc(self, servicers):
        self._process.serve(servicers.values())
        yield


async def _reaches_store(control):
    with suppress(psycopg.OperationalError):
        await control.catch_up()
        return True
    return False
