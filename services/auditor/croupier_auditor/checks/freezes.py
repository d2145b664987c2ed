"""What the wallet must set aside at a frozen table, and what it must post at the release."""

from contextlib import suppress

from croupier.games.registry import UnknownGame
from croupier.jackpots.play import is_borne_out
from croupier.journal.entry import LEDGER_LOG
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, house_account
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import Check, finding_in_log
from croupier_auditor.checks.jackpots import fault_of_claim
from croupier_auditor.checks.ledger_state import Freeze, LedgerProjection, SetAside


def due_aside(projection: LedgerProjection, event: TableEvent) -> SetAside:
    """What the wallet must set aside for a showdown or a leaving at a frozen table.

    A sitting that bought no chips is owed nothing.
    """
    table_id, due = event.table_id, SetAside()
    before = freeze.aside if (freeze := projection.freezes.get(table_id)) else SetAside()
    if event.HasField("player_left"):
        chips = accounts.chips(table_id, event.sitting)
        if chips in projection.owners and chips not in before.left:
            return SetAside({chips: event.player_left.cash_out_cents}, {chips})
    for result in event.showdown.results:
        if (chips := accounts.chips(table_id, result.sitting)) in projection.owners:
            cents = before.counted_cents.get(chips, projection.balances.get(chips, 0))
            due.counted_cents[chips] = due.counted_cents.get(chips, cents) + result.net_cents
            due.owe(accounts.held(table_id, event.hand, result.sitting), max(result.held_cents, 0))
    # A leaving, or a showdown of an unknown game, owes no house account anything.
    with suppress(UnknownGame):
        due.owe(house_account(event.showdown), event.showdown.house_cents)
    register = projection.jackpot_register
    fits = not fault_of_claim(projection, table_id, event.showdown.jackpot)
    if fits and is_borne_out(register.settings_of(table_id), register.last_hand(table_id), event):
        due.add_claim(table_id, event.hand, event.showdown.jackpot)
    return due


def due_at_release(projection: LedgerProjection, event: LedgerEvent) -> Postings:
    """The postings that a table's release must make, sorted, without the errors account.

    Supervisors may correct the count only of a player who has left.
    """
    aside = projection.freezes[event.table_id].aside
    due = {
        chips: cents - projection.balances.get(chips, 0)
        for chips, cents in aside.counted_cents.items()
    }
    for change in event.freeze_lifted.changes:
        chips = accounts.chips(event.table_id, change.sitting)
        if change.corrected and chips in aside.left:
            due[chips] = change.amount_cents
    return sorted((account, cents) for account, cents in (due | aside.owed_cents).items() if cents)


def aside_in_cents(aside: SetAside) -> str:
    counts = (
        f"{chips} {'leaves with' if chips in aside.left else 'has'} {cents}"
        for chips, cents in aside.counted_cents.items()
    )
    owed = (f"{account} {cents:+}" for account, cents in aside.owed_cents.items())
    return f"set aside: {', '.join((*counts, *owed, *map(str, aside.jackpot_claims))) or 'nothing'}"


def freeze_finding(table_id: str, freeze: Freeze, release: LedgerEvent | None = None) -> Finding:
    actual = f"the wallet froze it: {freeze.fault or 'it gave no cause'}"
    if release:
        corrected = sum(change.corrected for change in release.freeze_lifted.changes)
        how = f"with {corrected} of its counts corrected" if corrected else "by its own count"
        actual += f". {release.actor_id} and {release.approver_id} released it {how}"
    found = finding_in_log(Check.FREEZE, LEDGER_LOG, freeze.position, "a table in play", actual)
    found.time_ms, found.table_id, found.hand = freeze.time_ms, table_id, freeze.hand
    return found
