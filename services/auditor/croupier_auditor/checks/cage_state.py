"""Where the drawers, reversals and shortfalls stand after a ledger entry. It judges nothing."""

from dataclasses import dataclass, field

from croupier.journal.entry import Entry
from croupier.ledger import shortfalls
from croupier.ledger.receipts import added_cents, lost_receipt, replaced_receipt
from croupier.v1.ledger_pb2 import LedgerEvent


@dataclass
class OpenDrawer:
    cashier_id: str
    last_position: int = 0


@dataclass
class DrawerRegister:
    """What is known of the drawers. What each holds is its account's balance."""

    last_number: int = 0
    open: dict[int, OpenDrawer] = field(default_factory=dict)
    # Each closed drawer whose cash has not been counted again: its count, and the drawer that the
    # cash went to, or 0 for the vault.
    standing_counts: dict[int, tuple[int, int]] = field(default_factory=dict)
    # The drawer that the last entry closed for a handover.
    handed_from: int = 0

    def follow(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        number, self.handed_from = event.drawer, 0
        if event.opens_drawer_for:
            self.open[number] = OpenDrawer(event.opens_drawer_for)
            self.last_number = max(self.last_number, number)
        if drawer := self.open.get(number):
            drawer.last_position = entry.position
        match name:
            case "drawer_closed":
                count = event.drawer_closed
                self.open.pop(number, None)
                self._counted_again(number)
                self.standing_counts[number] = count.counted_cents, count.handed_to
                self.handed_from = number if count.handed_to else 0
            case "count_corrected":
                corrected = event.count_corrected
                self.standing_counts[number] = corrected.counted_cents, corrected.handed_to
            case "vault_counted":
                self._counted_again(0)

    def _counted_again(self, place: int) -> None:
        counts = self.standing_counts.items()
        self.standing_counts = {number: count for number, count in counts if count[1] != place}


@dataclass
class Replaced:
    """What a reversal and its replacement must agree on."""

    receipt_number: int
    drawer: int
    steady_ms: int


@dataclass
class ReversalRegister:
    """The receipts that have been reversed, and how far the latest reversal's entries have come."""

    numbers: set[int] = field(default_factory=set)
    # A deposit has replaced this receipt, so its reversal is due.
    due: Replaced | None = None
    # The last entry reversed this receipt, so a payout may replace it.
    just_reversed: Replaced | None = None
    # The player whose shortfall the last entry covered.
    covered: str = ""

    def follow(self, event: LedgerEvent, name: str, clock_offset_ms: int) -> None:
        self.covered = event.player_id if name == "shortfall_covered" else ""
        self.just_reversed = None
        if name == "receipt_reversed":
            fact = event.receipt_reversed
            self.numbers.add(fact.receipt_number)
            if not self.due:
                self.just_reversed = Replaced(fact.receipt_number, event.drawer, fact.steady_ms)
        if name == "cash_deposited" and (number := event.cash_deposited.replaces):
            self.due = Replaced(number, event.drawer, event.original_ms - clock_offset_ms)
        elif not self.covered:
            self.due = None


@dataclass
class ShortfallRegister:
    """What the house has covered for each player, and what the latest reversal has to repay."""

    unpaid: dict[str, shortfalls.Shortfalls] = field(default_factory=dict)
    # By player: what that reversal and its replacement have given them, until they repay.
    given_cents: dict[str, int] = field(default_factory=dict)
    # When its receipt was made, in steady time.
    since_ms: int = 0
    # A restore has parted it from its replacement, so only the most that each repays is known.
    parted: bool = False
    # By player, until the floor reopens: the first time and the cents of each lost receipt that has
    # been entered again and gave them money.
    lost_credits: dict[str, list[tuple[int, int]]] = field(default_factory=dict)

    def credited_cents(self, player_id: str, after_ms: int) -> int:
        return sum(cents for ms, cents in self.lost_credits.get(player_id, ()) if ms > after_ms)

    def due_cents(self, player_id: str, since_ms: int) -> int:
        unpaid, given_cents = self.unpaid.get(player_id, {}), self.given_cents.get(player_id, 0)
        return shortfalls.due_cents(unpaid, since_ms, given_cents)

    def awaited(self) -> str:
        """The repayment that must come next, if any."""
        for player_id in () if self.parted else self.given_cents:
            if cents := self.due_cents(player_id, self.since_ms):
                return f"the repayment of {cents} that the house had covered for {player_id}"
        return ""

    def follow(self, event: LedgerEvent, name: str, steady_ms: int, *, is_due: bool) -> None:
        """`is_due` is true if a deposit has replaced a receipt that is yet to be reversed."""
        player_id = event.player_id
        if not (is_due or name == "shortfall_repaid" or event.cash_paid.replaces):
            self.given_cents = {}
        if lost_receipt(event) and (cents := added_cents(event, name)) > 0:
            self.lost_credits.setdefault(player_id, []).append((event.original_ms, cents))
        match name:
            case "floor_reopened":
                self.lost_credits = {}
            case "shortfall_covered":
                unpaid = self.unpaid.setdefault(player_id, {})
                shortfalls.follow_cover(unpaid, event.shortfall_covered, steady_ms)
            case "shortfall_repaid":
                unpaid, repaid = self.unpaid.get(player_id, {}), event.shortfall_repaid
                shortfalls.repay(unpaid, repaid.since_ms, repaid.amount_cents)
                self.given_cents.pop(player_id, None)
            case "receipt_reversed":
                fact = event.receipt_reversed
                self.since_ms, self.parted = fact.steady_ms, event.HasField("carried_from")
                self._give(player_id, -fact.amount_cents)
            case "cash_deposited" | "cash_paid" if replaced_receipt(event):
                self._give(player_id, added_cents(event, name))
            case "cash_deposited" | "balance_adjusted" if lost_receipt(event):
                self.parted = True
                self._give(player_id, added_cents(event, name))

    def _give(self, player_id: str, cents: int) -> None:
        self.given_cents[player_id] = self.given_cents.get(player_id, 0) + cents
