"""Checks that a table log and the ledger agree.

A claim is a table event that the wallet must answer, such as a showdown. The wallet answers each
once, in its log's order, and the dealer cites the wallet's answer to each buy-in. Either log may be
read ahead of the other, so each side waits here for its match.
"""

from collections import deque
from collections.abc import Iterator

from croupier.games.registry import UnknownGame
from croupier.journal.entry import LEDGER_LOG, Entry
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, held_account, showdown_postings
from croupier.tournaments.events import PURSE
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import HandSettled, LedgerEvent
from croupier_auditor.checks import tournament_money
from croupier_auditor.checks.books import in_cents
from croupier_auditor.checks.findings import NEGLECTED, Check, Report, differences, finding
from croupier_auditor.checks.freezes import aside_in_cents, due_aside
from croupier_auditor.checks.ledger_state import LedgerProjection, SetAside
from croupier_auditor.checks.observer import Recorded, TableEntry, TournamentEntry
from croupier_auditor.checks.settlement_lag import WalletActivity

# The table events that the ledger answers, and how it may.
_ANSWERS = {
    "showdown": ("hand_settled", "event_set_aside"),
    "buy_in_requested": ("buy_in_granted", "buy_in_declined"),
    "player_left": ("cashed_out", "event_set_aside"),
    "table_opened": ("terms_noted",),
    "settings_changed": ("terms_noted",),
}
_CLOSED_BY = {"buy_in_granted": "chips_bought", "buy_in_declined": "buy_in_refused"}

NEED_A_CAUSE = frozenset(name for names in _ANSWERS.values() for name in names).union(
    tournament_money.ANSWERS
)


class SettlementCheck:
    """Matches one table log's events with the ledger's answers."""

    def __init__(self, report: Report, projection: LedgerProjection) -> None:
        self.claims: deque[Recorded] = deque()
        self._report, self._projection = report, projection
        # The wallet's answers to buy-ins, and the table events that cite them, by ledger position.
        self._answers: dict[int, tuple[Entry, LedgerEvent]] = {}
        self._closings: dict[int, Recorded] = {}

    def open_entries(self) -> Iterator[Entry]:
        """What still waits for its match."""
        yield from (recorded.entry for recorded in (*self.claims, *self._closings.values()))
        yield from (entry for entry, _ in self._answers.values())

    def add_table_event(self, recorded: Recorded) -> None:
        """Takes an event of a cash table, or a tournament's own."""
        if recorded.name in _ANSWERS or recorded.entry.kind == PURSE:
            self.claims.append(recorded)
        elif recorded.name in _CLOSED_BY.values() or recorded.name == "purchase_answered":
            private = recorded.fact.private
            position = private.cause.position if private else 0
            if self._closings.setdefault(position, recorded) is not recorded:
                self._report_no_answer(position, recorded)
            self._match_buy_in(position)

    def add_answer(self, entry: Entry, event: LedgerEvent) -> None:
        self._answers[entry.position] = entry, event
        self._match_buy_in(entry.position)

    def pass_over(self, position: int) -> None:
        """Reports the claims before this position of the table log, which the ledger skipped."""
        while self.claims and self.claims[0].entry.position < position:
            if needs_answer(claim := self.claims.popleft()):
                self._report_unsettled(claim, "none")

    def settle(self, entry: Entry, event: LedgerEvent, name: str, postings: Postings) -> None:
        """Compares a ledger entry with the table event that it cites.

        The table log must have been read as far as that event, and the books up to this entry.
        """
        cause = event.cause
        self.pass_over(cause.position)
        if name in _CLOSED_BY or name in tournament_money.PURCHASE_ANSWERS:
            self.add_answer(entry, event)
        if not self.claims or self.claims[0].entry.position != cause.position:
            actual = f"{cause.log} {cause.position} is settled already, or is no such event"
            self._report(
                finding(Check.CITATION, entry, "a cause that waits for the wallet", actual)
            )
            return
        claim = self.claims.popleft()
        if cause.hash != claim.entry.hash:
            check, texts = Check.CITATION, (f"hash {claim.entry.hash.hex()}", cause.hash.hex())
        elif mismatch := _mismatch(self._projection, claim, event, name, postings):
            check, texts = Check.POSTINGS, mismatch
        else:
            return
        found = finding(check, entry, *texts, claim.hand)
        found.table_id, found.version = claim.entry.stream, claim.entry.version
        self._report(found)

    def ledger_ended(self, activity: WalletActivity) -> None:
        first = next(filter(needs_answer, self.claims), None)
        if first and activity.has_neglected(first.entry):
            self._report_unsettled(first, NEGLECTED)
        # Reports buy-ins whose cited answer never came. A dealer cites only what is committed, so
        # no later entry can be the answer.
        for position, recorded in self._closings.items():
            self._report_no_answer(position, recorded)
        self._closings.clear()

    def _match_buy_in(self, position: int) -> None:
        if position not in self._answers or position not in self._closings:
            return
        (entry, answer), recorded = self._answers.pop(position), self._closings.pop(position)
        private, name = recorded.fact.private, answer.WhichOneof("fact") or ""
        if isinstance(recorded, TournamentEntry):
            due, got = tournament_money.closing_texts(recorded, answer, name)
        else:
            due, got = _closing_texts(recorded, answer, name)
        if due != got:
            self._report(
                finding(Check.CITATION, recorded.entry, f"{due}, as ledger {position} says", got)
            )
        elif private and (private.cause.log, private.cause.hash) != (LEDGER_LOG, entry.hash):
            self._report_no_answer(position, recorded)

    def _report_unsettled(self, claim: Recorded, actual: str) -> None:
        expected, hand = f"a ledger entry for this {claim.name}", claim.hand
        self._report(finding(Check.CITATION, claim.entry, expected, actual, hand))

    def _report_no_answer(self, position: int, recorded: Recorded) -> None:
        actual = f"ledger {position} is no such answer" if position else "no citation"
        self._report(finding(Check.CITATION, recorded.entry, "the wallet's answer", actual))


