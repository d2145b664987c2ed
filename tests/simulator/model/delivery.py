"""What the bus holds: each log's events in order, at least once, and only once stored."""

from collections import Counter

from croupier.bus import MARKER_PREFIX, subject_of
from tests.simulator.model.guarantees import Guarantee, require


class Delivery:
    def __init__(self, history):
        self._history = history
        # By log: how many of its events the stream holds.
        self._held = Counter()

    def published(self, message):
        subject, message_id, body = message
        if subject.startswith(MARKER_PREFIX):
            return
        log, _, position = message_id.partition(":")
        entries, held = self._history.table_entries[log], self._held[log]
        if held and int(position) <= entries[held - 1].position:
            return
        is_stored = entries and int(position) <= entries[-1].position
        require(is_stored, Guarantee.STORED, "an event is published before its commit", message_id)
        entry = entries[held]
        require(entry.position == int(position), Guarantee.STREAMS, "the bus skips", message_id)
        is_same = (subject, body) == (subject_of(entry.stream, entry.kind), entry.body)
        require(is_same, Guarantee.STORED, "the bus differs from the journal", message_id)
        self._held[log] += 1

    def recount(self, messages):
        self._held.clear()
        for message in messages:
            self.published(message)

    def missing(self):
        logs = self._history.table_entries
        return [log for log, entries in logs.items() if self._held[log] < len(entries)]
