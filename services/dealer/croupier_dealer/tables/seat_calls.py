"""Calls players from the floor's waiting lists to this dealer's free seats.

The lists come from the control log, so every dealer has them. Two dealers may call one player at
once. Both seats are then held until the player takes one, which ends their place on the list.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from croupier.games.table import chips, seating
from croupier.journal import Entry
from croupier.refusals import Refused
from croupier.runtime.control import Control, Ticket
from croupier.stakes import list_id
from croupier.v1.events_pb2 import TablePrivate
from croupier_dealer.tables.live_table import LiveTable

_CHECK_EVERY_S = 0.5


class SeatCalls:
    def __init__(
        self,
        tables: Mapping[str, LiveTable],
        control: Control,
        ask_buy_in: Callable[[LiveTable, Entry], None],
    ) -> None:
        self._tables, self._control, self._ask_buy_in = tables, control, ask_buy_in
        # The tickets that have been called. One stays on its list until the wallet has read how
        # the call ended, and must not be called again meanwhile.
        self._called: set[int] = set()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            self._called &= self._control.tickets.keys()
            if self._control.tickets:
                tables = [live for live in self._tables.values() if live.table.takes_players]
                # Calls from before this dealer took their tables over.
                self._called.update(
                    s.ticket for live in tables for s in live.table.sittings.values()
                )
                # The fullest table first, so that a game in play keeps its players.
                for live in sorted(tables, key=lambda live: -len(live.table.sittings)):
                    with suppress(Refused):  # the table is then quarantined
                        self.fill(live)

    def fill(self, live: LiveTable) -> None:
        """Calls a player to each free seat of the table, while its list has any."""
        table, control = live.table, self._control
        if not control.tickets or live.ended or table.frozen or not table.takes_players:
            return
        if table.settings.tournament_id:
            return
        free = len(seating.free_seats(table))
        for ticket in self._line_for(live) if free else ():
            if not table.sitting_of(ticket.place.player_id):
                self._call(live, ticket)
                if not (free := free - 1):
                    return

    def _line_for(self, live: LiveTable) -> list[Ticket]:
        """Those whom the pit is moving to the table, and then its list."""
        table_id, own_list = live.table.id, list_id(live.table.settings)
        line = [
            ticket
            for number, ticket in self._control.tickets.items()
            if number not in self._called
            and ticket.place.list_id == own_list
            and ticket.place.table_id in ("", table_id)
        ]
        return sorted(line, key=lambda ticket: not ticket.place.table_id)

    def _call(self, live: LiveTable, ticket: Ticket) -> None:
        place, table = ticket.place, live.table
        self._called.add(place.ticket)
        live.follow_clock()
        cents = place.stack_cents - place.stack_cents % table.settings.chip_cents
        arrival = TablePrivate(ticket=place.ticket, control_position=ticket.position)
        sitting = live.play(seating.call(table, place.player_id, cents, arrival)).version
        if cents:
            request = chips.request_buy_in(table, sitting, cents, live.now_ms())
            self._ask_buy_in(live, live.play(request))
