"""The interface between a table and its game.

The table owns seats, stacks, clocks and pausing. A game owns one hand at a time, from a copy of the
stacks, and changes them only through the nets in its showdown. So a void just drops the hand.

A method that decides gives one event and changes nothing. Only `evolve` and `finish` change state,
and they need no deck. The table fills in an event's id, version, time, hand and decision.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar, NamedTuple, Protocol

from croupier.v1.action_pb2 import Action, ActionKind
from croupier.v1.events_pb2 import HandStarted, Showdown, TableEvent
from croupier.v1.table_pb2 import TableSettings, TableView


@dataclass(slots=True)
class Sitting:
    """One player's stay at a table. Games read it and never change it."""

    id: int
    player_id: str
    seat: int = 0  # 0 on the waiting list
    stack_cents: int = 0  # what is staked in the hand in play counts until that hand ends
    waiting_cents: int = 0  # the part of the stack that was bought during the hand in play
    has_bought: bool = False
    buy_in_request: int = 0  # the version of a request that the wallet has yet to answer
    buy_in_cents: int = 0
    time_bank_ms: int = 0
    post_blind: bool = False
    owes_blind: bool = False  # missed in an earlier sitting, and due until dealt in
    control_position: int = 0  # where the control log stood when the sitting began
    ticket: int = 0  # the place on a waiting list that the player was called from, until they buy
    brought_cents: int = 0  # the stack of a player whom the pit moved here, until they ask for it
    entry: int = 0  # the player's number in the tournament, at one's table
    moving_to: str = ""  # the table that the pit is moving the player to
    fixed_seat: bool = False  # the player's terminal can play at no other table
    sitting_out: bool = False
    leaving: bool = False
    absent: bool = False  # the table chooses for the player without waiting
    ready: bool = False  # seated, willing, and with chips enough for the next hand


SEAT = attrgetter("seat")


class Option(NamedTuple):
    """A legal action. The fields are those of the `LegalAction` message."""

    kind: ActionKind.ValueType
    min_cents: int = 0
    max_cents: int = 0
    all_in: bool = False
    bet: int = 0


class Starter(Protocol):
    """A player as the start of a hand lists them."""

    sitting: int
    seat: int
    stack_cents: int


class Hand(Protocol):
    """A hand in play. Players are known by their sitting's id."""

    @property
    def decision(self) -> int:
        """The version of the event that opened the decision now waited for."""

    @property
    def waiting_for(self) -> Collection[int]:
        """Who has yet to answer it. With nobody, the hand advances."""

    @property
    def entropy(self) -> Sequence[bytes] | None:
        """What players added to the shuffle. While it is None, no deck exists."""

    @property
    def shuffle_version(self) -> int:
        """The one that the hand's start names."""

    @property
    def cards_needed(self) -> int:
        """How deep into the deck the hand can go."""

    @property
    def hides_time_outs(self) -> bool:
        """Whether it would give a hand away to tell that the table chose for its player."""

    def options(self, sitting: int) -> tuple[Option, ...]:
        """Every legal action of a player who is waited for."""

    def act(self, sitting: int, action: Action) -> TableEvent:
        """The event for such a player's action, with its sitting set, or else `Refused`."""

    def action_behind(self, event: TableEvent) -> Action:
        """The action that `act` would turn into this event. It may be shared: never change it."""

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        """What the table chooses for a player who runs out of time, or else is absent."""

    def advance(self, deck: bytes) -> TableEvent | None:
        """The house's next step when nobody is waited for, or None if that is the showdown."""

    def hands_to_rank(self, deck: bytes) -> list[bytes]:
        """The cards, common ones included, that the showdown needs ranks for."""

    def showdown(self, deck: bytes, ranks: Sequence[int]) -> TableEvent: ...

    def evolve(self, event: TableEvent) -> None:
        """Applies an event that `act` or `advance` gave, a void aside."""

    def holds(self, sitting: int) -> bool:
        """Whether the showdown will have a result for this player."""

    def staked_cents(self, sitting: int) -> int:
        """What a player whom the hand holds has in it now."""

    def cards(self, sitting: int, deck: bytes) -> bytes:
        """The own cards of a player whom the hand holds. Empty before the deal."""

    def showable_places(self) -> dict[int, tuple[int, ...]]:
        """Where in the deck each player's cards lie, if the showdown may leave them unshown."""

    def show(self, view: TableView) -> None:
        """Fills in the board and the game's part of a public view."""


class Game(Protocol):
    """A dataclass of plain values: whatever the game remembers from one hand to the next."""

    # That of new hands. Every earlier version is still replayed, for the hands that name it.
    rules_version: ClassVar[int]
    # Whether the deck's secret is published when a hand ends.
    reveals_secret: ClassVar[bool]
    # How long a player who comes back must bring what they left with.
    return_rule_ms: ClassVar[int]
    # Whether players play against the house. Otherwise its part of a showdown is rake.
    is_banked: ClassVar[bool]
    # The ledger's account for the house's part of each showdown.
    house_account: ClassVar[str]
    # Whether a large win can be held for a supervisor.
    holds_wins: ClassVar[bool]
    # Common actions, encoded, that `action_behind` is known to give back whole from their events.
    plain_actions: ClassVar[frozenset[bytes]]

    def check(self, settings: TableSettings) -> None:
        """Refuses with BAD_SETTINGS, naming the field at fault in the metadata `key`."""

    def least_stack_cents(self, settings: TableSettings) -> int:
        """What a player needs to be dealt in."""

    def plan(self, settings: TableSettings, seated: Sequence[Sitting]) -> TableEvent | None:
        """The next `hand_started` with the game's part filled in, or None if too few are ready.

        `seated` is in seat order, and includes those who are not ready.
        """

    def begin(self, event: TableEvent) -> Hand:
        """The hand that a `hand_started` event begins."""

    def finish(self, hand: Hand) -> None:
        """Remembers a hand that reached its showdown. A void leaves no trace here."""

    def misdealt(self, hand: Hand) -> None:
        """Remembers a hand of physical cards that was void for a misdeal, to deal it again."""

    def owes_blind(self, sitting: int, hand: Hand | None, rules_version: int) -> bool:
        """Whether a player has missed a blind that leaving the table must not cancel."""

    def action_behind(self, event: TableEvent, opening: TableEvent) -> Action:
        """As `Hand.action_behind`, for a hand that may be over. `opening` opened the decision."""

    def base_stake_cents(self, settings: TableSettings) -> int:
        """The amount that a table's size goes by, such as the big blind or the least bet."""

    def starters(self, started: HandStarted) -> Sequence[Starter]:
        """Everyone whom a hand deals in or invites to bet."""

    def stakers(self, events: Iterable[TableEvent]) -> list[int]:
        """The sittings that had a stake in a hand, given its events. It need not have ended."""

    def staked_cents(self, showdown: Showdown) -> int:
        """All that the players had at stake when the hand ended."""

    def showdown_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        """What is wrong with a showdown, as far as the table's settings alone can tell."""

    def claim_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        """The part of `showdown_fault` that bears on the showdown's claim on a jackpot."""
