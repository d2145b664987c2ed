"""What a table knows, and how each event changes it.

A table is the fold of its events. Each decision, in `seating`, `chips`, `play`, `pit` and `house`,
looks at the table and gives one event or a refusal; `Table.evolve` is the only thing that changes
it. The live dealer, recovery and the auditor all run this same code.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from croupier.games.events import Fact, UnknownEvent
from croupier.games.game import SEAT, Game, Hand, Sitting
from croupier.games.physical.hand import DEALING_FACTS, PhysicalHand
from croupier.games.reasons import TableReason
from croupier.games.table.orders import Orders
from croupier.games.table.remembered import NEVER_LEFT, Departure, FinishedHand
from croupier.games.table.settings import new_game
from croupier.games.versions import Versions
from croupier.refusals import Refused
from croupier.v1.events_pb2 import VOID_CAUSE_MISDEAL, TableEvent, TablePrivate
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableSettings,
    TableStatus,
)

TIME_BANK_REFILL_MS = 1_000
# How long a seat is held for a player who was called from a waiting list.
CALL_MS = 90_000
_NO_ORDERS = Orders()


@dataclass(slots=True)
class Table:
    id: str
    settings: TableSettings
    game: Game
    version: int = 0
    time_ms: int = 0
    status: TableStatus.ValueType = TABLE_STATUS_OPEN
    orders: Orders = _NO_ORDERS
    frozen: bool = False
    next_settings: TableSettings | None = None
    # Who deals physical cards, and where the control log stood when they took the table.
    croupier_id: str = ""
    croupier_position: int = 0

    sittings: dict[int, Sitting] = field(default_factory=dict)
    waiting_list: list[int] = field(default_factory=list)
    leavers: list[int] = field(default_factory=list)
    # Seated players who are not ready to play, and since when.
    away_since_ms: dict[int, int] = field(default_factory=dict)
    left_with: dict[str, Departure] = field(default_factory=dict)  # by player

    hand: Hand | None = None
    hand_number: int = 0
    start_version: int = 0
    finished: FinishedHand | None = None
    # These two are as the start of the latest hand has them.
    rules_version: int = 1
    control_position: int = 0
    commitment: bytes = b""
    timed_out: list[int] = field(default_factory=list)
    clock_ends_ms: int = 0  # when the open decision starts to use up time banks
    next_hand_ms: int = 0

    @classmethod
    def new(cls, table_id: str, settings: TableSettings) -> "Table":
        """A table that is about to apply its first event."""
        return cls(table_id, settings, new_game(settings))

    @property
    def seated(self) -> list[Sitting]:
        return sorted(filter(SEAT, self.sittings.values()), key=SEAT)

    @property
    def takes_players(self) -> bool:
        return self.orders.unpaused_status == TABLE_STATUS_OPEN

    def check_cash(self) -> None:
        if self.settings.tournament_id:
            raise Refused(TableReason.TOURNAMENT_TABLE)

    def sitting(self, sitting_id: int) -> Sitting:
        if sitting := self.sittings.get(sitting_id):
            return sitting
        raise Refused(TableReason.NO_SUCH_SITTING, str(sitting_id))

    def sitting_of(self, player_id: str) -> Sitting | None:
        for sitting in self.sittings.values():
            if sitting.player_id == player_id:
                return sitting
        return None

    def absence_ends_ms(self, sitting_id: int) -> int:
        """When a seated player who is not ready to play is cashed out."""
        absence_ms = self.settings.absence_ms
        if self.sittings[sitting_id].ticket:
            absence_ms = min(absence_ms, CALL_MS)
        return self.away_since_ms[sitting_id] + absence_ms

    def hand_needs(self, sitting_id: int) -> bool:
        hand = self.hand
        return hand is not None and (hand.holds(sitting_id) or sitting_id in hand.waiting_for)

    def stamp(self, event: TableEvent, now_ms: int) -> None:
        """Makes a decided event the table's next. Only a `clock_stepped` goes back in time."""
        event.table_id = self.id
        event.version = self.version + 1
        if now_ms < self.time_ms:
            now_ms = max(now_ms, self.time_ms + min(0, event.clock_stepped.step_ms))
        event.time_ms = now_ms
        if self.hand is not None:
            event.hand = self.hand_number

    def apply(self, fact: Fact, now_ms: int) -> str:
        self.stamp(fact.event, now_ms)
        return self.evolve(fact)

    def evolve(self, fact: Fact, name: str | None = None) -> str:
        """Applies the next event, and gives the name of its fact, which the caller may know."""
        event = fact.event
        name = name or event.WhichOneof("fact")
        if name is None:
            raise UnknownEvent(event)
        self.version, self.time_ms = event.version, event.time_ms
        _EVOLVE.get(name, _hand_moved)(self, fact)
        return name


