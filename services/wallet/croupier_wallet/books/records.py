"""What the books remember. All of it follows from the ledger, and is saved for a quick start.

Moments that rules depend on are in steady time. See `timeline`.
"""

from dataclasses import dataclass, field

from pydantic import ConfigDict, with_config

from croupier.gaming_days import Calendar
from croupier.jackpots.pools import Pool
from croupier.journal.entry import START, TABLE_LOGS, Head
from croupier.ledger.shortfalls import Shortfalls
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier_wallet.books.rolling_window import Buckets
from croupier_wallet.books.timeline import Term, Timeline

FLOOR_KEY = "floor"
PERSON, TABLE, JACKPOT_PLAY = "person:", "table:", "jackpot-play:"

_BYTES_AS_HEX = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


@dataclass(slots=True)
class Limit:
    """One of a player's limits, with any change that is waiting. None means no limit."""

    most: int | None = None
    next_most: int | None = None
    # Until `next_most` takes over.
    delay: Term = field(default_factory=Term)

    def at(self, timeline: Timeline, now_ms: int) -> int | None:
        return self.next_most if now_ms >= timeline.end_of(self.delay) else self.most


@dataclass(slots=True)
class PlayerAccount:
    active_ms: int
    marks: list[str]
    available_cents: int = 0
    statement_lines: int = 0
    erased: bool = False
    exclusions: list[Term] = field(default_factory=list)
    # Tables and sittings, with the chips bought in each.
    sittings: dict[str, dict[int, int]] = field(default_factory=dict)
    # The tournaments at whose tables they sit.
    in_tournaments: list[str] = field(default_factory=list)
    playing_since_ms: int = 0
    last_break: Term = field(default_factory=Term)
    # By kind, then by period.
    limits: dict[int, dict[int, Limit]] = field(default_factory=dict)
    deposits: Buckets = field(default_factory=dict)
    losses: Buckets = field(default_factory=dict)
    time_played: Buckets = field(default_factory=dict)
    cash_in: Buckets = field(default_factory=dict)
    cash_out: Buckets = field(default_factory=dict)
    # By the number of each reversed receipt, the reversal's.
    reversed: dict[int, int] = field(default_factory=dict)
    # The receipts that were flagged only because of one that has been reversed.
    cleared_flags: list[int] = field(default_factory=list)
    shortfalls: Shortfalls = field(default_factory=dict)

    @property
    def is_playing(self) -> bool:
        return bool(self.sittings or self.in_tournaments)

    def begin_playing(self, steady_ms: int) -> None:
        if not self.is_playing:
            self.playing_since_ms = steady_ms

    # Of the PIN's stored hash, in hex. Empty if release 0.1.0 set the PIN, or nobody did.
    secret_digest: str = ""


@dataclass(slots=True)
class Person:
    """Who a mark belongs to. After an erasure it has no player, but keeps their exclusions."""

    player_id: str = ""
    exclusions: list[Term] = field(default_factory=list)
    # The erased accounts that had this mark. Several may share a near mark.
    erased_ids: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Ban:
    # It has no length if the ban stands until it is lifted.
    term: Term
    reason: str
    actor_id: str
    # Whether the control log last said that the ban stands.
    announced: bool = True


@dataclass(slots=True)
class Bar:
    """A player's exclusions and breaks, kept until it is certain that they are over."""

    terms: list[Term] = field(default_factory=list)
    # Whether the control log last said that the bar is lifted.
    lifted: bool = True


@dataclass(slots=True, frozen=True)
class Win:
    table_id: str
    hand: int
    sitting: int
    player_id: str
    amount_cents: int
    jackpot_id: str = ""


@dataclass(slots=True)
class Freeze:
    """What a frozen table says has happened since its fault."""

    hand: int
    fault: str
    since_ms: int
    events: int = 0
    counted_cents: dict[int, int] = field(default_factory=dict)
    left: list[int] = field(default_factory=list)
    held_wins: list[Win] = field(default_factory=list)
    house_cents: dict[str, int] = field(default_factory=dict)
    # Hands and their encoded `JackpotClaim`s, in order.
    jackpot_claims: list[tuple[int, bytes]] = field(default_factory=list)


