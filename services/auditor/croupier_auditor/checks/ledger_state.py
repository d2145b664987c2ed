"""Where the books stand after a ledger entry. It follows the ledger, and judges nothing."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Self

from croupier.jackpots import pools
from croupier.journal.entry import Entry
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, held_account
from croupier.ledger.receipts import lost_receipt
from croupier.v1.jackpot_pb2 import JackpotClaim
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.cage_state import DrawerRegister, ReversalRegister, ShortfallRegister
from croupier_auditor.checks.jackpot_state import HandClaim, JackpotRegister
from croupier_auditor.checks.player_bans import PlayerBans


@dataclass
class SetAside:
    """Money that a frozen table has moved and the ledger has not, all by account."""

    # Chips, as the table counts them.
    counted_cents: dict[str, int] = field(default_factory=dict)
    left: set[str] = field(default_factory=set)
    # Held wins, and the house's share.
    owed_cents: dict[str, int] = field(default_factory=dict)
    jackpot_claims: list[HandClaim] = field(default_factory=list)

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
        if fact.HasField("jackpot"):
            aside.add_claim(event.table_id, fact.hand, fact.jackpot)
        return aside

    def add_claim(self, table_id: str, hand: int, claim: JackpotClaim) -> None:
        self.jackpot_claims.append(HandClaim.of(table_id, hand, claim))
        self.owe(accounts.JACKPOT_DROP, claim.drop_cents)

    def owe(self, account: str, cents: int) -> None:
        if cents:
            self.owed_cents[account] = self.owed_cents.get(account, 0) + cents

    def add(self, later: Self) -> None:
        self.counted_cents |= later.counted_cents
        self.left |= later.left
        self.jackpot_claims += later.jackpot_claims
        for account, cents in later.owed_cents.items():
            self.owe(account, cents)


@dataclass
class Freeze:
    # The position and time of the ledger entry that began the freeze.
    position: int
    time_ms: int
    hand: int
    fault: str
    aside: SetAside = field(default_factory=SetAside)


@dataclass
class Shut:
    """The floor's state from a restore until it reopens."""

    # By receipt: the player, and the cents that it added to their balance.
    lost: dict[int, tuple[str, int]] = field(default_factory=dict)
    # Those receipts that are of adjustments.
    adjustments: set[int] = field(default_factory=set)
    # By its new number: the lost receipt that an entry made again.
    entered: dict[int, int] = field(default_factory=dict)
    # The restore read all that came after the backup, so the list is whole.
    survived: bool = False
    # Only the restore's own entries have come since.
    carrying: bool = True
    # The player whose shortfall the last entry covered.
    covered: str = ""


