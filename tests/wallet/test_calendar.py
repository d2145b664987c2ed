"""The gaming day belongs to the floor, whatever a later start is or is not told."""

from datetime import timedelta

import pytest

from croupier.runtime.errors import SetupError
from croupier.v1.access_pb2 import ROLE_TERMINAL
from croupier_wallet.books.records import LedgerState
from croupier_wallet.day_settings import DaySettings


@pytest.fixture(autouse=True)
def machine_in_bratislava(monkeypatch):
    zone = "Europe/Bratislava"
    monkeypatch.setattr("croupier_wallet.day_settings.get_localzone_name", lambda: zone)


async def _periods(clients):
    periods = (await clients.wallet.calendar()).messages()
    return [(each.time_zone, each.cut_off, each.first_day) for each in periods]


async def test_a_new_floor_takes_the_machines_zone_and_everyone_may_ask(harness):
    terminal = harness.under(harness.services.token(ROLE_TERMINAL, "t-1"))
    for clients in (harness, harness.as_player("p-1"), terminal):
        assert await _periods(clients) == [("Europe/Bratislava", "06:00", "")]


async def test_a_start_without_the_variable_changes_nothing(new_harness, monkeypatch):
    monkeypatch.setenv("CROUPIER_TIME_ZONE", "America/Montreal")
    for _ in range(2):
        await new_harness.start(demo=False)
        await new_harness.stop()
    monkeypatch.delenv("CROUPIER_TIME_ZONE")
    await new_harness.start(demo=False)

    assert await _periods(new_harness) == [("America/Montreal", "06:00", "")]
    assert len(new_harness.ledger("calendar_set")) == 1


async def test_a_change_begins_with_the_next_day_and_keeps_what_is_unset(harness, monkeypatch):
    before = await harness.wallet.calendar()
    await harness.stop()
    monkeypatch.setenv("CROUPIER_DAY_CUT_OFF", "04:00")
    earliest = before.day_of(harness.now_ms()) + timedelta(1)
    await harness.start(demo=False)
    latest = before.day_of(harness.now_ms()) + timedelta(1)

    first, (*second, first_day) = await _periods(harness)
    assert (first, second) == (("Europe/Bratislava", "06:00", ""), ["Europe/Bratislava", "04:00"])
    assert first_day in (earliest.isoformat(), latest.isoformat())


@pytest.mark.parametrize(("variable", "zone"), [("", "UTC"), ("Asia/Macau", "Asia/Macau")])
def test_the_days_of_a_floor_from_before_calendars_do_not_move(variable, zone):
    period = DaySettings(time_zone=variable).period_due(LedgerState(opened=True), 1)

    assert (period.time_zone, period.cut_off, period.first_day) == (zone, "06:00", "")


@pytest.mark.parametrize(("name", "value"), [("TIME_ZONE", "Mars/Olympus"), ("DAY_CUT_OFF", "6")])
def test_a_bad_value_stops_the_start(monkeypatch, name, value):
    monkeypatch.setenv(f"CROUPIER_{name}", value)
    with pytest.raises(SetupError, match=value):
        DaySettings.read()
