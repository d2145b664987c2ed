"""Wrong clocks make no false finding, hide no true one, and spoil no later report or search."""

import time

import pytest

from croupier.client.auditor import Auditor
from croupier.games.table import pit
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.action_pb2 import ACTION_KIND_FOLD
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from tests.auditor.journal_builder import HOLDEM

MINUTE_MS, HOUR_MS, YEAR_MS = 60_000, 3_600_000, 365 * 86_400_000
DAY = "2026-03-07"
WRONG_MS = [HOUR_MS, -HOUR_MS, YEAR_MS, -YEAR_MS]


def step(casino, step_ms, *tables):
    """The wallet's clock, and that of these tables' dealer."""
    casino.now_ms += step_ms
    casino.post(LedgerEvent(clock_stepped={"step_ms": step_ms}))
    for table in tables:
        table.now_ms = casino.now_ms
        table.do(pit.step_clock(step_ms))


def work(casino, minutes):
    for _ in range(minutes):
        casino.now_ms += MINUTE_MS
        casino.deposit("ann", 100)
        casino.sign()


def folding(table):
    """Nobody runs out of chips, which would need the wallet."""
    table.move = lambda: table.act(next(iter(table.table.hand.waiting_for)), ACTION_KIND_FOLD)
    return table


async def auditor_of(casino, services):
    casino.settle()
    casino.store(services.database)
    await services.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    assert not (await auditor.caught_up()).findings
    return auditor


@pytest.mark.parametrize("wrong_ms", WRONG_MS)
def test_a_short_stall_after_a_corrected_clock_is_no_neglect_but_ten_minutes_are(casino, wrong_ms):
    table = folding(casino.open(HOLDEM))
    step(casino, wrong_ms)
    work(casino, 11)
    step(casino, -wrong_ms)
    table.play(1)
    casino.now_ms += 3_000
    casino.sign()
    verdict = casino.verify()
    assert (verdict.findings, verdict.unsettled) == ([], 1)
    work(casino, 10)
    assert [found.actual[:18] for found in casino.verify().findings] == ["none in 10 minutes"]


def test_a_hand_that_a_slow_dealer_dates_long_ago_is_not_neglected(casino):
    table, dealers_ms = folding(casino.open(HOLDEM)), casino.now_ms
    work(casino, 11)
    casino.now_ms = dealers_ms
    table.play(1)
    casino.sign()
    assert casino.verify().findings == []


@pytest.mark.parametrize("wrong_ms", WRONG_MS)
def test_a_dealer_that_ignores_a_bar_is_named_whatever_the_bars_date(casino, wrong_ms):
    table = folding(casino.open(HOLDEM)).play(1)
    table.seen_control = lambda: 0
    step(casino, wrong_ms)
    casino.control(player_barred={"player_id": f"{HOLDEM}-1", "until_ms": 2**50})
    step(casino, -wrong_ms)
    casino.sign()
    for _ in range(10):
        casino.now_ms += MINUTE_MS - casino.now_ms % MINUTE_MS
        table.play(1)
        casino.close()
    assert [(found.check, found.hand) for found in casino.verify().findings] == [("control", 11)]


@pytest.mark.parametrize("settled_first", [True, False])
def test_hands_before_a_bar_are_no_fault_though_dated_or_settled_after_it(casino, settled_first):
    table = folding(casino.open(HOLDEM))
    step(casino, HOUR_MS, table)
    for _ in range(12):
        casino.now_ms += MINUTE_MS
        table.play(1)
        casino.close() if settled_first else casino.sign()
    backlog = casino.unsettled.pop(table.log, [])
    step(casino, -HOUR_MS, table)
    casino.control(player_barred={"player_id": f"{HOLDEM}-1", "until_ms": 2**50})
    for claim in backlog:
        casino.now_ms += MINUTE_MS
        casino.unsettled[table.log].append(claim)
        casino.close()
    assert casino.close().verify().findings == []


@pytest.mark.parametrize("wrong_ms", [YEAR_MS, -YEAR_MS])
@pytest.mark.parametrize("wrong_hands", [2, 45])
async def test_the_past_is_seen_as_it_was_on_both_sides_of_a_wrong_clock(
    casino, services, wrong_ms, wrong_hands
):
    table, seen, player = folding(casino.open(HOLDEM)), [], f"player:{HOLDEM}-0"

    def play_and_look(hands):
        for _ in range(hands):
            table.play(1)
            casino.deposit(f"{HOLDEM}-0", 1)
            casino.settle()
            seen.append((casino.now_ms, table.table.version, casino.balances[player]))

    play_and_look(23)
    step(casino, wrong_ms, table)
    table.play(wrong_hands)
    casino.deposit("ann", 700)
    casino.settle()
    step(casino, -wrong_ms, table)
    play_and_look(23)
    events = [TableEvent.FromString(entry.body) for entry in table.entries]
    auditor = await auditor_of(casino, services)

    for time_ms, version, cents in seen:
        assert (await auditor.past_table(HOLDEM, at_ms=time_ms)).version == version
        assert (await auditor.past_balance(f"{HOLDEM}-0", time_ms)).available_cents == cents
    span = {"from_ms": seen[10][0], "until_ms": seen[-3][0]}
    assert [event async for event in auditor.replay(table_id=HOLDEM, **span)] == [
        event for event in events if span["from_ms"] <= event.time_ms < span["until_ms"]
    ]
    owed_cents = sum(
        cents for name, cents in casino.balances.items() if name.startswith(("player", "chips"))
    )
    before, today, after = (await auditor.report("2026-03-06", "2026-03-08")).days
    assert today.hands == 46
    assert today.owed_to_players_cents == after.owed_to_players_cents == owed_cents
    assert before.hands == 0


async def test_todays_hands_lead_the_search_and_fill_todays_report_after_a_fast_year(
    casino, services
):
    casino.now_ms = int(time.time() * 1000)
    table = folding(casino.open(HOLDEM))
    step(casino, YEAR_MS, table)
    table.play(3)
    step(casino, -YEAR_MS, table)
    table.play(3)
    auditor = await auditor_of(casino, services)
    hands, token = [], ""
    while not hands or token:
        page = await auditor.find_hands(page_size=2, page_token=token)
        hands, token = [*hands, *(hand.hand for hand in page.hands)], page.next_page_token
    assert hands == [6, 5, 4, 3, 2, 1]
    days = sorted(map((await auditor.calendar()).day_of, (casino.now_ms - HOUR_MS, casino.now_ms)))
    assert sum(day.hands for day in (await auditor.report(*map(str, days))).days) == 3


def test_the_first_fault_of_a_log_leads_though_a_later_one_has_an_earlier_date(casino):
    event = {"player_id": "ann", "actor_id": "ghost", "cash_deposited": {"amount_cents": 1}}
    first = casino.post(LedgerEvent(**event))
    step(casino, -HOUR_MS)
    later = casino.post(LedgerEvent(**event))
    found = casino.close().verify().findings
    assert [each.position for each in found] == [first.position, later.position]
