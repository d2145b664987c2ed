"""Each player's places on waiting lists, and the table that the pit last moved them to.

They come from the control log, which the console follows anyway. So every open terminal can ask
every few seconds without a call to any service.
"""

import asyncio
from typing import NamedTuple

from croupier.runtime.control import Control
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.waiting_list_pb2 import ListJoined

# A move can be over before the terminal next asks, so it is remembered for this long.
_REMEMBER_MOVE_S = 120.0


class Place(NamedTuple):
    joined: ListJoined
    # 1 for the next to be called.
    number: int


class Places:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._by_player: dict[str, list[Place]] = {}
        self._indexed_at = -1
        self._moves: dict[str, ListJoined] = {}
        control.on_change(self._note_move)

    def of(self, player_id: str) -> list[Place]:
        if self._indexed_at != self._control.position:
            self._index()
        return self._by_player.get(player_id, [])

    def on_list(self, player_id: str, list_id: str) -> Place | None:
        return next((each for each in self.of(player_id) if each.joined.list_id == list_id), None)

    def recent_move(self, player_id: str) -> ListJoined | None:
        return self._moves.get(player_id)

    def concern(self, player_id: str) -> bool:
        """Whether the player waits for a seat, or has just been moved."""
        return bool(self.of(player_id) or self.recent_move(player_id))

    def _index(self) -> None:
        self._by_player, self._indexed_at = {}, self._control.position
        lengths: dict[str, int] = {}
        # A player who is being moved goes before the list.
        places = (ticket.place for ticket in self._control.tickets.values())
        for joined in sorted(places, key=lambda joined: not joined.table_id):
            number = lengths[joined.list_id] = lengths.get(joined.list_id, 0) + 1
            self._by_player.setdefault(joined.player_id, []).append(Place(joined, number))

    def _note_move(self, event: ControlEvent) -> None:
        if (move := event.list_joined).table_id:
            self._moves[move.player_id] = move
            asyncio.get_running_loop().call_later(_REMEMBER_MOVE_S, self._forget, move)

    def _forget(self, move: ListJoined) -> None:
        if self._moves.get(move.player_id) is move:
            del self._moves[move.player_id]
