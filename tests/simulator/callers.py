"""How players and staff send a request: again and again, until it has a final answer."""

import asyncio
from contextlib import suppress

from croupier.refusals import Refused
from tests.simulator.model.response_checker import is_final
from tests.simulator.network import Unavailable
from tests.simulator.watch import COMMANDS


class Directory:
    """Where the terminals believe each table or tournament to be."""

    def __init__(self, world):
        self._world = world
        self._addresses = {}

    def dealer_of(self, table_id):
        rng = self._world.rng
        if table_id not in self._addresses or rng.random() < 0.1:
            return rng.choice(self._world.floor.dealers)
        return self._addresses[table_id]

    def learn(self, table_id, error):
        if address := getattr(error, "metadata", {}).get("address"):
            self._addresses[table_id] = address
        elif isinstance(error, Unavailable):
            self._addresses.pop(table_id, None)


class Person:
    def __init__(self, world, caller):
        self.caller = caller
        self._world, self._rng = world, world.rng

    async def order(self, method, request, watch=None):
        """Gives the receipt or the refusal. Now and then the request comes again much later."""
        request.request_id = f"r{next(self._world.request_numbers)}"
        if card := getattr(request, "card", ""):
            self._world.history.reports[f"{self.caller.subject}/{request.request_id}"] = card
        outcome = await self.ask(method, request, watch)
        if self._rng.random() < 0.1:
            self._world.loop.spawn(self._repeat(method, request))
        return getattr(outcome, "receipt", outcome)

    async def ask(self, method, request, watch=None):
        while True:
            try:
                if watch and method in COMMANDS and self._rng.random() < 0.6:
                    return await watch.ask(method, request, self.caller)
                return await self._call(method, request)
            except Unavailable:
                pass
            except Refused as refused:
                if is_final(refused):
                    return refused
            await self.pause(0.5)

    async def pause(self, most_seconds):
        await asyncio.sleep(self._rng.uniform(0, most_seconds))

    async def _call(self, method, request):
        world = self._world
        named = (getattr(request, name, "") for name in ("table_id", "tournament_id", "series"))
        table_id = None if method in ("JoinList", "DecideHeldWin") else max(named)
        address = world.directory.dealer_of(table_id) if table_id else world.floor.wallet_address()
        try:
            return await world.network.call(address, method, request, self.caller)
        except (Unavailable, Refused) as error:
            world.directory.learn(table_id, error)
            raise

    async def _repeat(self, method, request):
        await self.pause(8)
        if self._rng.random() < 0.5:
            request = type(request).FromString(request.SerializeToString())
            if hasattr(request, "amount_cents"):
                request.amount_cents += 1
            elif method == "Act":
                request.action.kind += 1
        with suppress(Unavailable, Refused):
            await self._call(method, request)
