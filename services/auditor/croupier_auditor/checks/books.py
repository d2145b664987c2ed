"""The books, rebuilt from the ledger's postings."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from croupier.journal.entry import LEDGER_LOG, Entry
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, held_account, posted, postings_of, total
from croupier.plurals import counted
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.drawers import drawer_objection
from croupier_auditor.checks.findings import Check, Report, finding, finding_in_log
from croupier_auditor.checks.freezes import due_at_release, freeze_finding
from croupier_auditor.checks.jackpots import jackpot_finding
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.restores import restore_objection
from croupier_auditor.checks.reversals import reversal_objection

_RELEASES_KEPT = 100
_NEED_TWO_PEOPLE = (
    "payouts_frozen",
    "payouts_released",
    *("receipt_reversed", "drawer_filled", "drawer_dropped", "drawer_closed", "count_corrected"),
    *("bank_transferred", "vault_counted", "count_differed"),
    "balance_adjusted",
    "win_rejected",
    "freeze_lifted",
    *("jackpot_corrected", "jackpot_retired"),
)
_STOPPED_BY_A_FREEZE = ("hand_settled", "buy_in_granted", "cashed_out")


class Statement(NamedTuple):
    """The last line of a player's statement: its number, and the balance that it leaves."""

    version: int = 0
    available_cents: int = 0


