"""A royal flush in the daily report, its replay, its receipt, the statement and the metrics."""

# ruff: noqa: F811
from collections import Counter
from datetime import UTC, date, datetime, timedelta

from prometheus_client import REGISTRY

from croupier.client.auditor import Auditor
from croupier.client.review import Review
from croupier.games.grand_prix.receipt import DealReceipt, ProgressiveOutcome, check_deal
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.auditor_pb2 import HELD_WIN_STATE_PAID
from croupier.v1.reports_pb2 import JackpotFigures
from croupier_auditor.queries.day_books import DayBooks
from croupier_auditor.queries.jackpots import jackpot_figures
from tests.auditor.exporting import assert_export_answers_alike, filled_sheets
from tests.dealer.harness import grand_prix
from tests.jackpots.decks import ROYALS
from tests.jackpots.terms import progressive
from tests.jackpots.test_live import harness, next_secrets  # noqa: F401
from tests.support.waiting import eventually

SEED, PRIZE = 10_000_00, 10_000_40


async def test_a_royal_from_its_hand_to_the_next_days_report(harness, next_secrets, tmp_path):
    services = harness.services
    await harness.ask("OpenJackpot", jackpot_id="idle", settings=progressive(seed_cents=500_00))
    next_secrets.append(ROYALS[0])
    winner, _ = await harness.deal(grand_prix(jackpot_id="gold"))
    await harness.finish_hand()
    await harness.pool()
    review = Review(services.connect("wallet", harness.supervisor))
    [prize] = [win for win in await review.held_wins() if win.jackpot_id]
    await review.approve_win(prize)
    await harness.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    assert not (await auditor.caught_up()).findings

    # A gaming day that began twelve hours ago holds the whole test.
    days = {"time_zone": "UTC", "cut_off": f"{datetime.now(UTC) - timedelta(hours=12):%H}:00"}
    report = await auditor.report(**days)
    [day], [gold, idle], [table] = report.days, report.jackpots, report.tables
    assert gold == JackpotFigures(
        day=day.day,
        jackpot_id="gold",
        contributed_cents=40,
        seeded_cents=2 * SEED,
        prizes_cents=PRIZE,
        closing_cents=SEED,
        meter_cents=SEED,
    )
    books = await harness.wallet.books(catch_up=True)
    assert day.in_jackpots_cents == books.in_jackpots_cents == SEED + idle.closing_cents
    others_cents = books.available_cents + books.at_tables_cents + books.held_cents
    assert day.owed_to_players_cents == others_cents + books.in_jackpots_cents
    assert day.jackpot_seeds_cents == 2 * SEED + 500_00
    [showdown] = harness.facts("showdown")
    assert day.win_cents == table.win_cents == showdown.house_cents - 40
    results_cents = sum(player.result_cents for player in report.players)
    assert results_cents == PRIZE - showdown.house_cents

    tomorrow = (date.fromisoformat(day.day) + timedelta(days=1)).isoformat()
    later = (await auditor.report(tomorrow, **days)).jackpots
    assert [(row.opening_cents, row.closing_cents, row.difference_cents) for row in later] == [
        (SEED, SEED, 0),
        (500_00, 500_00, 0),
    ]

    hand = await auditor.hand("t", 1)
    [outcome] = [win for win in hand.held_wins if win.jackpot_id]
    assert (outcome.amount_cents, outcome.state) == (PRIZE, HELD_WIN_STATE_PAID)
    assert f"Seat {outcome.seat} wins from the jackpot gold, for a royal flush" in hand.arithmetic
    receipt = DealReceipt.from_json(hand.receipt)
    assert receipt.progressive[outcome.seat] == ProgressiveOutcome(1_00, 0, "royal_flush", PRIZE)
    assert check_deal(receipt).fair

    statement = await harness.wallet_of(winner).statement_page()
    assert [it.amount_cents for it in statement.movements if it.jackpot_id] == [PRIZE]
    await eventually(
        lambda: REGISTRY.get_sample_value("croupier_jackpot_cents") == books.in_jackpots_cents
    )
    assert REGISTRY.get_sample_value("croupier_jackpot_meter_cents", {"jackpot": "idle"}) == 500_00
    given = await assert_export_answers_alike(auditor, services.keys, tmp_path)
    assert "jackpots" in filled_sheets(given)


def test_a_pool_that_is_short_shows_a_difference_and_an_empty_one_has_no_row():
    opening = Counter({"closing/a": 100, "closing/b": 100, "closing/retired": 0})
    closing = Counter(
        {"closing/a": 115, "meter/a": 115, "closing/b": 120, "meter/b": 113, "closing/retired": 0}
    )
    moved = {("day", name): Counter(contributed=20) for name in "ab"}
    rows = jackpot_figures([DayBooks("day", Counter(), opening, closing)], moved)
    assert [(row.jackpot_id, row.difference_cents) for row in rows] == [("a", -5), ("b", -7)]
