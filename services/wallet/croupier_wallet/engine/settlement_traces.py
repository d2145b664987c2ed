"""Shows each settlement in the trace of the action that caused it.

The wallet settles from the journal, which holds no trace. Only the event's message on the bus names
one, and that may come before or after the settlement. So the first of the two waits for the other.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple, NoReturn, TypeVar

from croupier import tracing
from croupier.bus import Published, watch, watch_tournaments
from croupier.journal import LEDGER_LOG, Entry
from croupier.v1.ledger_pb2 import LedgerEvent

Place = tuple[str, int]
Value = TypeVar("Value")

# Some seconds of the busiest floor. More wait only while the bus is down, or in a standby.
_MOST_WAITING = 10_000


class _Settlement(NamedTuple):
    entry: Entry
    started_ns: int
    ended_ns: int


class SettlementTraces:
    def __init__(self) -> None:
        # Both by the place of the table's event.
        self._heard = OrderedDict[Place, str]()
        self._settled = OrderedDict[Place, _Settlement]()

    async def listen(self, nats_url: str) -> NoReturn:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(watch_tournaments(nats_url, self.hear, kinds=["purse"]))
            await watch(nats_url, self.hear, kinds=("showdown", "chips"))

    def hear(self, event: Published) -> None:
        place = event.log, event.position
        settlement = self._settled.pop(place, None)
        if event.traceparent and settlement:
            _record(settlement, event.traceparent)
        elif event.traceparent:
            _keep(self._heard, place, event.traceparent)

    def note_commit(self, entries: Sequence[Entry], started_ns: int) -> None:
        ended_ns = time.time_ns()
        for entry in entries:
            if entry.log == LEDGER_LOG and (cause := LedgerEvent.FromString(entry.body).cause).log:
                place = cause.log, cause.position
                settlement = _Settlement(entry, started_ns, ended_ns)
                if traceparent := self._heard.pop(place, ""):
                    _record(settlement, traceparent)
                else:
                    _keep(self._settled, place, settlement)


def _keep(waiting: OrderedDict[Place, Value], place: Place, value: Value) -> None:
    waiting[place] = value
    if len(waiting) > _MOST_WAITING:
        waiting.popitem(last=False)


def _record(settlement: _Settlement, traceparent: str) -> None:
    if tracing.tracer:
        entry, started_ns, ended_ns = settlement
        event = LedgerEvent.FromString(entry.body)
        span = tracing.tracer.begin("settle", traceparent, "CONSUMER", at_ns=started_ns)
        span.note(outcome=entry.kind, entry=f"{entry.log}:{entry.position}", table=event.table_id)
        if hand := event.hand_settled.hand:
            span.note(hand=hand)
        span.end(at_ns=ended_ns)
