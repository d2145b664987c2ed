"""Works out every contribution, prize and transfer again, and names a jackpot that is off.

`SettlementCheck` compares each claim with its showdown, and `BooksCheck` each movement with its
postings.
"""

from collections.abc import Iterable

from croupier.games.registry import UnknownGame
from croupier.jackpots import orders
from croupier.jackpots.play import book_claim, claim_fault, return_prize
from croupier.jackpots.pools import FACTS, ORDERED_FACTS, PLAYED_FACTS, present_id
from croupier.jackpots.tables import copy_at
from croupier.journal.entry import Entry
from croupier.ledger import accounts
from croupier.ledger.postings import held_account
from croupier.refusals import Refused
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.jackpot_pb2 import JackpotClaim
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import Check, differences, finding
from croupier_auditor.checks.ledger_state import LedgerProjection

_Mismatch = tuple[str, str]


def jackpot_finding(
    projection: LedgerProjection, entry: Entry, event: LedgerEvent, name: str
) -> Finding | None:
    """What is wrong with a ledger entry of any kind, by the books before it."""
    due = projection.jackpot_register.due
    if due and name not in PLAYED_FACTS:
        mismatch: _Mismatch | None = f"an entry that books {due[0]}", name
    elif name in FACTS or event.jackpots or name == "win_rejected":
        mismatch = _movement_mismatch(projection, event, name)
    elif name == "terms_noted":
        mismatch = _terms_mismatch(projection, event)
    else:
        return None
    if mismatch is None:
        return None
    found = finding(Check.JACKPOT, entry, *mismatch, due[0].hand if due else 0)
    found.table_id = due[0].table_id if due else event.table_id
    return found


def fault_of_claim(projection: LedgerProjection, table_id: str, claim: JackpotClaim) -> str | None:
    return claim_fault(projection.jackpots, claim, _players(projection, table_id, claim))


def _movement_mismatch(
    projection: LedgerProjection, event: LedgerEvent, name: str
) -> _Mismatch | None:
    stated = LedgerEvent(table_id=event.table_id, jackpots=event.jackpots)
    getattr(stated, name).CopyFrom(getattr(event, name))
    try:
        due = _due_event(projection, stated, name)
    except Refused as refused:
        due = refused.message
    except UnknownGame as unknown:
        due = str(unknown)
    if isinstance(due, str):
        return f"no {name} of {_named([stated])}", due
    if due == stated:
        return None
    expected, actual = differences(due, stated)
    return f"{_named([due, stated])}: {expected}", actual


def _due_event(projection: LedgerProjection, stated: LedgerEvent, name: str) -> LedgerEvent | str:
    """The event that the rules give in this one's place, or why they give none."""
    pools = projection.jackpots
    if name in PLAYED_FACTS:
        return _due_booking(projection)
    if name in ORDERED_FACTS:
        return orders.decide_again(pools, name, stated)
    if name != "win_rejected":
        return "one that moves a jackpot's money"
    due = LedgerEvent(table_id=stated.table_id, win_rejected=stated.win_rejected)
    win = due.win_rejected
    win.jackpot_id = projection.jackpot_register.prizes.get(held_account(win), "")
    if present_id(pools, win.jackpot_id) in pools:
        due.jackpots.append(return_prize(pools, win))
    return due


def _due_booking(projection: LedgerProjection) -> LedgerEvent | str:
    if not (due := projection.jackpot_register.due):
        return "one that no settled hand calls for"
    table_id, hand, claim = due[0].table_id, due[0].hand, due[0].claim
    players = _players(projection, table_id, claim)
    pools = projection.jackpots
    return claim_fault(pools, claim, players) or book_claim(pools, table_id, hand, claim, players)


def _terms_mismatch(projection: LedgerProjection, event: LedgerEvent) -> _Mismatch | None:
    """Checks that a table plays by terms that its jackpot has had. A table may lag behind."""
    settings = event.terms_noted.settings
    offered = projection.jackpot_register.offered.get(settings.jackpot_id, ())
    if (terms := copy_at(settings)) is None or terms.SerializeToString().hex() in offered:
        return None
    return f"the terms of jackpot {settings.jackpot_id}", "terms that it has never had"


def _players(projection: LedgerProjection, table_id: str, claim: JackpotClaim) -> dict[int, str]:
    """By sitting, those in the claim who have bought chips."""
    chips = {hit.sitting: accounts.chips(table_id, hit.sitting) for hit in claim.hits}
    return {each: projection.owners[it] for each, it in chips.items() if it in projection.owners}


def _named(events: Iterable[LedgerEvent]) -> str:
    names = {moved.jackpot_id for event in events for moved in event.jackpots}
    return f"jackpot {' and '.join(sorted(names))}" if names else "a jackpot"