def _hand_moved(table: Table, fact: Fact) -> None:
    hand, event, private = table.hand, fact.event, fact.private
    if hand is None:
        raise Refused(TableReason.NO_SUCH_HAND)
    overtime_ms = table.time_ms - table.clock_ends_ms
    if overtime_ms > 0 and event.decision:
        sitting = table.sittings[event.sitting]
        sitting.time_bank_ms = max(0, sitting.time_bank_ms - overtime_ms)
    if private is not None and private.timed_out and event.sitting not in table.timed_out:
        table.timed_out.append(event.sitting)
    hand.evolve(event)
    if hand.decision == table.version:
        _start_clock(table)


def _dealing_moved(table: Table, fact: Fact) -> None:
    if not isinstance(table.hand, PhysicalHand):
        raise Refused(TableReason.NO_SUCH_HAND)
    table.hand.record(fact)
    if table.hand.decision == table.version:
        _start_clock(table)


def _croupier_changed(table: Table, fact: Fact) -> None:
    private = fact.private or TablePrivate()
    table.croupier_id = private.croupier_id if fact.event.croupier_changed.present else ""
    table.croupier_position = private.control_position


def _start_clock(table: Table) -> None:
    table.clock_ends_ms = table.time_ms + table.settings.action_ms


def _hand_started(table: Table, fact: Fact) -> None:
    event = fact.event
    started = event.hand_started
    table.rules_version = Versions.named_by(event, table.game).rules
    table.control_position = started.control_position
    table.hand = table.game.begin(event)
    table.hand_number, table.start_version = event.hand, table.version
    table.commitment = started.commitment
    _start_clock(table)


def _showdown(table: Table, fact: Fact) -> None:
    if table.hand is None:
        raise Refused(TableReason.NO_SUCH_HAND)
    full_bank_ms = table.settings.time_bank_ms
    least_cents = table.game.least_stack_cents(table.settings)
    unshown = table.hand.showable_places()
    table.finished = FinishedHand(
        table.hand_number,
        table.start_version,
        table.commitment.hex(),
        table.hand.shuffle_version,
        unshown,
    )
    for result in fact.event.showdown.results[:]:
        sitting = table.sittings[result.sitting]
        if unshown and result.rank:
            del unshown[sitting.id]
        sitting.stack_cents += result.net_cents
        sitting.owes_blind = False
        if sitting.time_bank_ms != full_bank_ms:
            sitting.time_bank_ms = min(full_bank_ms, sitting.time_bank_ms + TIME_BANK_REFILL_MS)
        if sitting.stack_cents < least_cents or not sitting.ready:
            _review(table, sitting)
    table.game.finish(table.hand)
    _hand_ended(table, fact)


def _hand_voided(table: Table, fact: Fact) -> None:
    if table.hand is not None and fact.event.hand_voided.cause == VOID_CAUSE_MISDEAL:
        table.game.misdealt(table.hand)
    _hand_ended(table, fact)


def _hand_ended(table: Table, _: Fact) -> None:
    table.hand, table.commitment, table.timed_out = None, b"", []
    table.next_hand_ms = table.time_ms + table.settings.between_hands_ms
    for sitting in table.sittings.values():
        sitting.waiting_cents = 0


def _hand_shown(table: Table, fact: Fact) -> None:
    if table.finished is None:
        raise Refused(TableReason.NOTHING_TO_SHOW)
    del table.finished.unshown[fact.event.sitting]


def _player_queued(table: Table, fact: Fact) -> None:
    sitting = _arrive(table, fact)
    sitting.post_blind = fact.event.player_queued.post_blind
    table.waiting_list.append(sitting.id)


def _player_sat(table: Table, fact: Fact) -> None:
    if sitting := table.sittings.get(fact.event.sitting):
        table.waiting_list.remove(sitting.id)
    else:
        sitting = _arrive(table, fact)
    sitting.seat = fact.event.player_sat.seat
    sitting.post_blind = fact.event.player_sat.post_blind
    sitting.brought_cents = fact.event.player_sat.brought_cents
    sitting.entry = fact.event.player_sat.entry
    sitting.time_bank_ms = table.settings.time_bank_ms
    _review(table, sitting)


def _arrive(table: Table, fact: Fact) -> Sitting:
    private = fact.private or TablePrivate()
    sitting = Sitting(fact.event.sitting, private.player_id)
    sitting.control_position, sitting.fixed_seat = private.control_position, private.fixed_seat
    sitting.ticket = private.ticket
    earlier = table.left_with.get(sitting.player_id, NEVER_LEFT)
    sitting.owes_blind = earlier.owes_blind and table.time_ms < earlier.until_ms
    table.sittings[sitting.id] = sitting
    return sitting


