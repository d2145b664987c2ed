"""Drives one tournament at a real dealer, and audits what it leaves."""

import asyncio

from croupier.client.tournaments import Tournaments
from croupier.v1.action_pb2 import Action
from croupier_auditor.offline.source import DatabaseSource
from croupier_auditor.offline.verify import verify
from tests.dealer.harness import BALANCE
from tests.tournaments.room import settings_of

BUY_IN, FEE = 10_00, 1_00


class Event:
    """One tournament, and the players who have entered it."""

    def __init__(self, harness, dealers):
        self.harness, self._dealers = harness, dealers
        self.pit, self.id, self.players = self.under(harness.supervisor), "", {}

    def under(self, token):
        return Tournaments(self._dealers.as_bearer(token))

    async def create(self, **fields):
        usual = {"buy_in_cents": BUY_IN, "fee_cents": FEE, "between_hands_ms": 1}
        self.id = await self.pit.create("cup", settings_of(**usual | fields))

    async def enter(self, *keys):
        for key in keys:
            player = await self.harness.player(key)
            self.players[await self.under(player.token).register(self.id)] = player
        return list(self.players.values())[-len(keys) :]

    async def view(self):
        return (await self.pit.get(self.id)).tournament.view

    async def standings(self):
        return (await self.pit.get(self.id, standings=100)).standings

    async def shove(self):
        """Each player whose turn it is goes all-in. Returns whether the tournament has ended."""
        view = await self.view()
        for table_id in (f"{self.id}_{number}" for number in view.tables):
            update = await self.harness.look(table_id=table_id)
            for turn in update.turns:
                [entry] = [s.entry for s in update.view.sittings if s.sitting == turn.sitting]
                most = turn.legal_actions[-1]
                action = Action(kind=most.kind, amount_cents=most.max_cents)
                fields = {"sitting": turn.sitting, "decision": turn.decision, "action": action}
                await self.harness.call(
                    self.players[entry].token, "Act", table_id=table_id, **fields
                )
        return view.ended

    async def gain_cents(self, player):
        return (await self.harness.wallet_of(player).balance()).available_cents - BALANCE

    async def findings(self, *, hidden_cards=True):
        services = self.harness.services
        await self.harness.wallet.books(catch_up=True)

        def audit():
            folder = services.folder / "checkpoints"
            source = DatabaseSource.now(services.database.dsn(), folder, services.keys)
            keys = services.keys.folder if hidden_cards else None
            return verify(source, services.keys.checkpoint_public_keys(), keys).findings

        # Without the auditor's service nothing has been signed.
        return [found for found in await asyncio.to_thread(audit) if found.check != "checkpoint"]
