"""Deciding a recorded event again, to see whether the rules would have given it."""

from croupier.cards.ranking import rank
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.table import chips, house, pit, play, seating, showing, tournament
from croupier.games.table.dealing_replay import expected_command
from croupier.games.table.state import Table
from croupier.games.versions import Versions
from croupier.refusals import Refused
from croupier.tournament_ids import tournament_of
from croupier.v1.events_pb2 import (
    VOID_CAUSE_CANCELLED,
    VOID_CAUSE_FOULED_DECK,
    VOID_CAUSE_MISDEAL,
    VOID_CAUSE_NO_BETS,
    StatusChanged,
    TableEvent,
)
from croupier.v1.table_order_pb2 import TableOrder
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_OPEN, TableStatus

# The causes of a void that the house or the rules of physical cards decide.
_NOT_ORDERED = (
    VOID_CAUSE_NO_BETS,
    VOID_CAUSE_CANCELLED,
    VOID_CAUSE_MISDEAL,
    VOID_CAUSE_FOULED_DECK,
)
_STEPS_OF_A_HAND = {"hand_started", "blind_posted", "cards_dealt", "showdown"}


def expected_event(table: Table, recorded: Fact, deck: Deck) -> TableEvent | None:
    """What the rules give in the recorded event's place, to compare with it before `evolve`.

    `deck` is that of the hand which the event belongs to. Raises `Refused` if somebody's command
    was against the rules, and gives None if the house had nothing to do.
    """
    event, private = recorded.event, recorded.private
    now_ms, fact = event.time_ms, None
    if not (decision := event.decision):
        fact = _command(table, recorded, deck)
    elif private is None or not private.timed_out:
        if table.hand is None:
            raise Refused(TableReason.NO_SUCH_HAND)
        fact = play.act(table, event.sitting, decision, table.hand.action_behind(event))
    if fact is None and (fact := _house_step(table, event, deck, now_ms)) is None:
        return None
    due = fact.event
    table.stamp(due, now_ms)
    return due


def _command(table: Table, recorded: Fact, deck: Deck) -> Fact | None:
    """For an event that is no action. None if nobody asks for it."""
    event, private = recorded.event, recorded.private
    name = event.WhichOneof("fact")
    if private is not None and private.HasField("order"):
        return _order(table, event, private.order, deck)
    if name in _STEPS_OF_A_HAND:
        return None
    if (table.settings.cards or table.croupier_id) and (
        fact := expected_command(table, recorded, deck)
    ):
        return fact
    sitting, player_id = event.sitting, private.player_id if private else ""
    match name:
        case "hand_shown":
            return showing.show(table, sitting, event.hand_shown.hand, event.hand_shown.cards)
        case "player_sat" if event.player_sat.called and private and private.ticket:
            return seating.call(table, player_id, event.player_sat.brought_cents, private)
        case "player_sat" if sitting not in table.sittings:
            sat = event.player_sat
            return seating.sit(table, player_id, sat.seat, post_blind=sat.post_blind)
        case "player_queued":
            post_blind = event.player_queued.post_blind
            return seating.sit(table, player_id, wait=True, post_blind=post_blind)
        case "sat_out" if not event.sat_out.timed_out:
            return seating.sit_out(table, sitting)
        case "sat_in":
            return seating.sit_in(table, sitting, post_blind=event.sat_in.post_blind)
        case "leave_requested" if to_table_id := event.leave_requested.moving_to:
            return seating.move(table, sitting, to_table_id)
        case "leave_requested":
            return seating.leave(table, sitting, finish_hand=event.leave_requested.finish_hand)
        case "buy_in_requested":
            amount_cents = event.buy_in_requested.amount_cents
            return chips.request_buy_in(table, sitting, amount_cents, event.time_ms)
        case "chips_bought" | "buy_in_refused":
            return chips.close_buy_in(table, sitting, granted=name == "chips_bought")
        case "hand_voided" if event.hand_voided.cause not in _NOT_ORDERED:
            return play.void_hand(table, event.hand, deck, event.hand_voided.cause)
        case "table_opened":
            return pit.open_table(table)
        case "settings_scheduled":
            return pit.change_settings(table, event.settings_scheduled.settings)
        case "status_changed" if (changed := event.status_changed).order:
            return pit.set_status(table, changed.order, for_floor=changed.for_floor)
        case "status_changed" if event.status_changed.status != TABLE_STATUS_CLOSED:
            return _bare_status(table, event.status_changed.status)
        case "freeze_changed":
            return pit.set_frozen(event.freeze_changed.frozen)
        case "clocks_restarted":
            return pit.restart_clocks()
        case "clock_stepped":
            return pit.step_clock(event.clock_stepped.step_ms)
    return None


def _order(table: Table, event: TableEvent, order: TableOrder, deck: Deck) -> Fact:
    """Whether the table's tournament gave the order is for that one's replay to say."""
    if not tournament_of(table.id):
        raise ValueError("a cash table takes no order")
    position = event.hand_started.control_position
    return tournament.carry_out(table, order, deck, position, _versions(table, event))


def _versions(table: Table, event: TableEvent) -> Versions | None:
    return Versions.named_by(event, table.game) if event.HasField("hand_started") else None


def _bare_status(table: Table, status: TableStatus.ValueType) -> Fact:
    """An order as release 0.1.0 stored it: the new status alone, which replaced every order."""
    pit.check_order(status)
    table.check_cash()
    if status == table.status:
        raise Refused(TableReason.STATUS_UNCHANGED)
    if table.status == TABLE_STATUS_CLOSED and status != TABLE_STATUS_OPEN:
        raise Refused(TableReason.TABLE_NOT_OPEN)
    return Fact(TableEvent(status_changed=StatusChanged(status=status)))


def _house_step(table: Table, event: TableEvent, deck: Deck, now_ms: int) -> Fact | None:
    step = house.next_step(table, deck, now_ms)
    if isinstance(step, house.NeedsDeck):
        position = event.hand_started.control_position
        return play.start_hand(table, step.plan, deck, position, _versions(table, event))
    if isinstance(step, house.NeedsRanks):
        return play.show_down(table, step.hand, deck, [*map(rank, step.cards)])
    return step
