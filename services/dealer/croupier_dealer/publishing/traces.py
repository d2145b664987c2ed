"""The traces of events that are committed and not yet published. They are kept only in memory."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from croupier import tracing
from croupier.bus import Message
from croupier.journal import Entry

# During a long outage of the bus the oldest are forgotten, and are later published with no trace.
_MOST_KEPT = 50_000


class UnpublishedTraces:
    def __init__(self) -> None:
        self._by_id = OrderedDict[str, str]()

    def keep(self, entries: Sequence[Entry], traceparent: str) -> None:
        for entry in entries:
            if entry.stream != entry.log:
                self._by_id[f"{entry.log}:{entry.position}"] = traceparent
        while len(self._by_id) > _MOST_KEPT:
            self._by_id.popitem(last=False)

    @contextmanager
    def publishing(self, messages: Sequence[Message]) -> Iterator[dict[str, str]]:
        """Spans a publication. Gives the `traceparent` header of each traced message, by its id."""
        known = self._by_id
        parents = {id_: known[id_] for _, id_, _ in messages if id_ in known} if known else {}
        with tracing.shared("publish", parents.values(), "PRODUCER") as spans:
            yield {id_: spans[parent].traceparent for id_, parent in parents.items() if spans}
        for id_ in parents:
            known.pop(id_, None)
