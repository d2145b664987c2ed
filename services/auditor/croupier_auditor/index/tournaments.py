"""What the index keeps of tournaments: their money from the ledger, and the pit's orders."""

from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.tournament_pb2 import TournamentEvent, TournamentSettings
from croupier_auditor.index.event_text import detail_of

# By the ledger's fact: the figure that sums it, and for a purchase the one that counts it.
_SUMS = {
    "entry_bought": "entries_cents",
    "rebuy_bought": "rebuys_cents",
    "add_on_bought": "add_ons_cents",
    "overlay_posted": "overlay_cents",
    "prize_paid": "prizes_cents",
    "bounty_paid": "bounties_cents",
    "purchase_refunded": "refunds_cents",
}
_COUNTS = {
    "entry_bought": "entry_count",
    "rebuy_bought": "rebuy_count",
    "add_on_bought": "add_on_count",
}


def tournament_figures(event: LedgerEvent, name: str) -> dict[str, int]:
    """What a ledger event adds to its tournament's row, by the fields of `TournamentFigures`."""
    if name == "tournament_closed":
        return {"fees_cents": event.tournament_closed.fees_cents}
    figures = {_SUMS[name]: getattr(event, name).amount_cents} if name in _SUMS else {}
    return figures | ({_COUNTS[name]: 1} if name in _COUNTS else {})


def tournament_note(event: TournamentEvent, order: TablePrivate) -> tuple[str, str] | None:
    """The kind and the detail of a significant event, or None for any other."""

    def detail(about: str = "", fact: TournamentEvent.Cancelled | None = None) -> str:
        return detail_of(fact, order.reason, order.approver_id, about)

    match event.WhichOneof("fact"):
        case "announced":
            kind = "tournament_created" if order.staff_id else "tournament_opened"
            return kind, detail(_terms(event.announced.settings))
        case "pause_changed":
            kind = "tournament_paused" if event.pause_changed.paused else "tournament_resumed"
            return kind, detail("with the whole floor" if event.pause_changed.for_floor else "")
        case "cancelled":
            too_few = event.cancelled.too_few
            about = "too few entries" if too_few else ""
            return "tournament_cancelled", detail(about, None if too_few else event.cancelled)
        case "disqualified":
            return "player_disqualified", detail(f"entry: {event.entry}")
    return None


def _terms(settings: TournamentSettings) -> str:
    """The name, and what concerns money. The levels would fill the line."""
    return detail_of(
        TournamentSettings(
            name=settings.name,
            buy_in_cents=settings.buy_in_cents,
            fee_cents=settings.fee_cents,
            bounty_cents=settings.bounty_cents,
            guarantee_cents=settings.guarantee_cents,
            starts_ms=settings.starts_ms,
        )
    )