@dataclass(slots=True)
class JackpotTotals:
    """A sitting's sums, as the `JackpotPlay` message has them."""

    staked_cents: int = 0
    paid_cents: int = 0
    drop_cents: int = 0


@dataclass(slots=True)
class TableAccount:
    settings: bytes = b""
    last_hand: int = 0
    # By sitting, those who have bought chips.
    players: dict[int, str] = field(default_factory=dict)
    # By sitting: the number of its last line in its player's statement, and its play for jackpots.
    last_lines: dict[int, int] = field(default_factory=dict)
    jackpot_totals: dict[int, JackpotTotals] = field(default_factory=dict)


@with_config(_BYTES_AS_HEX)
@dataclass(slots=True)
class SavedTable:
    table: TableAccount
    # Its sittings' chips, by account. In memory they are among the floor's balances.
    balances: dict[str, int]


@dataclass(slots=True)
class Buyer:
    """What a player has paid into a tournament and not had back, and since when."""

    spent_cents: int = 0
    since_ms: int = 0
    # Less those that were refunded. A free entry is one, and no refund tells when it is given up.
    purchases: int = 0


@dataclass(slots=True)
class TournamentAccount:
    guarantee_cents: int
    overlay_cents: int = 0
    # By player: everyone who has ever entered.
    buyers: dict[str, Buyer] = field(default_factory=dict)


@dataclass(slots=True)
class Stakes:
    """The tables that share a waiting list."""

    # Of the table that last took these stakes.
    settings: bytes = b""
    tables: int = 0


@dataclass(slots=True)
class Drawer:
    number: int
    cashier_id: str
    opened_ms: int
    float_cents: int = 0
    handed_from: int = 0
    # Of its latest entry in the ledger.
    last_position: int = 0
    earlier_counts: list[int] = field(default_factory=list)
    # The rest is set by its close.
    closed_ms: int = 0
    counted_cents: int = 0
    first_variance_cents: int = 0
    corrections_cents: int = 0
    reason: str = ""
    approver_id: str = ""
    handed_to: int = 0
    # How often the vault had been counted.
    vault_counts: int = 0


@dataclass(slots=True)
class Staff:
    role: int
    revoked: bool = False
    # The administrator who alone set the password.
    password_set_by: str = ""
    # They were a supervisor or an administrator before their role was changed.
    was_approver: bool = False
    # As for a player's PIN.
    secret_digest: str = ""


@dataclass(slots=True)
class TerminalRecord:
    name: str
    added_ms: int
    enrolled: bool = False
    revoked: bool = False
    fixed_table: str = ""
    fixed_seat: int = 0
    is_shoe: bool = False


@dataclass(slots=True)
class Policy:
    cash_threshold_cents: int = 1_000_000
    minimum_age: int = 18
    retention_days: int = 1_826


@dataclass(slots=True, frozen=True)
class Lost:
    """Cash that was taken or paid after the backup, or an adjustment that was made."""

    time_ms: int
    player_id: str
    amount_cents: int
    cashier_id: str = ""
    flagged: bool = False
    adjustment: bool = False
    approver_id: str = ""
    reason: str = ""
    drawer: int = 0
    repays_cents: int = 0
    reversed: bool = False
    funded_ms: int = 0


@dataclass(slots=True)
class EnteredAgain:
    """A lost receipt that has been entered, at its `Restore.ordering_ms` and under a new number."""

    time_ms: int
    steady_ms: int
    amount_cents: int
    number: int
    lost_receipt: int