def needs_answer(claim: Recorded) -> bool:
    """Whether the wallet must answer a claim. It need not when a player leaves with no chips."""
    if isinstance(claim, TournamentEntry):
        return True
    return claim.name != "player_left" or claim.fact.event.player_left.cash_out_cents != 0


def _closing_texts(closing: TableEntry, answer: LedgerEvent, name: str) -> tuple[str, str]:
    """The wallet's answer to a buy-in as the ledger has it, and as the table does."""
    event, sitting = closing.fact.event, getattr(getattr(answer, name), "sitting", 0)
    granted_cents, bought_cents = (
        answer.buy_in_granted.amount_cents,
        event.chips_bought.amount_cents,
    )
    return (
        _closing(_CLOSED_BY.get(name, name), answer.table_id, sitting, granted_cents),
        _closing(closing.name, event.table_id, event.sitting, bought_cents),
    )


def _closing(name: str, table_id: str, sitting: int, cents: int) -> str:
    return f"{name} of {cents} for sitting {sitting} at {table_id}"


def _mismatch(
    projection: LedgerProjection,
    claim: Recorded,
    answer: LedgerEvent,
    name: str,
    postings: Postings,
) -> tuple[str, str] | None:
    if isinstance(claim, TournamentEntry):
        return tournament_money.mismatch(claim, answer, name)
    event, private = claim.fact
    if name not in _ANSWERS[claim.name] or answer.table_id != event.table_id:
        expected = f"{' or '.join(_ANSWERS[claim.name])} at {event.table_id}"
        return expected, f"{name} at {answer.table_id}"
    fact, asked = getattr(answer, name), getattr(event, claim.name)
    match name:
        case "hand_settled":
            try:
                due = showdown_postings(event.table_id, event.hand, asked)
            except UnknownGame:
                return "event_set_aside, as the showdown is of no known game", name
            if due != postings:
                return in_cents(due), in_cents(postings)
            return _listing_mismatch(event, fact, due)
        case "terms_noted":
            return (
                None
                if fact.settings == asked.settings
                else differences(asked.settings, fact.settings)
            )
        case "event_set_aside":
            owed, noted = due_aside(projection, event), SetAside.of(answer)
            return None if owed == noted else (aside_in_cents(owed), aside_in_cents(noted))
    cents = asked.cash_out_cents if name == "cashed_out" else asked.amount_cents
    expected = f"{cents} for {private.player_id if private else ''} in sitting {event.sitting}"
    actual = f"{fact.amount_cents} for {answer.player_id} in sitting {fact.sitting}"
    return None if expected == actual else (expected, actual)


def _listing_mismatch(
    event: TableEvent, settled: HandSettled, postings: Postings
) -> tuple[str, str] | None:
    """Checks the entry's held wins and claim on a jackpot, which the later entries go by."""
    if settled.hand != event.hand:
        return f"hand {event.hand}", f"hand {settled.hand}"
    if (claim := event.showdown.jackpot) != settled.jackpot:
        expected, actual = differences(claim, settled.jackpot)
        return f"jackpot {claim.jackpot_id or settled.jackpot.jackpot_id}: {expected}", actual
    held = [posting for posting in postings if posting[0].startswith(accounts.HELD)]
    listed = [(held_account(win), win.amount_cents) for win in settled.held_wins]
    return None if held == listed else (f"a list of {in_cents(held)}", in_cents(listed))
