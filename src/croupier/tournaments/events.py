"""A tournament's events as the rules pass them around, and the kind that each is filed under."""

from typing import NamedTuple

from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.tournament_pb2 import TournamentEvent

# The kind of the events that the wallet answers.
PURSE = "purse"

_FACTS_BY_KIND = {
    PURSE: ("announced", "purchase_requested", "paid", "overlay_changed", "ended"),
    "field": (
        *("purchase_answered", "unregistered", "rebuy_declined", "disqualified", "eliminated"),
        *("entries_closed", "placed", "cancelled"),
        *("deal_proposed", "deal_offered", "deal_answered", "deal_lapsed"),
    ),
    "seating": ("seats_drawn", "player_moved"),
    "round": ("hands_begun", "hand_ended"),
    "clock": ("level_begun", "break_due", "break_begun", "pause_changed", "clock_moved"),
}
KINDS = {fact: kind for kind, facts in _FACTS_BY_KIND.items() for fact in facts}


class TournamentFact(NamedTuple):
    """A public event, and what only the journal keeps beside it, such as its player."""

    event: TournamentEvent
    private: TablePrivate | None = None

    @classmethod
    def decode(cls, body: bytes, private: bytes) -> "TournamentFact":
        return cls(
            TournamentEvent.FromString(body), TablePrivate.FromString(private) if private else None
        )


class UnknownTournamentEvent(Exception):
    def __init__(self, event: TournamentEvent, what: str = "an event of an unknown type") -> None:
        super().__init__(
            f"Tournament {event.tournament_id} has {what} at version {event.version}."
            " A newer release of Croupier may have written it"
        )
