"""Everything that the clients were told. The floor is judged by this, not by its own records."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from croupier.runtime.wall_clock import now_ms

# The table chose for a player who was leaving, or whom a long outage kept away.
TOO_LATE = ("DECISION_CLOSED", "NOT_YOUR_TURN", "NO_SUCH_SITTING")


@dataclass
class Acknowledged:
    # By table, in the order received.
    events: dict = field(default_factory=lambda: defaultdict(list))
    # The table and the version, by "<player>/<request id>".
    actions: dict = field(default_factory=dict)
    tournament_actions: dict = field(default_factory=dict)
    # (tournament, entry, player, place, prize in cents)
    places: list = field(default_factory=list)
    # (table, sitting)
    sittings: list = field(default_factory=list)
    # (table, sitting, cents)
    buy_ins: list = field(default_factory=list)
    cash_outs: list = field(default_factory=list)
    # The receipt or the refusal's reason, by the cage's request id.
    cash: dict = field(default_factory=dict)
    # By (table, hand, sitting).
    cards: dict = field(default_factory=dict)
    # What each player must have once they have left the tables.
    balances: Counter = field(default_factory=Counter)
    # When each table last finished a hand, and when a new dealer last took it up.
    showdown_ms: Counter = field(default_factory=Counter)
    restarted_ms: Counter = field(default_factory=Counter)
    hands_taken_over: int = 0

    @property
    def commands(self):
        at_tables = self.actions, self.sittings, self.buy_ins, self.cash_outs
        return sum(map(len, (*at_tables, self.tournament_actions, self.places, self.cash)))

    def record_update(self, update, action_ms):
        table_id = update.table_id
        for event in update.events:
            self.events[table_id].append(event.SerializeToString())
            if event.HasField("showdown"):
                self.showdown_ms[table_id] = event.time_ms
            elif event.HasField("clocks_restarted"):
                self.restarted_ms[table_id] = event.time_ms
                self.hands_taken_over += bool(event.hand)
        for turn in update.turns:
            fresh_until_ms = self.restarted_ms[table_id] + action_ms
            assert now_ms() + turn.time_left_ms >= fresh_until_ms, f"{table_id} kept an old clock"
        for own in update.own:
            if own.cards:
                first = self.cards.setdefault((table_id, own.hand, own.sitting), own.cards)
                assert own.cards == first, f"a player's cards changed at {table_id}"
