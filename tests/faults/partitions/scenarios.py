"""What is done to the network, and whether play must go on while it lasts."""

import asyncio
import signal
import socket
import time
from contextlib import suppress

from tests.faults.partitions.hosts import NATS_NODES
from tests.faults.partitions.network import TERMINALS, both_ways, one_way

# Longer than a lease, and than the time after which a silent connection is given up.
_CUT_S = 12, 18
# Longer than a commit is waited for.
_LONG_CUT_S = 35
_FLAPS, _FLAP_S = 5, (0.5, 6)
_DELAY_MS = 20, 80

_LOG_OF = {"dealer": "tables-0", "wallet": "ledger", "auditor": "audit"}


class Scenarios:
    """Each public method harms the network and mends it. A victim is one that is at work."""

    def __init__(self, cluster, load, random):
        self._cluster, self._load, self._random = cluster, load, random
        self._network = cluster.network

    async def no_fault(self):
        await self._hold()

    async def dealer_cut_off(self):
        await self._cut(self._cut_off(await self._active("dealer")))

    async def dealer_hears_nothing(self):
        await self._cut(one_way(self._network.hosts, [await self._active("dealer")]))

    async def dealer_is_not_heard(self):
        await self._cut(one_way([await self._active("dealer")], self._network.hosts))

    async def dealer_loses_postgres(self):
        await self._cut(both_ways([await self._active("dealer")], [self._primary]))

    async def dealer_loses_terminals(self):
        await self._cut(both_ways([await self._active("dealer")], [TERMINALS]), plays_on=False)

    async def dealers_lose_wallets(self):
        await self._cut(both_ways(*map(self._cluster.named, ("dealer", "wallet"))), plays_on=False)

    async def wallet_cut_off(self):
        await self._cut(self._cut_off(await self._active("wallet")))

    async def wallet_hears_no_postgres(self):
        await self._cut(one_way([self._primary], [await self._active("wallet")]))

    async def wallet_is_not_heard_by_callers(self):
        callers = [TERMINALS, *self._cluster.named("dealer")]
        await self._cut(one_way([await self._active("wallet")], callers), plays_on=False)

    async def auditor_and_evaluator_cut_off(self):
        evaluator = self._random.choice(self._cluster.named("evaluator"))
        await self._cut(self._cut_off(await self._active("auditor")) | self._cut_off(evaluator))

    async def nats_leader_cut_off(self):
        await self._cut(self._cut_off(await self._cluster.nats_leader()))

    async def nats_leader_loses_its_peers(self):
        await self._cut(both_ways([await self._cluster.nats_leader()], NATS_NODES))

    async def nats_leader_hears_no_peers(self):
        await self._cut(one_way(NATS_NODES, [await self._cluster.nats_leader()]))

    async def nats_split_in_three(self):
        await self._cut(both_ways(NATS_NODES, NATS_NODES))

    async def standby_cut_off(self):
        with self._network.cut(self._cut_off(self._cluster.standby.host)):
            await self._nothing_is_answered(_LONG_CUT_S)

    async def primary_cut_off(self):
        with self._network.cut(self._cut_off(self._primary)):
            await self._nothing_is_answered(self._random.uniform(*_CUT_S))

    async def primary_cut_off_and_standby_promoted(self):
        await self._fail_over(self._cut_off(self._primary))

    async def floor_split_and_standby_promoted(self):
        """The old primary keeps one of each writer, and terminals reach both sides."""
        old_side = [self._primary, await self._cluster.nats_leader()]
        old_side += [await self._active(service) for service in _LOG_OF]
        new_side = set(self._network.hosts) - {TERMINALS, *old_side}
        await self._fail_over(both_ways(old_side, new_side))

    async def links_flap(self):
        """Cuts about a third of all links, one way each, and then others."""
        links = sorted(both_ways(self._network.hosts, self._network.hosts))
        for _ in range(_FLAPS):
            with self._network.cut(self._random.sample(links, len(links) // 3)):
                await asyncio.sleep(self._random.uniform(*_FLAP_S))

    async def dealer_delayed(self):
        await self._delay(await self._active("dealer"))

    async def primary_delayed(self):
        await self._delay(self._primary)

    async def standby_and_nats_leader_delayed(self):
        await self._delay(self._cluster.standby.host, await self._cluster.nats_leader())

    @property
    def _primary(self):
        return self._cluster.postgres.host

    async def _active(self, service):
        return await self._cluster.holder(_LOG_OF[service])

    def _cut_off(self, host):
        return both_ways([host], self._network.hosts)

    async def _hold(self):
        await asyncio.sleep(self._random.uniform(*_CUT_S))

    async def _cut(self, links, *, plays_on=True):
        with self._network.cut(links):
            await self._hold()
            if plays_on:
                await self._load.plays_on()

    async def _nothing_is_answered(self, seconds):
        """No commit can reach both servers, so once earlier answers are in, no more may come."""
        await asyncio.sleep(seconds / 2)
        answered = self._load.acknowledged.commands
        await asyncio.sleep(seconds / 2)
        assert self._load.acknowledged.commands == answered, "a command was answered uncommitted"

    async def _fail_over(self, links):
        """The old primary runs on beside the new one, and is stopped before the cut ends."""
        cluster, old_primary = self._cluster, self._primary
        with self._network.cut(links):
            await asyncio.sleep(self._random.uniform(1, 4))
            await cluster.promote_standby()
            await self._hold()
            await self._load.plays_on()
            await cluster.end(old_primary, signal.SIGQUIT)
        await cluster.build_standby()

    async def _delay(self, *hosts):
        delay_ms = self._random.randint(*_DELAY_MS)
        with self._network.delayed(hosts, delay_ms, delay_ms // 2):
            measured_ms = await asyncio.to_thread(_round_trip_ms, self._network.ips[hosts[0]])
            assert measured_ms >= delay_ms, f"{hosts[0]} answered in {measured_ms:.0f} ms"
            await self._hold()
            await self._load.plays_on()


NAMES = [name for name in vars(Scenarios) if not name.startswith("_")]


def _round_trip_ms(ip):
    """The time that a host takes to refuse a connection to a port where nothing listens."""
    began = time.monotonic()
    with suppress(ConnectionRefusedError):
        socket.create_connection((ip, 1), timeout=30).close()
    return 1000 * (time.monotonic() - began)
