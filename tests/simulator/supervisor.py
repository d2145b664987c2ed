"""A supervisor who opens, pauses, closes and changes tables, voids hands and moves players."""

import asyncio

from croupier.refusals import Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import pit_pb2 as pb
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.dealer_pb2 import GetTableRequest, GetTableResponse
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
)
from tests.simulator.callers import Person
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.tables import PHYSICAL, any_settings

_MOST_TABLES = 4
# Longer than a repeat's wait and the network's longest delay together.
_LATEST_COPY_S = 15


class Supervisor(Person):
    def __init__(self, world):
        super().__init__(world, Caller("staff:pit", ROLE_SUPERVISOR))

    async def run(self):
        acts = (
            self._interrupt,
            self.void,
            self._remove,
            self._move,
            self._change,
            self._open_another,
        )
        while self._world.is_open:
            await self.pause(3)
            table_id = self._rng.choice(self._world.table_ids)
            sent = await self.ask("GetTable", GetTableRequest(table_id=table_id))
            require(isinstance(sent, bytes), Guarantee.PROGRESS, "a table is gone", table_id, sent)
            await self._rng.choice(acts)(table_id, GetTableResponse.FromString(sent).update.view)

    async def end_quarantine(self, table_id):
        await self.pause(1)
        await self.set_status(table_id, TABLE_STATUS_OPEN)

    async def _interrupt(self, table_id, view):
        orders = (TABLE_STATUS_PAUSED, TABLE_STATUS_DRAINING, TABLE_STATUS_CLOSING)
        given = self._rng.choices(orders, k=self._rng.randint(1, 2))
        for order in (*given, *[TABLE_STATUS_OPEN] * len(given)):
            await self.set_status(table_id, order)
            await self.pause(0.75)

    async def void(self, table_id, view):
        request = pb.VoidHandRequest(
            table_id=table_id, hand=view.hand, reason="A misdeal", approver_token="staff:second"
        )
        await self.order("VoidHand", request)
        await self.set_status(table_id, TABLE_STATUS_OPEN)

    async def _remove(self, table_id, view):
        if view.sittings:
            sitting = self._rng.choice(view.sittings).sitting
            request = pb.RemovePlayerRequest(table_id=table_id, sitting=sitting, reason="Rude")
            await self.order("RemovePlayer", request)

    async def _move(self, table_id, view):
        if view.sittings:
            request = pb.MovePlayerRequest(
                table_id=table_id,
                sitting=self._rng.choice(view.sittings).sitting,
                to_table_id=self._rng.choice(self._world.table_ids),
            )
            await self.order("MovePlayer", request)

    async def _change(self, table_id, view):
        settings = any_settings(self._rng, view.settings.WhichOneof("game"))
        settings.jackpot_id = self._world.jackpot_ids.get(settings.WhichOneof("game"), "")
        settings.cards = view.settings.cards and self._rng.choice(PHYSICAL)
        request = pb.ChangeSettingsRequest(table_id=table_id, settings=settings)
        await self.order("ChangeSettings", request)

    async def _open_another(self, table_id, view):
        if len(self._world.table_ids) < _MOST_TABLES:
            new_id = f"new-{self._rng.getrandbits(32):x}"
            settings = any_settings(self._rng, view.settings.WhichOneof("game"))
            await self.order("OpenTable", pb.OpenTableRequest(table_id=new_id, settings=settings))
            self._world.table_ids.append(new_id)

    async def set_status(self, table_id, status):
        request = pb.SetTableStatusRequest(table_id=table_id, status=status)
        outcome = await self.order("SetTableStatus", request)
        if status == TABLE_STATUS_PAUSED and isinstance(outcome, Refused):
            self._world.loop.spawn(self._undo_late_pause(request))

    async def _undo_late_pause(self, request):
        """A refusal is not stored, so a late copy of a refused pause may still pause the table."""
        await asyncio.sleep(_LATEST_COPY_S)
        if self._world.checker.is_stored(request, self.caller.subject):
            await self.set_status(request.table_id, TABLE_STATUS_OPEN)
