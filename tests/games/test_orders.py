"""No order is lost: each stands until it is carried out or called off."""

import pytest

from croupier.games.events import Fact
from croupier.games.table import pit, replay, seating
from croupier.refusals import Refused
from croupier.v1.events_pb2 import StatusChanged, TableEvent
from croupier.v1.table_pb2 import TableStatus
from tests.games.holdem.driver import HoldemDriver

_ORDERS = {"resume": "OPEN", "pause": "PAUSED", "drain": "DRAINING", "close": "CLOSING"}


def status_after(driver, orders):
    """`orders` are such as `drain, floor pause`. One that is refused changes nothing."""
    for order in orders.split(", "):
        status = TableStatus.Value(f"TABLE_STATUS_{_ORDERS[order.removeprefix('floor ')]}")
        try:
            driver.do(pit.set_status(driver.table, status, for_floor=order.startswith("floor")))
        except Refused as refused:
            assert refused.reason in ("STATUS_UNCHANGED", "TABLE_NOT_OPEN")
    assert driver.replayed() == driver.table
    return TableStatus.Name(driver.table.status).removeprefix("TABLE_STATUS_").lower()


@pytest.mark.parametrize(
    ("orders", "status"),
    [
        ("drain, floor pause, floor resume", "draining"),
        ("drain, floor pause, floor resume, floor resume", "draining"),
        ("drain, pause, resume", "draining"),
        ("drain, pause, resume, resume", "open"),
        ("close, floor pause, floor resume", "closing"),
        ("close, floor drain", "closing"),
        ("close, drain", "closing"),
        ("floor close, drain", "closing"),
        ("floor close, floor drain", "closing"),
        ("pause, drain", "paused"),
        ("pause, drain, resume", "draining"),
        ("floor pause, floor drain", "paused"),
        ("floor pause, floor drain, floor resume", "draining"),
        ("pause, floor pause, floor resume", "paused"),
        ("floor pause, pause, floor resume", "paused"),
        ("pause, floor drain", "paused"),
        ("pause, floor drain, resume", "draining"),
        ("pause, floor close", "closing"),
        ("floor pause, resume", "open"),
        ("floor drain, floor resume", "open"),
        ("floor drain, floor pause, floor resume", "draining"),
        ("floor drain, drain, floor resume", "draining"),
        ("drain, floor close, floor resume", "draining"),
    ],
)
def test_the_status_during_a_hand_after_these_orders(orders, status):
    assert status_after(HoldemDriver([100, 100]), orders) == status


@pytest.mark.parametrize(
    ("orders", "status"),
    [
        ("floor close, floor resume", "open"),
        ("floor drain, floor resume", "open"),
        ("close, floor close, floor resume", "closed"),
        ("drain, floor resume", "closed"),
        ("floor close, floor pause", "closed"),
        ("close, resume", "open"),
    ],
)
def test_the_status_of_an_empty_table_after_these_orders(orders, status):
    assert status_after(HoldemDriver([]), orders) == status


def test_a_pause_does_not_open_a_draining_or_closing_table_to_players_or_chips():
    driver = HoldemDriver([100, 100])
    status_after(driver, "close, pause")
    with driver.refusal("TABLE_NOT_OPEN"):
        seating.sit(driver.table, "new")
    with driver.refusal("TABLE_NOT_OPEN"):
        driver.buy(driver.ids[1], 10)


def test_orders_as_the_first_release_stored_them_replace_each_other():
    driver = HoldemDriver([100, 100])
    for name in ("DRAINING", "PAUSED", "OPEN", "CLOSING"):
        driver.do(Fact(TableEvent(status_changed=StatusChanged(status=f"TABLE_STATUS_{name}"))))
        assert driver.table.takes_players == (name in ("PAUSED", "OPEN"))
    with driver.refusal("STATUS_UNCHANGED"):
        replay.expected_event(driver.table, driver.history[-1][0], driver.deck)
    driver.fold_round()
    assert status_after(driver, "floor resume") == "open"
