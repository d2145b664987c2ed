"""Table events as the rules pass them around, and the kind that each is filed under."""

from typing import NamedTuple

from croupier.v1.events_pb2 import TableEvent, TablePrivate

_FACTS_BY_KIND = {
    "hand": ("hand_started", "bets_closed"),
    "deal": (
        "cards_dealt",
        "hands_shown",
        "hand_shown",
        "card_reported",
        "deal_confirmed",
        "result_confirmed",
    ),
    "bet": ("blind_posted", "player_acted", "bets_placed", "bet_let_ride", "show_chosen"),
    "withdraw": ("bet_withdrawn",),
    "showdown": ("showdown",),
    "void": ("hand_voided",),
    "seat": ("player_queued", "player_sat", "sat_out", "sat_in", "round_passed", "leave_requested"),
    "chips": ("buy_in_requested", "chips_bought", "buy_in_refused", "player_left"),
    "table": (
        "table_opened",
        "settings_scheduled",
        "settings_changed",
        "status_changed",
        "freeze_changed",
        "clocks_restarted",
        "clock_stepped",
    ),
    "croupier": ("croupier_changed",),
    "ruling": ("rescan_ordered", "card_corrected", "card_exposed", "board_returned"),
    "alert": ("deal_overdue",),
}
KINDS = {fact: kind for kind, facts in _FACTS_BY_KIND.items() for fact in facts}

_decode_event, _decode_private = TableEvent.FromString, TablePrivate.FromString


class Fact(NamedTuple):
    """A public event, and what only the journal keeps beside it."""

    event: TableEvent
    private: TablePrivate | None = None

    @classmethod
    def decode(cls, body: bytes, private: bytes) -> "Fact":
        parts = _decode_event(body), _decode_private(private) if private else None
        # The named tuple's own constructor is written in Python, and takes three times as long.
        return tuple.__new__(cls, parts)


class UnknownEvent(Exception):
    def __init__(self, event: TableEvent, what: str = "an event of an unknown type") -> None:
        super().__init__(
            f"Table {event.table_id} has {what} at version {event.version}."
            " A newer release of Croupier may have written it"
        )


class UnknownVersion(UnknownEvent):
    """A hand names a version of the rules or of the shuffle that this release does not have."""


def seal_context(table_id: str, hand: int) -> bytes:
    """Binds a sealed secret to its hand, so that it cannot be moved to another."""
    return f"{table_id}/{hand}".encode()
