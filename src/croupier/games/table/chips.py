"""Buying chips: the player asks, and only the wallet's answer closes the request."""

from croupier.games.events import Fact
from croupier.games.game import Sitting
from croupier.games.reasons import TableReason
from croupier.games.setting_checks import check_whole_chips
from croupier.games.table.remembered import NEVER_LEFT
from croupier.games.table.seating import staying
from croupier.games.table.state import Table
from croupier.money import check_amount, format_money
from croupier.refusals import Refused
from croupier.v1.events_pb2 import (
    BuyInRefused,
    BuyInRequested,
    ChipsBought,
    TableEvent,
    TablePrivate,
)
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING


def request_buy_in(table: Table, sitting_id: int, amount_cents: int, now_ms: int) -> Fact:
    check_amount(amount_cents)
    sitting = staying(table, sitting_id)
    check_buy_in(table, sitting, amount_cents, now_ms)
    requested = BuyInRequested(amount_cents=amount_cents)
    return Fact(
        TableEvent(sitting=sitting_id, buy_in_requested=requested),
        TablePrivate(player_id=sitting.player_id, ticket=sitting.ticket),
    )


def check_buy_in(table: Table, sitting: Sitting, amount_cents: int, now_ms: int) -> None:
    """Refuses what the table would not sell. The sitting need not have begun."""
    table.check_cash()
    if table.orders.unpaused_status == TABLE_STATUS_CLOSING:
        raise Refused(TableReason.TABLE_NOT_OPEN)
    if table.frozen:
        raise Refused(TableReason.TABLE_FROZEN)
    if sitting.buy_in_request:
        raise Refused(TableReason.BUY_IN_PENDING)
    least, most = buy_in_range(table, sitting, now_ms)
    if not least <= amount_cents <= most:
        allowed = f"from {format_money(least)} to {format_money(most)}" if most else "no more"
        raise Refused(
            TableReason.BUY_IN_OUT_OF_RANGE,
            f"the player may buy {allowed}",
            min_cents=str(least),
            max_cents=str(most),
        )
    check_whole_chips(amount_cents, table.settings.chip_cents)


def close_buy_in(table: Table, sitting_id: int, *, granted: bool) -> Fact:
    sitting = table.sitting(sitting_id)
    request = sitting.buy_in_request
    if not request:
        raise Refused(TableReason.NO_BUY_IN_PENDING)
    if not granted:
        return Fact(TableEvent(sitting=sitting_id, buy_in_refused=BuyInRefused(request=request)))
    bought = ChipsBought(request=request, amount_cents=sitting.buy_in_cents)
    return Fact(TableEvent(sitting=sitting_id, chips_bought=bought))


def buy_in_range(table: Table, sitting: Sitting, now_ms: int) -> tuple[int, int]:
    """The least and the most that a player may buy, or two zeros."""
    settings = table.settings
    if settings.tournament_id:
        return 0, 0
    if sitting.brought_cents:
        return sitting.brought_cents, sitting.brought_cents
    if sitting.stack_cents:
        room_cents = settings.max_buy_in_cents - sitting.stack_cents
        return (settings.chip_cents, room_cents) if room_cents >= settings.chip_cents else (0, 0)
    left_cents, until_ms, _ = table.left_with.get(sitting.player_id, NEVER_LEFT)
    if sitting.has_bought or max(now_ms, table.time_ms) >= until_ms:
        left_cents = 0
    left_cents += -left_cents % settings.chip_cents
    return max(settings.min_buy_in_cents, left_cents), max(settings.max_buy_in_cents, left_cents)
