"""Sit-and-gos on three tables, one after another, played through the SDK by the same nine."""

import asyncio
from contextlib import aclosing, suppress
from itertools import count

from croupier.client.player import Player
from croupier.client.tables import Tables
from croupier.client.tournament_entry import TournamentEntry
from croupier.client.tournaments import Tournaments
from croupier.refusals import Refused
from croupier.tournaments.settings import entry_cents
from croupier.v1.action_pb2 import Action
from tests.faults.acknowledged import TOO_LATE
from tests.tournaments.room import level, settings_of

FIELD = 9
# Three places are paid, so four players at two tables play hand-for-hand.
_SETTINGS = settings_of(
    buy_in_cents=20_01,
    fee_cents=2_00,
    bounty_cents=5_01,
    progressive=True,
    guarantee_cents=200_00,
    max_entries=FIELD,
    once=True,
    seats=3,
    levels=[level(50, 100, 10, length_ms=4_000)],
    action_ms=10_000,
    between_hands_ms=50,
)
_ALL_IN_SHARE = 0.3


class TournamentLoad:
    def __init__(self, load, dealers, terminal, funded):
        self._load, self._acknowledged = load, load.acknowledged
        self._pit, self._terminal = Tournaments(dealers), terminal
        self._players = {each.player_id: Player(each.token) for each in funded}
        self._numbers = count()

    async def run(self):
        """The event in play is finished before the load ends."""
        while not self._load.is_leaving:
            own_id = await self._pit.create("cup", _SETTINGS)
            await asyncio.gather(*(self._take_part(own_id, each) for each in self._players))

    async def _take_part(self, own_id, player_id):
        acknowledged = self._acknowledged
        entry = TournamentEntry(self._terminal, own_id, self._players[player_id])
        await entry.register()
        acknowledged.balances[player_id] -= entry_cents(_SETTINGS)
        async for seat in entry.seats():
            await self._play_at(seat, player_id)
        # A bounty can still come after a player's place, so wait for the end.
        async with aclosing(entry.watch()) as summaries:
            *_, last = [summary async for summary in summaries]
        told = last.own.standing
        acknowledged.places.append((own_id, entry.number, player_id, told.place, told.prize_cents))
        acknowledged.balances[player_id] += told.prize_cents + told.bounties_won_cents

    async def _play_at(self, seat, player_id):
        seat.on_turn(lambda turn: self._load.start(self._act(seat, turn, player_id)))
        while not seat.has_left:
            await seat.until(lambda: seat.has_left or seat.sitting_out)
            # A long outage has timed them out. They may be moved or out before this arrives.
            if not seat.has_left:
                with suppress(Refused):
                    await seat.sit_in()
                await self._load.think()

    async def _act(self, seat, turn, player_id):
        load, table_id = self._load, seat.table.id
        await load.think()
        if not (seat.turn and seat.turn.decision == turn.decision):
            return
        is_all_in = load.is_leaving or load.random.random() < _ALL_IN_SHARE
        option = turn.legal_actions[-1] if is_all_in else load.random.choice(turn.legal_actions[:2])
        action = Action(kind=option.kind, amount_cents=option.max_cents)
        tables = Tables(self._terminal.dealers.as_bearer(self._players[player_id]))
        request_id = f"act-{next(self._numbers)}"
        try:
            receipt = await tables.act(
                table_id, seat.sitting, turn.decision, action, request_id=request_id
            )
        except Refused as refused:
            if refused.reason not in TOO_LATE:
                raise
        else:
            done = table_id, receipt.version
            self._acknowledged.tournament_actions[f"{player_id}/{request_id}"] = done