@dataclass(slots=True)
class Restore:
    time_ms: int
    survived: bool
    backup_end_ms: int
    backup_last_receipt: int
    # By receipt number.
    lost: dict[int, Lost] = field(default_factory=dict)
    # By player.
    entered: dict[str, list[EnteredAgain]] = field(default_factory=dict)

    def ordering_ms(self, number: int, time_ms: int) -> int:
        """When a lost receipt meets the balance, of which only the backup's last is known.

        A replacement has the time of the receipt that it corrects, which may be in the backup.
        """
        listed = self.lost.get(number)
        funded_ms = listed.funded_ms if listed and not listed.reversed else 0
        return max(time_ms, funded_ms, self.backup_end_ms)


@dataclass(slots=True)
class Receipts:
    """The receipt numbers that have been used.

    Until the first restore they are ledger positions. Each restore starts a new run of numbers.
    """

    # The present run has the numbers above `after`, up to `last`.
    after: int = 0
    last: int = 0
    earlier_runs: list[tuple[int, int]] = field(default_factory=list)
    # Lost receipts that have been entered again, even if that was then reversed.
    entered: set[int] = field(default_factory=set)

    def has(self, number: int) -> bool:
        runs = (*self.earlier_runs, (self.after, self.last))
        return number in self.entered or any(after < number <= last for after, last in runs)


@dataclass(slots=True)
class ListPlace:
    list_id: str
    player_id: str
    # Set for a player whom the pit is moving to that table.
    table_id: str


@with_config(_BYTES_AS_HEX)
@dataclass(slots=True)
class LedgerState:
    """Everything but the players and the tables, which are records of their own."""

    # The end of the ledger when this was saved.
    position: int = START.position
    hash: bytes = START.hash
    time_ms: int = 0
    timeline: Timeline = field(default_factory=Timeline)
    # Set while the floor is shut.
    restore: Restore | None = None
    receipts: Receipts = field(default_factory=Receipts)
    cursors: dict[str, Head] = field(default_factory=lambda: dict.fromkeys(TABLE_LOGS, START))
    opened: bool = False
    demo: bool = False
    policy: Policy = field(default_factory=Policy)
    # The time zone, cut-off and first day of each period, as they were journalled.
    periods: list[tuple[str, str, str]] = field(default_factory=list)
    # Every open account but the players' own.
    balances: dict[str, int] = field(default_factory=dict)
    available_cents: int = 0
    players: int = 0
    hands_settled: int = 0
    # By waiting list.
    stakes: dict[str, Stakes] = field(default_factory=dict)
    # Those that have not ended.
    tournaments: dict[str, TournamentAccount] = field(default_factory=dict)
    # Retired ones too.
    jackpots: dict[str, Pool] = field(default_factory=dict)
    frozen: dict[str, Freeze] = field(default_factory=dict)
    # By account.
    held_wins: dict[str, Win] = field(default_factory=dict)
    # Those at a table who have a time limit.
    timed_players: set[str] = field(default_factory=set)
    bars: dict[str, Bar] = field(default_factory=dict)
    # The places on all waiting lists, by ticket, oldest first.
    waiting: dict[int, ListPlace] = field(default_factory=dict)
    last_ticket: int = 0
    bans: dict[str, Ban] = field(default_factory=dict)
    # By player, with the reason.
    frozen_payouts: dict[str, str] = field(default_factory=dict)
    # A closed drawer is a record of its own, under its account's name.
    open_drawers: dict[int, Drawer] = field(default_factory=dict)
    # Each cashier's open drawer.
    drawer_numbers: dict[str, int] = field(default_factory=dict)
    last_drawer: int = 0
    vault_counts: int = 0
    staff: dict[str, Staff] = field(default_factory=dict)
    terminals: dict[str, TerminalRecord] = field(default_factory=dict)

    def tournaments_of(self, player_id: str) -> list[str]:
        """Those that may yet pay the player."""
        return [name for name, account in self.tournaments.items() if player_id in account.buyers]

    @property
    def calendar(self) -> Calendar:
        return Calendar.from_messages(
            CalendarPeriod(time_zone=zone, cut_off=cut_off, first_day=first_day)
            for zone, cut_off, first_day in self.periods
        )


Record = PlayerAccount | Person | Drawer | JackpotTotals
