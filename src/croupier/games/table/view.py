"""A table as anyone may see it."""

from croupier.enum_words import enum_word
from croupier.games.game import Sitting
from croupier.games.table.deal_view import show_deal
from croupier.games.table.state import Table
from croupier.v1.table_pb2 import (
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    SittingView,
    TableStatus,
    TableView,
)


def public_view(table: Table) -> TableView:
    queued = [table.sittings[sitting_id] for sitting_id in table.waiting_list]
    view = TableView(
        settings=table.settings,
        next_settings=table.next_settings,
        status=table.status,
        frozen=table.frozen,
        sittings=[_sitting_view(table, sitting) for sitting in table.seated + queued],
        hand=table.hand_number,
        commitment=table.commitment,
    )
    if table.status == TABLE_STATUS_PAUSED:
        view.status_after_pause = table.orders.unpaused_status
    if table.hand is not None:
        table.hand.show(view)
    if table.settings.cards:
        show_deal(table, view)
    return view


def status_text(view: TableView) -> str:
    """Such as "open", or "paused, then closing"."""
    text = enum_word(TableStatus, view.status)
    if view.status_after_pause > TABLE_STATUS_OPEN:
        text += f", then {enum_word(TableStatus, view.status_after_pause)}"
    return f"{text}, frozen" if view.frozen else text


def _sitting_view(table: Table, sitting: Sitting) -> SittingView:
    hand = table.hand if table.hand is not None and table.hand.holds(sitting.id) else None
    staked_cents = hand.staked_cents(sitting.id) if hand else 0
    view = SittingView(
        sitting=sitting.id,
        seat=sitting.seat,
        stack_cents=sitting.stack_cents - staked_cents - sitting.waiting_cents,
        staked_cents=staked_cents,
        waiting_cents=sitting.waiting_cents,
        in_hand=hand is not None,
        sitting_out=sitting.sitting_out,
        leaving=sitting.leaving,
        time_bank_ms=sitting.time_bank_ms,
    )
    if sitting.entry:
        view.entry = sitting.entry
    if sitting.moving_to:
        view.moving_to = sitting.moving_to
    if sitting.ticket and sitting.id in table.away_since_ms:
        view.called, view.call_ends_ms = True, table.absence_ends_ms(sitting.id)
    if table.finished and sitting.id in table.finished.unshown:
        view.may_show_hand = table.finished.number
    return view
