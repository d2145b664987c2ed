"""A supervisor's and the floor's decisions about a table. Check settings before passing them."""

from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.setting_checks import bad_setting
from croupier.games.table.state import Table
from croupier.refusals import CallReason, Refused
from croupier.v1.events_pb2 import (
    ClocksRestarted,
    ClockStepped,
    FreezeChanged,
    SettingsScheduled,
    StatusChanged,
    TableEvent,
    TableOpened,
)
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableSettings,
    TableStatus,
)

_ORDERS = (TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED, TABLE_STATUS_DRAINING, TABLE_STATUS_CLOSING)


def open_table(table: Table) -> Fact:
    table.check_cash()
    if table.version:
        raise Refused(TableReason.TABLE_EXISTS, table.id)
    return Fact(TableEvent(table_opened=TableOpened(settings=table.settings)))


def check_order(status: TableStatus.ValueType) -> None:
    if status not in _ORDERS:
        raise Refused(CallReason.BAD_FIELD, "status is OPEN, PAUSED, DRAINING or CLOSING")


def set_status(table: Table, order: TableStatus.ValueType, *, for_floor: bool = False) -> Fact:
    """Gives an order. The status that results may differ from it: see `orders`."""
    check_order(order)
    table.check_cash()
    orders = table.orders.after(order, for_floor=for_floor)
    if table.status == TABLE_STATUS_CLOSED and orders.status != TABLE_STATUS_OPEN:
        raise Refused(TableReason.TABLE_NOT_OPEN)
    if orders == table.orders:
        raise Refused(TableReason.STATUS_UNCHANGED)
    changed = StatusChanged(status=orders.status, order=order, for_floor=for_floor)
    return Fact(TableEvent(status_changed=changed))


def change_settings(table: Table, settings: TableSettings) -> Fact:
    table.check_cash()
    if settings.WhichOneof("game") != table.settings.WhichOneof("game"):
        raise bad_setting("game", "cannot change: open another table")
    if settings.chip_cents != table.settings.chip_cents and table.sittings:
        raise bad_setting("chip_cents", "can change only at an empty table")
    if settings.cards and not table.settings.cards and table.sittings:
        # The seated players' terminals may be unable to play with them.
        raise bad_setting("cards", "can become physical only at an empty table")
    if (last_seat := max((s.seat for s in table.seated), default=0)) > settings.seats:
        raise bad_setting("seats", f"cannot be fewer while seat {last_seat} is taken")
    return Fact(TableEvent(settings_scheduled=SettingsScheduled(settings=settings)))


def set_frozen(frozen: bool) -> Fact:
    return Fact(TableEvent(freeze_changed=FreezeChanged(frozen=frozen)))


def restart_clocks() -> Fact:
    return Fact(TableEvent(clocks_restarted=ClocksRestarted()))


def step_clock(step_ms: int) -> Fact:
    return Fact(TableEvent(clock_stepped=ClockStepped(step_ms=step_ms)))
