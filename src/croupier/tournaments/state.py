"""What a tournament knows. Only `evolve` changes it."""

from collections import deque
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from croupier.refusals import Refused
from croupier.tournaments import prizes
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.tournament_pb2 import TournamentEvent, TournamentSettings

# That of new tournaments. A change to what the rules decide needs a new one beside the old.
RULES_VERSION = 1
# How long the players have to agree to a deal.
DEAL_MS = 120_000


class Phase(StrEnum):
    REGISTERING = auto()
    PLAYING = auto()
    BREAK_DUE = auto()
    BREAK = auto()


@dataclass(slots=True)
class Entrant:
    """One entry. A player who enters again has another."""

    number: int
    player_id: str
    chips: int  # what is staked in the hand in play counts until that hand ends
    bounty_cents: int
    spent_cents: int
    table: int = 0
    seat: int = 0
    rebuys: int = 0
    has_add_on: bool = False
    disqualified: bool = False
    proposed_level: int = 0  # the last in which they proposed a deal
    place: int = 0
    prize_cents: int = 0
    bounties_won_cents: int = 0


class Purchase(NamedTuple):
    """One that the wallet has yet to answer."""

    kind: int
    entry: int
    player_id: str
    pool_cents: int
    cents: int


class Payout(NamedTuple):
    entry: int
    player_id: str
    kind: int
    cents: int


@dataclass(slots=True)
class Bust:
    """A player who has no chips, and is not yet out."""

    hand: int  # the version of the event that ended it
    lost_chips: int
    beaten_by: list[int]
    rebuy_until_ms: int


@dataclass(slots=True)
class TableSeats:
    level: int
    next_hand_ms: int
    entries: dict[int, int] = field(default_factory=dict)  # by seat
    # The seats of the small and the big blind, in the last hand and in the one in play.
    last_blinds: tuple[int, int] = (0, 0)
    blinds: tuple[int, int] = (0, 0)


@dataclass(slots=True)
class Deal:
    method: int
    shares_cents: dict[int, int]
    # The version of the event that offered the figures. 0 until the hand in play has ended.
    offer: int = 0
    ends_ms: int = 0
    agreed: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Tournament:
    id: str
    settings: TournamentSettings
    version: int = 0
    time_ms: int = 0

    phase: Phase = Phase.REGISTERING
    level: int = 0
    phase_ends_ms: int = 0
    paused_ms: int | None = None  # since when
    paused_for_floor: bool = False
    cancel_mode: int = 0
    ended: bool = False

    entrants: dict[int, Entrant] = field(default_factory=dict)
    entries_of: dict[str, list[int]] = field(default_factory=dict)  # by player
    # The entries that are still in. This and the other dicts of None are sets that keep an order.
    left: dict[int, None] = field(default_factory=dict)
    unseated: dict[int, None] = field(default_factory=dict)
    to_disqualify: dict[int, None] = field(default_factory=dict)
    busts: dict[int, Bust] = field(default_factory=dict)
    # Those who are out and have no place yet, the earliest first. Each list is a tie.
    unplaced: list[list[int]] = field(default_factory=list)
    chips_in_play: int = 0

    tables: dict[int, TableSeats] = field(default_factory=dict)
    idle: dict[int, None] = field(default_factory=dict)  # the tables that are between hands
    last_table: int = 0
    draws: int = 0
    commitment: bytes = b""  # to the next draw's secret

    purchases: dict[int, Purchase] = field(default_factory=dict)  # by the request's version
    buyers: dict[str, int] = field(default_factory=dict)  # those versions, by player
    pending_entries: int = 0
    pool_cents: int = 0  # without any overlay
    fees_cents: int = 0
    overlay_cents: int = 0
    overlay_due_cents: int = 0
    prizes_cents: list[int] | None = None  # None until they are final
    owed: deque[Payout] = field(default_factory=deque)
    has_paid: bool = False  # a prize or a bounty
    deal: Deal | None = None

    @property
    def has_started(self) -> bool:
        return self.level > 0

    @property
    def is_selling(self) -> bool:
        return self.prizes_cents is None and not self.cancel_mode

    @property
    def sells_rebuys(self) -> bool:
        return self.is_selling and 0 < self.level <= self.settings.rebuy_level

    @property
    def all_idle(self) -> bool:
        return len(self.idle) == len(self.tables)

    @property
    def paid_places(self) -> int:
        if self.prizes_cents is None:
            return prizes.paid_places(self.settings, len(self.entrants))
        return len(self.prizes_cents)

    @property
    def is_hand_for_hand(self) -> bool:
        return len(self.tables) > 1 and len(self.left) == self.paid_places + 1

    @property
    def unpaid_cents(self) -> list[int]:
        """The prizes that those who are left play for."""
        return (self.prizes_cents or [])[: len(self.left)]

    def by_stack(self) -> list[Entrant]:
        """Those who are left, from the largest stack down."""
        return sorted((self.entrants[each] for each in self.left), key=lambda it: -it.chips)

    def check_running(self) -> None:
        if self.cancel_mode or self.ended or (self.has_started and not self.left):
            raise Refused(TournamentReason.TOURNAMENT_OVER)

    def last_entrant(self, player_id: str) -> Entrant | None:
        entries = self.entries_of.get(player_id)
        return self.entrants[entries[-1]] if entries else None

    def playing(self, player_id: str) -> Entrant:
        """The player's entry, if it is still in."""
        self.check_running()
        entrant = self.last_entrant(player_id)
        if entrant and entrant.disqualified:
            raise Refused(TournamentReason.DISQUALIFIED)
        if entrant is None or entrant.number not in self.left:
            raise Refused(TournamentReason.NOT_ENTERED)
        return entrant

    def stamp(self, event: TournamentEvent, now_ms: int) -> None:
        """Makes a decided event the next. Only a clock that is set back takes time back."""
        event.tournament_id, event.version = self.id, self.version + 1
        event.time_ms = max(now_ms, self.time_ms + min(0, event.clock_moved.step_ms))