@dataclass
class LedgerProjection:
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
    # The position of each step of the wallet's clock, and the sum of the steps up to it.
    clock_offsets: list[tuple[int, int]] = field(default_factory=list)
    # When each barred player's exclusion or break ends, in steady time.
    barred_until_ms: dict[str, int] = field(default_factory=dict)
    bans: PlayerBans = field(default_factory=PlayerBans)
    shut: Shut | None = None
    entered_receipts: set[int] = field(default_factory=set)
    # 0 until the first restore.
    last_receipt: int = 0
    drawers: DrawerRegister = field(default_factory=DrawerRegister)
    reversals: ReversalRegister = field(default_factory=ReversalRegister)
    shortfalls: ShortfallRegister = field(default_factory=ShortfallRegister)
    jackpots: dict[str, pools.Pool] = field(default_factory=dict)
    jackpot_register: JackpotRegister = field(default_factory=JackpotRegister)

    @property
    def clock_offset_ms(self) -> int:
        return self.clock_offsets[-1][1] if self.clock_offsets else 0

    def steady_ms(self, entry: Entry) -> int:
        """A ledger entry's time, less the steps of the wallet's clock. It never goes back."""
        steps = bisect_right(self.clock_offsets, entry.position, key=lambda step: step[0])
        return entry.time_ms - (self.clock_offsets[steps - 1][1] if steps else 0)

    def follow(self, entry: Entry, event: LedgerEvent, name: str, postings: Postings) -> None:
        balances = self.balances
        for account, cents in postings:
            if account.startswith(accounts.PLAYER):
                continue
            if balance := balances.get(account, 0) + cents:
                balances[account] = balance
            else:
                balances.pop(account, None)
        if self.shut or name == "floor_restored":
            self._follow_restore(event, name)
        self.last_receipt = event.receipt_number or self.last_receipt
        if name != "hand_settled":
            if event.jackpots:
                pools.follow(self.jackpots, name, event, entry.time_ms)
            self.drawers.follow(entry, event, name)
            steady_ms = entry.time_ms - self.clock_offset_ms
            self.shortfalls.follow(event, name, steady_ms, is_due=bool(self.reversals.due))
            self.reversals.follow(event, name, self.clock_offset_ms)
        self.jackpot_register.follow(self.jackpots, event, name)
        match name:
            case "hand_settled" | "jackpot_won":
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
                aside = self.freezes.pop(event.table_id).aside
                self.released |= aside.left
                self.jackpot_register.due = aside.jackpot_claims
            case "floor_opened" if self.demo is None:
                self.demo = event.floor_opened.demo
                self.cash_threshold_cents = event.floor_opened.policy.cash_threshold_cents
            case "policy_set":
                self.cash_threshold_cents = event.policy_set.cash_threshold_cents
            case "clock_started" | "clock_stepped" if step_ms := getattr(event, name).step_ms:
                self.clock_offsets.append((entry.position, self.clock_offset_ms + step_ms))
            # A bar that a restore carried over is skipped: its end was set on another clock.
            case "self_excluded" | "time_limit_reached" if not event.HasField("carried_from"):
                until_ms = getattr(event, name).until_ms - self.clock_offset_ms
                earlier_ms = self.barred_until_ms.get(event.player_id, until_ms)
                self.barred_until_ms[event.player_id] = max(until_ms, earlier_ms)
            case "bar_lifted":
                self.barred_until_ms.pop(event.player_id, None)
            case _:
                self.bans.follow(event, name, self.clock_offset_ms)

    def unfinished(self) -> str:
        """The entry that the last one calls for, if it calls for any."""
        if player_id := self.reversals.covered:
            return f"the reversal or lost payout that the house covered for {player_id}"
        if due := self.reversals.due:
            return f"the reversal of receipt {due.receipt_number}, which was replaced"
        if repayment := self.shortfalls.awaited():
            return repayment
        if claims := self.jackpot_register.due:
            return f"an entry that books {claims[0]}"
        number = self.drawers.handed_from
        return f"the drawer that drawer {number} was handed to" if number else ""

    def owned_cents(self, player_id: str, prefix: str) -> int:
        own = (a for a, owner in self.owners.items() if owner == player_id and a.startswith(prefix))
        return sum(self.balances.get(account, 0) for account in own)

    def _follow_restore(self, event: LedgerEvent, name: str) -> None:
        shut = self.shut = self.shut or Shut()
        shut.covered = event.player_id if name == "shortfall_covered" else ""
        match name:
            case "floor_restored":
                shut.carrying, self.last_receipt = True, event.floor_restored.receipts_after
                shut.survived = event.floor_restored.survived
            case "cash_lost" if event.cash_lost.reversed:
                self._free_number(shut, event.cash_lost.receipt_number)
            case "cash_lost":
                cash = event.cash_lost
                shut.lost[cash.receipt_number] = cash.player_id, cash.amount_cents
                if cash.adjustment:
                    shut.adjustments.add(cash.receipt_number)
            case "floor_reopened":
                self.shut = None
            case _:
                shut.carrying &= event.HasField("carried_from")
        if receipt := lost_receipt(event):
            self.entered_receipts.add(receipt)
            shut.entered[event.receipt_number] = receipt
        elif receipt := shut.entered.pop(event.receipt_reversed.receipt_number, 0):
            self._free_number(shut, receipt)

    def _free_number(self, shut: Shut, receipt: int) -> None:
        """A reversed receipt's number can be entered again, under the rules for paper."""
        self.entered_receipts.discard(receipt)
        shut.lost.pop(receipt, None)
        shut.adjustments.discard(receipt)

    def _note_held_wins(self, event: LedgerEvent, name: str) -> None:
        for win in getattr(event, name).held_wins[:]:
            chips = accounts.chips(win.table_id, win.sitting)
            self.owners[held_account(win)] = self.owners.get(chips, "")