def _sat_out(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    sitting.sitting_out = True
    sitting.absent |= fact.event.sat_out.timed_out or bool(sitting.entry)
    _review(table, sitting)


def _sat_in(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    sitting.sitting_out = sitting.absent = False
    sitting.post_blind = fact.event.sat_in.post_blind
    _review(table, sitting)


def _leave_requested(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    if not sitting.leaving:
        table.leavers.append(sitting.id)
    sitting.leaving, sitting.moving_to = True, fact.event.leave_requested.moving_to
    sitting.absent |= not fact.event.leave_requested.finish_hand
    _review(table, sitting)


def _buy_in_requested(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    sitting.buy_in_request, sitting.brought_cents = table.version, 0
    sitting.buy_in_cents = fact.event.buy_in_requested.amount_cents


def _chips_bought(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    amount_cents = fact.event.chips_bought.amount_cents
    sitting.stack_cents += amount_cents
    sitting.has_bought, sitting.ticket = True, 0
    if table.hand_needs(sitting.id):
        sitting.waiting_cents += amount_cents
    _buy_in_answered(table, fact)
    _review(table, sitting)


def _buy_in_answered(table: Table, fact: Fact) -> None:
    sitting = table.sittings[fact.event.sitting]
    sitting.buy_in_request = sitting.buy_in_cents = 0


def _player_left(table: Table, fact: Fact) -> None:
    sitting = table.sittings.pop(fact.event.sitting)
    table.away_since_ms.pop(sitting.id, None)
    table.waiting_list = [other for other in table.waiting_list if other != sitting.id]
    table.leavers = [other for other in table.leavers if other != sitting.id]
    # Sitting down and getting up again without chips must not wipe out what a player owes.
    if sitting.has_bought and not sitting.entry:
        until_ms = table.time_ms + table.game.return_rule_ms
        owes = table.game.owes_blind(sitting.id, table.hand, table.rules_version)
        departure = Departure(sitting.stack_cents, until_ms, owes or sitting.owes_blind)
        table.left_with[sitting.player_id] = departure
    table.left_with = {
        player_id: left
        for player_id, left in table.left_with.items()
        if left.until_ms > table.time_ms
    }


def _table_opened(table: Table, fact: Fact) -> None:
    table.settings = fact.event.table_opened.settings


def _settings_scheduled(table: Table, fact: Fact) -> None:
    table.next_settings = fact.event.settings_scheduled.settings


def _settings_changed(table: Table, fact: Fact) -> None:
    table.settings, table.next_settings = fact.event.settings_changed.settings, None
    for sitting in table.seated:
        _review(table, sitting)


def _status_changed(table: Table, fact: Fact) -> None:
    if table.status == TABLE_STATUS_PAUSED:
        _clocks_restarted(table, fact)
    changed = fact.event.status_changed
    if changed.order:
        table.orders = table.orders.after(changed.order, for_floor=changed.for_floor)
    elif changed.status != TABLE_STATUS_CLOSED:
        # Release 0.1.0 stored only the status, which replaced every order and which any resume
        # undid. That is how a floor order behaves at a table with no orders.
        table.orders = _NO_ORDERS.after(changed.status, for_floor=True)
    table.status = changed.status


def _freeze_changed(table: Table, fact: Fact) -> None:
    table.frozen = fact.event.freeze_changed.frozen


def _clocks_restarted(table: Table, _: Fact) -> None:
    _start_clock(table)
    table.away_since_ms = dict.fromkeys(table.away_since_ms, table.time_ms)


def _clock_stepped(table: Table, fact: Fact) -> None:
    """Moves every deadline with the clock, so that each keeps the time that it had left."""
    step_ms = fact.event.clock_stepped.step_ms
    table.clock_ends_ms += step_ms
    table.next_hand_ms += step_ms
    for sitting_id in table.away_since_ms:
        table.away_since_ms[sitting_id] += step_ms
    for player_id, left in table.left_with.items():
        table.left_with[player_id] = left._replace(until_ms=left.until_ms + step_ms)


def _review(table: Table, sitting: Sitting) -> None:
    """Works out whether a sitting can play the next hand, and times its absence if not."""
    has_chips = sitting.stack_cents >= table.game.least_stack_cents(table.settings)
    sitting.ready = has_chips and not sitting.sitting_out and not sitting.leaving
    # Nobody is cashed out of a tournament.
    if sitting.ready or sitting.leaving or sitting.entry:
        table.away_since_ms.pop(sitting.id, None)
    else:
        table.away_since_ms.setdefault(sitting.id, table.time_ms)


_EVOLVE: dict[str, Callable[[Table, Fact], None]] = {
    "hand_started": _hand_started,
    "showdown": _showdown,
    "hand_voided": _hand_voided,
    "hand_shown": _hand_shown,
    "player_queued": _player_queued,
    "player_sat": _player_sat,
    "sat_out": _sat_out,
    "sat_in": _sat_in,
    "leave_requested": _leave_requested,
    "buy_in_requested": _buy_in_requested,
    "chips_bought": _chips_bought,
    "buy_in_refused": _buy_in_answered,
    "player_left": _player_left,
    "table_opened": _table_opened,
    "settings_scheduled": _settings_scheduled,
    "settings_changed": _settings_changed,
    "status_changed": _status_changed,
    "freeze_changed": _freeze_changed,
    "clocks_restarted": _clocks_restarted,
    "clock_stepped": _clock_stepped,
    "croupier_changed": _croupier_changed,
    **dict.fromkeys(DEALING_FACTS, _dealing_moved),
}
