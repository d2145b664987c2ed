"""Where the drawers and reversals stand after a ledger entry. It judges nothing."""

from dataclasses import dataclass, field

from croupier.journal.entry import Entry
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
