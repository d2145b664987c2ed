"""A tournament's table. It plays hands as any other, and does the rest only on an order."""

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.game import Sitting
from croupier.games.reasons import TableReason
from croupier.games.table import play, seating
from croupier.games.table.state import Table
from croupier.games.versions import Versions
from croupier.refusals import Refused
from croupier.v1.events_pb2 import VOID_CAUSE_CANCELLED, TableEvent, TablePrivate
from croupier.v1.table_order_pb2 import TableOrder
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED

# Amounts at the table are in hundredths of a chip, so that they read as they do at a cash table.
CENTS_A_CHIP = 100


def carry_out(
    table: Table,
    order: TableOrder,
    deck: Deck,
    control_position: int = 0,
    versions: Versions | None = None,
) -> Fact:
    """The order's one event. The other arguments are for the start of a hand, or its void."""
    event, private = TableEvent(), TablePrivate(order=order)
    match order.WhichOneof("order"):
        case "deal":
            plan = None if table.hand else table.game.plan(table.settings, table.seated)
            if plan is None:
                raise Refused(TableReason.NO_SUCH_HAND, "none can start")
            event = play.start_hand(table, plan, deck, control_position, versions).event
        case "void_hand":
            event = play.void_hand(table, table.hand_number, deck, VOID_CAUSE_CANCELLED).event
        case "open":
            event.table_opened.settings.CopyFrom(order.open)
        case "change_settings":
            event.settings_changed.settings.CopyFrom(order.change_settings)
        case "set_status":
            event.status_changed.status = order.set_status
            if order.set_status != TABLE_STATUS_CLOSED:
                event.status_changed.order = order.set_status
        case "seat":
            if order.seat.seat not in seating.free_seats(table):
                raise Refused(TableReason.SEAT_TAKEN)
            event.sitting, private.player_id = table.version + 1, order.seat.player_id
            event.player_sat.seat, event.player_sat.entry = order.seat.seat, order.entry
        case "add_chips":
            sitting = sitting_of_entry(table, order.entry)
            event.sitting, private.player_id = sitting.id, sitting.player_id
            event.chips_bought.amount_cents = order.add_chips * CENTS_A_CHIP
        case "unseat":
            sitting = sitting_of_entry(table, order.entry)
            if table.hand_needs(sitting.id):
                raise Refused(TableReason.BAD_MOVE, "the player is in a hand")
            event.sitting, private.player_id = sitting.id, sitting.player_id
            event.player_left.moving_to = order.unseat
        case _:
            raise ValueError("the order is of an unknown type")
    return Fact(event, private)


def sitting_of_entry(table: Table, entry: int) -> Sitting:
    for sitting in table.sittings.values():
        if sitting.entry == entry:
            return sitting
    raise Refused(TableReason.NO_SUCH_SITTING, f"entry {entry}")
