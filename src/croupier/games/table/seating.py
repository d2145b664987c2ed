"""Taking a seat or a place on the waiting list, sitting out and in, and leaving."""

from croupier.games.events import Fact
from croupier.games.game import Sitting
from croupier.games.reasons import TableReason
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1.events_pb2 import (
    LeaveRequested,
    PlayerQueued,
    PlayerSat,
    SatIn,
    SatOut,
    TableEvent,
    TablePrivate,
)

MAX_WAITING_LIST = 50


def sit(
    table: Table,
    player_id: str,
    seat: int = 0,
    *,
    wait: bool = False,
    post_blind: bool = False,
    arrival: TablePrivate | None = None,
) -> Fact:
    """Takes a seat, or with `wait` a place on the waiting list. Seat 0 is any seat.

    `arrival` is what the journal keeps of the sitting, beside its player.
    """
    table.check_cash()
    if not table.takes_players:
        raise Refused(TableReason.TABLE_NOT_OPEN)
    if earlier := table.sitting_of(player_id):
        raise Refused(TableReason.ALREADY_SEATED, sitting=str(earlier.id))
    if seat > table.settings.seats:
        raise Refused(TableReason.NO_SUCH_SEAT, f"it has {table.settings.seats}")
    event = TableEvent(sitting=table.version + 1)
    private = TablePrivate(player_id=player_id)
    private.MergeFrom(arrival or TablePrivate())
    if free := free_seats(table):
        if seat and seat not in free:
            raise Refused(TableReason.SEAT_TAKEN)
        event.player_sat.CopyFrom(PlayerSat(seat=seat or free[0], post_blind=post_blind))
    elif not wait:
        raise Refused(TableReason.TABLE_FULL)
    elif len(table.waiting_list) >= MAX_WAITING_LIST:
        raise Refused(TableReason.WAITING_LIST_FULL)
    else:
        event.player_queued.CopyFrom(PlayerQueued(post_blind=post_blind))
    return Fact(event, private)


def call(table: Table, player_id: str, brought_cents: int, arrival: TablePrivate) -> Fact:
    """Holds a seat for a player from a waiting list. One who is moved posts, to play on at once."""
    fact = sit(table, player_id, post_blind=bool(brought_cents), arrival=arrival)
    fact.event.player_sat.called, fact.event.player_sat.brought_cents = True, brought_cents
    return fact


def move(table: Table, sitting_id: int, to_table_id: str) -> Fact:
    """Has a player leave for another table, once they have played the hand in play."""
    sitting = staying(table, sitting_id)
    if sitting.fixed_seat:
        raise Refused(TableReason.SEAT_IS_FIXED)
    if to_table_id == table.id:
        raise Refused(TableReason.BAD_MOVE, "the player is at that table")
    fact = leave(table, sitting_id, finish_hand=True)
    fact.event.leave_requested.moving_to = to_table_id
    return fact


def sit_out(table: Table, sitting_id: int) -> Fact:
    if staying(table, sitting_id).sitting_out:
        raise Refused(TableReason.ALREADY_SITTING_OUT)
    return Fact(TableEvent(sitting=sitting_id, sat_out=SatOut()))


def sit_in(table: Table, sitting_id: int, *, post_blind: bool = False) -> Fact:
    staying(table, sitting_id)
    return Fact(TableEvent(sitting=sitting_id, sat_in=SatIn(post_blind=post_blind)))


def leave(table: Table, sitting_id: int, *, finish_hand: bool = False) -> Fact:
    """Asks to leave. A player who meant to finish the hand can still be made to go sooner."""
    table.check_cash()
    sitting = table.sitting(sitting_id)
    if sitting.leaving and (sitting.absent or finish_hand):
        raise Refused(TableReason.ALREADY_LEAVING)
    requested = LeaveRequested(finish_hand=finish_hand)
    return Fact(TableEvent(sitting=sitting_id, leave_requested=requested))


def staying(table: Table, sitting_id: int) -> Sitting:
    """The sitting, if it has a seat and keeps it."""
    sitting = table.sitting(sitting_id)
    if not sitting.seat:
        raise Refused(TableReason.NOT_SEATED)
    if sitting.leaving:
        raise Refused(TableReason.ALREADY_LEAVING)
    return sitting


def free_seats(table: Table) -> list[int]:
    """The empty seats, less any that the next settings take away."""
    seats = min(table.settings.seats, (table.next_settings or table.settings).seats)
    taken = {sitting.seat for sitting in table.sittings.values()}
    return [seat for seat in range(1, seats + 1) if seat not in taken]
