"""The group commit of a dealer that traces. One that does not trace runs none of this."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from croupier import tracing
from croupier.journal import Entry, Writer
from croupier_dealer.storage.group_commit import GroupCommit

_ENDS_A_HAND = ("showdown", "void")


class TracedGroupCommit(GroupCommit):
    """Shows each commit in the traces that caused its entries.

    A showdown may come from a timer or from the evaluator's answer, outside any call. It then
    belongs to the trace of the hand's last sampled action.
    """

    def __init__(
        self,
        writer: Writer,
        publish: Callable[[Sequence[Entry]], None],
        on_traced: Callable[[Sequence[Entry], str], None],
    ) -> None:
        """`on_traced` is given the committed entries of one trace, and their commit's span."""
        super().__init__(writer, publish)
        self._on_traced = on_traced
        self._by_trace: dict[str, list[Entry]] = defaultdict(list)
        self._last_actions: dict[str, str] = {}

    def add(self, entry: Entry) -> None:
        super().add(entry)
        trace = tracing.sampled()
        if entry.kind in _ENDS_A_HAND:
            last_action = self._last_actions.pop(entry.stream, "")
            trace = trace or last_action
        elif trace and entry.request and entry.kind in ("bet", "withdraw"):
            self._last_actions[entry.stream] = trace
        if trace:
            self._by_trace[trace].append(entry)

    def trace_of_hand(self, table_id: str) -> str:
        return self._last_actions.get(table_id, "")

    async def _commit(self, entries: list[Entry]) -> None:
        by_trace, self._by_trace = self._by_trace, defaultdict(list)
        with tracing.shared("commit", by_trace) as spans:
            for trace, span in spans.items():
                first = by_trace[trace][0]
                span.note(entry=f"{first.log}:{first.position}", batch_entries=len(entries))
            await super()._commit(entries)
        for trace, span in spans.items():
            self._on_traced(by_trace[trace], span.traceparent)
