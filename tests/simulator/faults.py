"""What goes wrong, and how often. Each seed has a mix of its own, with some kinds left out."""

from collections import Counter

# The chance for each message, query, commit or seal.
CHANCES = {
    "request_lost": 0.015,
    "request_repeated": 0.15,
    "request_delayed": 0.03,
    "answer_lost": 0.015,
    "answer_delayed": 0.015,
    "call_cancelled": 0.06,
    "stream_cut": 0.005,
    "query_failed": 0.008,
    "query_slow": 0.004,
    "commit_refused": 0.002,
    "commit_doubtful_lost": 0.002,
    "commit_doubtful_stored": 0.003,
    "commit_doubtful_late": 0.002,
    "crash_in_commit": 0.002,
    "freeze_in_commit": 0.001,
    "stop_in_commit": 0.001,
    "ranks_at_a_deadline": 0.25,
    "table_error": 0.015,
    "publish_cut_short": 0.03,
    "publish_ack_lost": 0.03,
    "bus_message_lost": 0.1,
    "bus_message_repeated": 0.05,
    "bus_message_delayed": 0.05,
}

# The chance for each tenth of a second.
TIMED_CHANCES = {
    "crash": 0.008,
    "power_cut": 0.002,
    "clean_stop": 0.006,
    "freeze_past_lease": 0.004,
    "freeze_briefly": 0.008,
    "clock_jump": 0.004,
    "clock_set_wrong": 0.008,
    "clock_set_right": 0.008,
    "store_outage": 0.003,
    "derived_data_dropped": 0.003,
    "forged_entry": 0.004,
    "evaluator_outage": 0.005,
    "wallet_outage": 0.004,
    "bus_outage": 0.004,
    "bus_wiped": 0.004,
    "bus_tail_lost": 0.006,
}


class TableError(Exception):
    """Stands for any bug that strikes at one table, halfway through an event."""


class Faults:
    def __init__(self, rng, note, only=None):
        """`only` gives the chances of some kinds, in place of a mix of all."""
        self.counts = Counter()
        self._rng, self._note = rng, note
        kinds = CHANCES | TIMED_CHANCES
        self._chances = {kind: kinds[kind] * rng.choice((0, 1, 1, 4)) for kind in kinds}
        if only:
            self._chances = dict.fromkeys(kinds, 0) | only

    def strikes(self, kind):
        if self._rng.random() >= self._chances[kind]:
            return False
        self.counts[kind] += 1
        self._note("fault", kind)
        return True

    def transit_ms(self, delay_kind=None):
        """How long one leg of a trip takes. A delayed message is overtaken by later ones."""
        if delay_kind and self.strikes(delay_kind):
            return self._rng.randint(10, self._rng.choice((100, 1_000, 6_000)))
        return int(self._rng.random() * 4)

    def stop(self):
        self._chances = dict.fromkeys(self._chances, 0)
