"""The commands of one stream as calls: timed, traced and logged as unary calls are."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from croupier.runtime.calls import Call, Details, current_call
from croupier.runtime.histograms import observe_many
from croupier.runtime.metrics import CALL_SECONDS
from croupier.v1 import dealer_pb2 as pb
from croupier_dealer.tables.registry import TableRegistry

# By a command's field, such as "DealerService/Play/BuyChips" for `buy_chips`.
_METHODS: dict[str | None, str] = {None: "DealerService/Play/Unknown"} | {
    field.name: f"DealerService/Play/{field.name.title().replace('_', '')}"
    for field in pb.Command.DESCRIPTOR.oneofs_by_name["command"].fields
}
_ACTION_SECONDS = CALL_SECONDS.labels(_METHODS["act"])

# A request's id, the version of its event, the sitting and the table. Plain values, so that the
# request is freed while it is still in the processor's cache.
PlayedAction = tuple[str, int, int, str]


class CommandCalls:
    def __init__(self, registry: TableRegistry) -> None:
        self._registry, self._stream = registry, current_call()
        self._open: dict[Call, None] = {}

    def begin(self, command: pb.Command, received: float) -> Call:
        """`received` is when the command's frame was read, by `perf_counter`."""
        name = command.WhichOneof("command")
        call = Call(_METHODS[name], self._stream.peer, received)
        call.caller = self._stream.caller
        if name:
            call.describe = partial(describe, self._registry, getattr(command, name))
        call.trace(command.traceparent)
        self._open[call] = None
        return call

    def end(self, call: Call, error: BaseException | None = None) -> None:
        if call in self._open:
            del self._open[call]
            CALL_SECONDS.labels(call.method).observe(call.end(error))

    def end_all(self, error: Exception | None) -> None:
        """Ends the calls that the stream will now never answer."""
        for call in list(self._open):
            self.end(call, error or asyncio.CancelledError())

    def time_actions(self, played: Sequence[PlayedAction], received: float) -> None:
        """Times actions that came and were answered together, and have no call of their own."""
        seconds = time.perf_counter() - received
        if seconds < Call.slow_s:
            observe_many(_ACTION_SECONDS, seconds, len(played))
        else:
            for request_id, _, sitting, table_id in played:
                request = pb.ActRequest(request_id=request_id, table_id=table_id, sitting=sitting)
                self.end(self.begin(pb.Command(act=request), received))


def describe(registry: TableRegistry, request: Any) -> Details:
    """The table and sitting of a request. The id is the caller's text unless it names a table."""
    if (table_id := getattr(request, "table_id", "")) not in registry.tables:
        return {}
    # Spans hold signed numbers.
    sitting = getattr(request, "sitting", 0)
    return {"table": table_id} | ({"sitting": sitting} if 0 < sitting < 1 << 63 else {})
