"""A dealer that cheats at a tournament writes a sound chain. The audit must still catch it."""

import time

import pytest

from croupier.client.auditor import Auditor
from croupier.client.dealers import Dealers
from croupier.tournaments import hand_reports, places, seating, table_orders
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.tournament_pb2 import TournamentEvent
from tests.dealer.conftest import dealer_clock  # noqa: F401
from tests.dealer.harness import DealerHarness
from tests.dealer.tournament_event import Event
from tests.support.waiting import eventually
from tests.tournaments.room import HOUR_MS


@pytest.fixture
async def event(services):
    harness = DealerHarness(services)
    await harness.start("evaluator", "wallet", "dealer")
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        yield Event(harness, dealers)


def tamper(monkeypatch, module, name, change):
    """Has the dealer change whatever a rule gives it."""
    honest = getattr(module, name)

    def dishonest(*arguments, **options):
        if (given := honest(*arguments, **options)) is not None:
            change(given)
        return given

    monkeypatch.setattr(module, name, dishonest)


async def first_finding(event, monkeypatch):
    """The fact of the event that it names, and what it says was expected there."""
    await event.harness.stop("dealer")
    monkeypatch.undo()
    found = (await event.findings())[0]
    query = "SELECT body FROM croupier.journal WHERE log = %s AND position = %s"
    [(body,)] = event.harness.services.database.run(query, (found.log, found.position))
    name = TournamentEvent.FromString(body).WhichOneof("fact") if "event" in found.table_id else ""
    return name, found.expected


def swap_seats(drawn):
    first, second, *_ = drawn.seats_drawn.seats
    first.entry, second.entry = second.entry, first.entry


async def test_a_rigged_draw(event, monkeypatch):
    tamper(monkeypatch, seating, "_draw", swap_seats)
    await event.create()
    await event.enter(*"abc")
    name, expected = await first_finding(event, monkeypatch)
    assert name == "seats_drawn" and "entry" in expected


async def test_a_wrong_move(dealer_clock, event, monkeypatch):  # noqa: F811
    # A late entry opens a second table, and players then move to it.
    monkeypatch.setattr(seating, "_after_big_blind", lambda _, seats: list(range(seats, 0, -1)))
    starts_ms = time.time_ns() // 1_000_000 + HOUR_MS
    fields = {"min_entries": 3, "max_entries": 9, "late_level": 1, "between_hands_ms": HOUR_MS}
    await event.create(starts_ms=starts_ms, seats=3, **fields)
    await event.enter(*"abc")
    dealer_clock.error_ms = HOUR_MS
    assert (await event.view()).level == 1
    await event.enter("d")
    assert (await first_finding(event, monkeypatch))[0] == "player_moved"


def raise_place(placed):
    placed.placed.places[0].place -= 1


def skim_prize(placed):
    placed.placed.places[0].prize_cents -= 1


@pytest.mark.parametrize(
    ("rule", "change", "field"),
    [("of_those_out", raise_place, "place"), ("of_the_rest", skim_prize, "prize_cents")],
)
async def test_a_wrong_place_or_prize(event, monkeypatch, rule, change, field):
    tamper(monkeypatch, places, rule, change)
    await event.create()
    await event.enter(*"abc")
    await eventually(event.shove)
    await event.harness.stop("dealer")
    monkeypatch.undo()
    texts = [found.expected for found in await event.findings() if found.check == "rules"]
    assert texts[0].startswith("placed.places") and field in texts[0]


async def test_a_false_report_of_a_hand(event, monkeypatch):
    def name_another_victor(fact):
        for result in fact.event.hand_ended.results:
            result.beaten_by[:] = [result.entry] if result.beaten_by else []

    tamper(monkeypatch, hand_reports, "report", name_another_victor)
    await event.create(max_entries=2)
    await event.enter(*"ab")
    await eventually(event.shove)
    assert (await first_finding(event, monkeypatch))[0] == "hand_ended"


async def test_chips_that_no_entry_bought(event, monkeypatch):
    honest = table_orders._orders

    def with_a_gift(*arguments):
        for order in honest(*arguments):
            if order.add_chips:
                order.add_chips += 1
            yield order

    monkeypatch.setattr(table_orders, "_orders", with_a_gift)
    await event.create(between_hands_ms=HOUR_MS)
    await event.enter(*"abc")
    assert await first_finding(event, monkeypatch) == ("", "add_chips 1000")


async def test_the_live_auditor_goes_on_from_the_middle_of_an_event(event):
    harness, services = event.harness, event.harness.services
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    await event.create(max_entries=6, seats=2, bounty_cents=1_00)
    await event.enter(*"abcdef")
    for finish in (event.shove, event.shove, lambda: eventually(event.shove)):
        await finish()
        await harness.wallet.books(catch_up=True)
        await harness.start("auditor")
        assert not (await auditor.caught_up()).findings
        await harness.stop("auditor")
