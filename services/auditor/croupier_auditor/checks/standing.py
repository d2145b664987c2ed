"""Where the books stand after a ledger entry. It follows the ledger, and judges nothing."""

from dataclasses import dataclass, field
from typing import Self

from croupier.journal import Entry
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, held_account
from croupier.v1.ledger_pb2 import LedgerEvent


@dataclass
class SetAside:
    """Money that a frozen table has moved and the ledger has not, all by account."""

    # Chips, as the table counts them.
    counted_cents: dict[str, int] = field(default_factory=dict)
    left: set[str] = field(default_factory=set)
    # Held wins, and the house's share.
    owed_cents: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, event: LedgerEvent) -> Self:
        fact, aside = event.event_set_aside, cls()
        for count in fact.counts:
            chips = accounts.chips(event.table_id, count.sitting)
            aside.counted_cents[chips] = count.chips_cents
            if count.left:
                aside.left.add(chips)
        for win in fact.held_wins:
            aside.owe(held_account(win), win.amount_cents)
        aside.owe(fact.house.account, fact.house.amount_cents)
        return aside

    def owe(self, account: str, cents: int) -> None:
        if cents:
            self.owed_cents[account] = self.owed_cents.get(account, 0) + cents

    def add(self, later: Self) -> None:
        self.counted_cents |= later.counted_cents
        self.left |= later.left
        for account, cents in later.owed_cents.items():
            self.owe(account, cents)


@dataclass
class Freeze:
    # Of the ledger entry that began it.
    position: int
    time_ms: int
    hand: int
    fault: str
    aside: SetAside = field(default_factory=SetAside)


@dataclass
class Standing:
    """All of the books but players' available money, which their statements hold."""

    balances: dict[str, int] = field(default_factory=dict)
    # The player behind each account of chips or held winnings.
    owners: dict[str, str] = field(default_factory=dict)
    freezes: dict[str, Freeze] = field(default_factory=dict)
    # The chips of those who left a frozen table, from its release until they are cashed out.
    released: set[str] = field(default_factory=set)
    # None until the floor opens.
    demo: bool | None = None
    cash_threshold_cents: int = 0

    def follow(self, entry: Entry, event: LedgerEvent, name: str, postings: Postings) -> None:
        balances = self.balances
        for account, cents in postings:
            if account.startswith(accounts.PLAYER):
                continue
            if balance := balances.get(account, 0) + cents:
                balances[account] = balance
            else:
                balances.pop(account, None)
        match name:
            case "hand_settled":
                self._note_held_wins(event, name)
            case "event_set_aside":
                self._note_held_wins(event, name)
                fact = event.event_set_aside
                freeze = Freeze(entry.position, entry.time_ms, fact.hand, fact.fault)
                self.freezes.setdefault(event.table_id, freeze).aside.add(SetAside.of(event))
            case "buy_in_granted":
                chips = accounts.chips(event.table_id, event.buy_in_granted.sitting)
                self.owners[chips] = event.player_id
            case "cashed_out":
                chips = accounts.chips(event.table_id, event.cashed_out.sitting)
                self.owners.pop(chips, None)
                self.released.discard(chips)
            case "win_approved" | "win_rejected":
                self.owners.pop(held_account(getattr(event, name)), None)
            case "freeze_lifted" if event.table_id in self.freezes:
                self.released |= self.freezes.pop(event.table_id).aside.left
            case "floor_opened" if self.demo is None:
                self.demo = event.floor_opened.demo
                self.cash_threshold_cents = event.floor_opened.policy.cash_threshold_cents
            case "policy_set":
                self.cash_threshold_cents = event.policy_set.cash_threshold_cents

    def owned_cents(self, player_id: str, prefix: str) -> int:
        own = (a for a, owner in self.owners.items() if owner == player_id and a.startswith(prefix))
        return sum(self.balances.get(account, 0) for account in own)

    def _note_held_wins(self, event: LedgerEvent, name: str) -> None:
        for win in getattr(event, name).held_wins:
            chips = accounts.chips(win.table_id, win.sitting)
            self.owners[held_account(win)] = self.owners.get(chips, "")
