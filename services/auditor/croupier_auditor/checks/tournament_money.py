"""The ledger entry that each of a tournament's events calls for."""

from croupier.ledger.tournaments import PAYOUT_FACTS, PURCHASE_FACTS
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import differences
from croupier_auditor.checks.observer import TournamentEntry

# The ledger's facts that answer a tournament's event.
ANSWERS = frozenset(
    (
        *("tournament_noted", "purchase_declined", "overlay_posted", "tournament_closed"),
        *("payout_refused", *PURCHASE_FACTS.values(), *PAYOUT_FACTS.values()),
    )
)
PURCHASE_ANSWERS = frozenset(("purchase_declined", *PURCHASE_FACTS.values()))


def mismatch(claim: TournamentEntry, answer: LedgerEvent, name: str) -> tuple[str, str] | None:
    """What was expected and what was found, or None if they agree. `BooksCheck` checks postings."""
    event, private = claim.fact
    if name == "payout_refused":
        return f"a {claim.name} that the wallet accepts", answer.payout_refused.fault
    due, player_id = LedgerEvent(tournament_id=event.tournament_id), private and private.player_id
    match claim.name:
        case "announced":
            due.tournament_noted.guarantee_cents = event.announced.settings.guarantee_cents
        case "overlay_changed":
            due.overlay_posted.amount_cents = event.overlay_changed.amount_cents
        case "ended":
            due.tournament_closed.fees_cents = event.ended.fees_cents
        case "purchase_requested" if name == "purchase_declined":
            due.player_id, due.purchase_declined.entry = player_id or "", event.entry
            due.purchase_declined.refusal.CopyFrom(answer.purchase_declined.refusal)
        case _:
            asked = event.purchase_requested
            fact = PAYOUT_FACTS.get(event.paid.kind) or PURCHASE_FACTS.get(asked.kind)
            money, due.player_id = getattr(due, fact or "prize_paid"), player_id or ""
            money.entry = event.entry
            cost_cents = asked.pool_cents + asked.fee_cents + asked.bounty_cents
            money.amount_cents = event.paid.amount_cents or cost_cents
    stated = LedgerEvent(
        tournament_id=answer.tournament_id,
        table_id=answer.table_id,
        player_id=answer.player_id,
        **{name: getattr(answer, name)},
    )
    return None if due == stated else differences(due, stated)


def closing_texts(closing: TournamentEntry, answer: LedgerEvent, name: str) -> tuple[str, str]:
    """The wallet's answer to a purchase as the ledger has it, and as the tournament does."""
    event = closing.fact.event
    entry = getattr(getattr(answer, name), "entry", 0)
    return (
        _closing(answer.tournament_id, entry, granted=name != "purchase_declined"),
        _closing(event.tournament_id, event.entry, granted=event.purchase_answered.granted),
    )


def _closing(tournament_id: str, entry: int, *, granted: bool) -> str:
    return f"a purchase {'granted' if granted else 'declined'} for entry {entry} of {tournament_id}"
