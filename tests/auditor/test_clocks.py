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


def step(builder, step_ms, *tables):
    """The wallet's clock, and that of these tables' dealer."""
    builder.now_ms += step_ms
    builder.post(LedgerEvent(clock_stepped={"step_ms": step_ms}))
    for table in tables:
        table.now_ms = builder.now_ms
        table.do(pit.step_clock(step_ms))


def work(builder, minutes):
    for _ in range(minutes):
        builder.now_ms += MINUTE_MS
        builder.deposit("ann", 100)
        builder.sign()


def folding(table):
    """Nobody runs out of chips, which would need the wallet."""
    table.move = lambda: table.act(next(iter(table.table.hand.waiting_for)), ACTION_KIND_FOLD)
    return table


async def auditor_of(builder, services):
    builder.settle()
    builder.store(services.database)
    await services.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    assert not (await auditor.caught_up()).findings
    return auditor


@pytest.mark.parametrize("wrong_ms", WRONG_MS)
def test_a_short_stall_after_a_corrected_clock_is_no_neglect_but_ten_minutes_are(builder, wrong_ms):
    table = folding(builder.open(HOLDEM))
    step(builder, wrong_ms)
    work(builder, 11)
    step(builder, -wrong_ms)
    table.play(1)
    builder.now_ms += 3_000
    builder.sign()
    verdict = builder.verify()
    assert (verdict.findings, verdict.unsettled) == ([], 1)
    work(builder, 10)
    assert [found.actual[:18] for found in builder.verify().findings] == ["none in 10 minutes"]


def test_a_hand_that_a_slow_dealer_dates_long_ago_is_not_neglected(builder):
    table, dealers_ms = folding(builder.open(HOLDEM)), builder.now_ms
    work(builder, 11)
    builder.now_ms = dealers_ms
    table.play(1)
    builder.sign()
    assert builder.verify().findings == []


@pytest.mark.parametrize("wrong_ms", WRONG_MS)
def test_a_dealer_that_ignores_a_bar_is_named_whatever_the_bars_date(builder, wrong_ms):
    table = folding(builder.open(HOLDEM)).play(1)
    table.seen_control = lambda: 0
    step(builder, wrong_ms)
    builder.control(player_barred={"player_id": f"{HOLDEM}-1", "until_ms": 2**50})
    step(builder, -wrong_ms)
    builder.sign()
    for _ in range(10):
        builder.now_ms += MINUTE_MS - builder.now_ms % MINUTE_MS
        table.play(1)
        builder.close()
    assert [(found.check, found.hand) for found in builder.verify().findings] == [("control", 11)]


@pytest.mark.parametrize("settled_first", [True, False])
def test_hands_before_a_bar_are_no_fault_though_dated_or_settled_after_it(builder, settled_first):
    table = folding(builder.open(HOLDEM))
    step(builder, HOUR_MS, table)
    for _ in range(12):
        builder.now_ms += MINUTE_MS
        table.play(1)
        builder.close() if settled_first else builder.sign()
    backlog = builder.unsettled.pop(table.log, [])
    step(builder, -HOUR_MS, table)
    builder.control(player_barred={"player_id": f"{HOLDEM}-1", "until_ms": 2**50})
    for claim in backlog:
        builder.now_ms += MINUTE_MS
        builder.unsettled[table.log].append(claim)
        builder.close()
    assert builder.close().verify().findings == []


@pytest.mark.parametrize(
    ("wrong_ms", "wrong_hands"),
    [
        (YEAR_MS, 45),
        (-YEAR_MS, 2),
        pytest.param(YEAR_MS, 2, marks=pytest.mark.long),
        pytest.param(-YEAR_MS, 45, marks=pytest.mark.long),
    ],
)
async def test_the_past_is_seen_as_it_was_on_both_sides_of_a_wrong_clock(
    builder, services, wrong_ms, wrong_hands
):
    table, seen, player = folding(builder.open(HOLDEM)), [], f"player:{HOLDEM}-0"

    def play_and_look(hands):
        for _ in range(hands):
            table.play(1)
            builder.deposit(f"{HOLDEM}-0", 1)
            builder.settle()
            seen.append((builder.now_ms, table.table.version, builder.balances[player]))

    play_and_look(23)
    step(builder, wrong_ms, table)
    table.play(wrong_hands)
    builder.deposit("ann", 700)
    builder.settle()
    step(builder, -wrong_ms, table)
    play_and_look(23)
    events = [TableEvent.FromString(entry.body) for entry in table.entries]
    auditor = await auditor_of(builder, services)

    for time_ms, version, cents in seen:
        assert (await auditor.past_table(HOLDEM, at_ms=time_ms)).version == version
        assert (await auditor.past_balance(f"{HOLDEM}-0", time_ms)).available_cents == cents
    span = {"from_ms": seen[10][0], "until_ms": seen[-3][0]}
    assert [event async for event in auditor.replay(table_id=HOLDEM, **span)] == [
        event for event in events if span["from_ms"] <= event.time_ms < span["until_ms"]
    ]
    owed_cents = sum(
        cents for name, cents in builder.balances.items() if name.startswith(("player", "chips"))
    )
    before, today, after = (await auditor.report("2026-03-06", "2026-03-08")).days
    assert today.hands == 46
    assert today.owed_to_players_cents == after.owed_to_players_cents == owed_cents
    assert before.hands == 0


async def test_todays_hands_lead_the_search_and_fill_todays_report_after_a_fast_year(
    builder, services
):
    builder.now_ms = int(time.time() * 1000)
    table = folding(builder.open(HOLDEM))
    step(builder, YEAR_MS, table)
    table.play(3)
    step(builder, -YEAR_MS, table)
    table.play(3)
    auditor = await auditor_of(builder, services)
    hands, token = [], ""
    while not hands or token:
        page = await auditor.find_hands(page_size=2, page_token=token)
        hands, token = [*hands, *(hand.hand for hand in page.hands)], page.next_page_token
    assert hands == [6, 5, 4, 3, 2, 1]
    days = sorted(
        map((await auditor.calendar()).day_of, (builder.now_ms - HOUR_MS, builder.now_ms))
    )
    assert sum(day.hands for day in (await auditor.report(*map(str, days))).days) == 3


def test_the_first_fault_of_a_log_leads_though_a_later_one_has_an_earlier_date(builder):
    event = {"player_id": "ann", "actor_id": "ghost", "cash_deposited": {"amount_cents": 1}}
    first = builder.post(LedgerEvent(**event))
    step(builder, -HOUR_MS)
    later = builder.post(LedgerEvent(**event))
    found = builder.close().verify().findings
    assert [each.position for each in found] == [first.position, later.position]