class BooksCheck:
    """Checks each ledger entry by itself. `SettlementCheck` compares it with its table event."""

    def __init__(
        self,
        report: Report,
        projection: LedgerProjection,
        statement_before: Callable[[Entry], Statement],
    ) -> None:
        self.projection = projection
        # The latest freezes that two people have released.
        self.released_freezes: deque[Finding] = deque(maxlen=_RELEASES_KEPT)
        self._report, self._statement_before = report, statement_before
        self.statements: dict[str, Statement] = {}

    def balances(self) -> dict[str, int]:
        available = {account: end.available_cents for account, end in self.statements.items()}
        return self.projection.balances | available

    def check(self, entry: Entry, event: LedgerEvent, name: str, postings: Postings) -> None:
        if freeze := self.projection.freezes.get(event.table_id):
            if name in _STOPPED_BY_A_FREEZE:
                self._fault(entry, f"no {name}", f"one at {event.table_id}, which is frozen")
            elif name == "freeze_lifted":
                self._check_release(entry, event, postings)
                self.released_freezes.append(freeze_finding(event.table_id, freeze, event))
        if found := jackpot_finding(self.projection, entry, event, name):
            self._report(found)
        if name != "hand_settled":
            self._check_command(entry, event, name)
        elif off_cents := total(postings):
            self._fault(entry, "postings that add up to 0", f"they add up to {off_cents}")
        self.projection.follow(entry, event, name, postings)
        balances, stream = self.projection.balances, LEDGER_LOG
        for account, cents in postings:
            if account.startswith(accounts.PLAYER):
                stream = account
                self._check_statement(entry, event, account, cents)
            elif (
                cents < 0 and balances.get(account, 0) < 0 and not accounts.may_go_negative(account)
            ):
                self._fault(entry, f"{account} not overdrawn", f"it has {balances[account]}")
        if entry.stream != stream:
            self._report(
                finding(Check.COLUMNS, entry, f"stream {stream}", f"stream {entry.stream}")
            )

    def ledger_ended(self, position: int) -> None:
        for table_id, freeze in self.projection.freezes.items():
            self._report(freeze_finding(table_id, freeze))
        # Reports those who left a frozen table and were not cashed out. The wallet commits their
        # cash-outs with the release, so none can still be on its way.
        while self.projection.released:
            expected = f"a cash-out of {self.projection.released.pop()}, after its table's release"
            self._report(finding_in_log(Check.POSTINGS, LEDGER_LOG, position, expected, "none"))
        # The wallet commits these together too.
        if due := self.projection.unfinished():
            self._report(finding_in_log(Check.POSTINGS, LEDGER_LOG, position, due, "none"))

    def compare(self, position: int, derived: Mapping[str, int]) -> None:
        """Compares the rebuilt balances with those that the wallet saved at this position."""
        rebuilt = self.balances()
        for account in sorted(rebuilt.keys() | derived.keys()):
            due, has = rebuilt.get(account, 0), derived.get(account, 0)
            if due != has:
                expected, actual = f"{account} has {due}", f"the wallet's books give it {has}"
                self._report(finding_in_log(Check.BALANCE, LEDGER_LOG, position, expected, actual))

    def _check_command(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        if posted(event) != (due := postings_of(event)):
            self._fault(entry, in_cents(due), in_cents(posted(event)))
        elif objection := self._objection(entry, event, name):
            self._fault(entry, f"no {name}", objection)
        elif entry.stream != LEDGER_LOG:
            last = self.projection.last_receipt
            if event.receipt_number != (number := last and last + 1):
                self._fault(entry, f"receipt number {number}", f"{event.receipt_number}")

    def _check_release(self, entry: Entry, event: LedgerEvent, postings: Postings) -> None:
        made = sorted(posting for posting in postings if posting[0] != accounts.ERRORS)
        if made != (due := due_at_release(self.projection, event)):
            self._fault(entry, f"{in_cents(due)}, by the table's count", in_cents(made))

    def _objection(self, entry: Entry, event: LedgerEvent, name: str) -> str | None:
        projection, fact = self.projection, getattr(event, name)
        for rules in (restore_objection, drawer_objection, reversal_objection):
            if objection := rules(projection, event, name):
                return objection
        if objection := projection.bans.objection(event, name, projection.steady_ms(entry)):
            return objection
        match name:
            case "bar_lifted" if event.player_id in projection.barred_until_ms:
                early_ms = projection.barred_until_ms[event.player_id] - projection.steady_ms(entry)
                return f"one {early_ms} ms before the bar ends" if early_ms > 0 else None
            case "cash_deposited" | "cash_paid" if fact.amount_cents <= 0:
                return f"one of {counted(fact.amount_cents, 'cent')}"
            case "play_money_given" if not projection.demo:
                return "play money on a floor for real money"
            case "floor_opened" if projection.demo is not None:
                return "a second one"
            case "freeze_lifted" if event.table_id not in projection.freezes:
                return f"one for {event.table_id}, which is not frozen"
            # Two people approved it the first time, and `restore_objection` found it listed.
            case "balance_adjusted" if fact.lost_receipt:
                return None
            case _ if name in _NEED_TWO_PEOPLE and event.approver_id in ("", event.actor_id):
                return "one that no second person approved"
            case "cashed_out":
                chips = accounts.chips(event.table_id, fact.sitting)
                return self._not_paid_out(event, chips, fact.amount_cents)
            case "win_approved" | "win_rejected":
                return self._not_paid_out(event, held_account(fact), fact.amount_cents)
        return None

    def _not_paid_out(self, event: LedgerEvent, account: str, cents: int) -> str | None:
        """What is wrong with a payout, which must empty the account and go to its owner."""
        if (owner := self.projection.owners.get(account)) != event.player_id:
            return f"one for {event.player_id} of {owner or 'nobody'}'s {account}"
        held_cents = self.projection.balances.get(account, 0)
        return None if cents == held_cents else f"one of {cents}, and {account} has {held_cents}"

    def _check_statement(self, entry: Entry, event: LedgerEvent, account: str, cents: int) -> None:
        before = self.statements.get(account) or self._statement_before(entry)
        due = self.statements[account] = Statement(
            before.version + 1, before.available_cents + cents
        )
        if due.available_cents < 0:
            self._fault(entry, f"{account} not overdrawn", f"it has {due.available_cents}")
        elif due != (stated := Statement(entry.version, event.available_cents)):
            lines = (f"line {end.version} leaves {end.available_cents}" for end in (due, stated))
            self._fault(entry, *lines)

    def _fault(self, entry: Entry, expected: str, actual: str) -> None:
        self._report(finding(Check.POSTINGS, entry, expected, actual))


def in_cents(postings: Postings) -> str:
    return ", ".join(f"{account} {cents:+}" for account, cents in postings) or "no postings"
