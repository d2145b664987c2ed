"""Reports as one figure over any period, each player's figures, and shared hands."""

from collections import Counter

import pytest

from croupier.durations import DAY_MS
from croupier.games.events import Fact
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.games import grand_prix, holdem
from croupier_auditor.index.batch import PlayerSums
from croupier_auditor.index.players import ledger_sums
from croupier_auditor.queries import days, reports
from tests.auditor.journal_builder import BUY_IN_CENTS, GRAND_PRIX, HOLDEM, seeds
from tests.auditor.test_exported import three_days
from tests.auditor.test_service import DAY, HOUR_MS, as_role, refusal


async def started(builder, services):
    builder.settle()
    builder.store(services.database)
    await services.start("auditor")
    await (auditor := as_role(services)).caught_up()
    return auditor


def summed(rows, key, *figures):
    sums = Counter()
    for row in rows:
        sums.update({(getattr(row, key) if key else "", f): getattr(row, f) for f in figures})
    return sums


async def test_a_total_is_the_sum_of_its_days(builder, services):
    three_days(builder)
    auditor, period = await started(builder, services), ("2019-01-01", "2026-12-31")
    by_day, whole = await auditor.report(*period), await auditor.report(*period, total=True)
    assert len(by_day.days) == 2_922
    assert {row.day for row in (*whole.days, *whole.returns, *whole.players)} == {"/".join(period)}
    for sheet, key, *figures in (
        ("days", "", "hands", "voids", "win_cents", "rake_cents", "deposits_cents"),
        ("tables", "table_id", "hands", "drop_cents", "win_cents"),
        ("returns", "pay_table", "bets", "base_bets_cents", "players_net_cents"),
        ("players", "player_id", "hands", "staked_cents", "result_cents", "rake_cents"),
        ("cash", "", "deposits_cents", "variance_cents", "difference_cents"),
    ):
        rows = getattr(whole, sheet)
        assert summed(rows, key, *figures) == summed(getattr(by_day, sheet), key, *figures)
        assert len(rows) == len(summed(rows, key, figures[0])) > 0
    assert whole.days[0].owed_to_players_cents == by_day.days[-1].owed_to_players_cents
    assert whole.vault[0].closing_cents == by_day.vault[-1].closing_cents
    assert list(whole.large_cash) == list(by_day.large_cash) != []
    # A longer run of bets has a narrower band.
    main = [row for row in by_day.returns if row.pay_table == whole.returns[0].pay_table]
    assert whole.returns[0].band_low > max(row.band_low for row in main)


async def test_all_time_is_a_pay_tables_whole_life(builder, services, monkeypatch):
    builder.now_ms -= 800 * DAY_MS
    table = builder.open(GRAND_PRIX).play(2)
    builder.now_ms += 800 * DAY_MS
    table.play(3)
    showdowns = [TableEvent.FromString(each.body).showdown for each in table.entries]
    bets = [len(showdown.results) for showdown in showdowns if showdown.results]
    auditor = await started(builder, services)
    life = await auditor.report(all_time=True, total=True)
    assert (life.first_day, life.returns[0].bets) == ("2023-12-28", sum(bets))
    until = await auditor.report("", "2026-03-06", all_time=True, total=True)
    assert until.returns[0].bets == sum(bets[:2])
    assert await refusal(auditor.report(DAY, all_time=True)) == "BAD_FIELD"
    monkeypatch.setattr(days, "_MOST_FIGURES", 3)
    assert await refusal(auditor.report(all_time=True)) == "BAD_FIELD"


async def test_players_figures_tie_to_their_chips_and_to_the_house(builder, services, monkeypatch):
    tables = [builder.open(HOLDEM), builder.open(GRAND_PRIX)]
    for _ in range(2):
        for table in tables:
            table.play(12)
        # A rebuy may have let another hand begin, which must not last until the next day.
        for table in tables:
            while table.table.hand:
                table.move()
        builder.now_ms += 2 * DAY_MS
    events = {t.id: [TableEvent.FromString(each.body) for each in t.entries] for t in tables}
    auditor = await started(builder, services)
    report = await auditor.report(all_time=True, total=True)
    players, [day] = {row.player_id: row for row in report.players}, report.days
    for table in tables:
        for sitting in table.table.seated:
            own = [event for event in events[table.id] if event.sitting == sitting.id]
            bought_cents = sum(event.chips_bought.amount_cents for event in own)
            began = {e.hand: e.time_ms for e in events[table.id] if e.HasField("hand_started")}
            lengths_ms = [
                event.time_ms - began[event.hand] + table.table.settings.between_hands_ms
                for event in events[table.id]
                if any(each.sitting == sitting.id for each in event.showdown.results)
            ]
            row = players[sitting.player_id]
            assert row.result_cents == sitting.stack_cents - bought_cents
            assert (row.hands, row.hours) == (len(lengths_ms), sum(lengths_ms) / HOUR_MS)
    at_holdem = [row for row in report.players if row.player_id.startswith(HOLDEM)]
    at_prix = [row for row in report.players if row.player_id.startswith(GRAND_PRIX)]
    pots = (await auditor.find_hands(table_id=HOLDEM)).hands
    assert sum(row.staked_cents for row in at_holdem) == sum(hand.size_cents for hand in pots)
    assert sum(row.rake_cents for row in at_holdem) == day.rake_cents > 0
    assert all(row.theoretical_loss_cents == row.rake_cents for row in at_holdem)
    assert sum(row.result_cents for row in at_prix) == -day.win_cents
    placed = sum(
        3 * bets.bet_cents + bets.five_card_bonus_cents + bets.three_card_bonus_cents
        for bets in (event.bets_placed for event in events[GRAND_PRIX])
    )
    withdrawn = sum(event.bet_withdrawn.amount_cents for event in events[GRAND_PRIX])
    assert sum(row.staked_cents for row in at_prix) == placed - withdrawn
    edge = sum(row.base_bets_cents * (1 - row.theoretical_return) for row in report.returns)
    assert sum(row.theoretical_loss_cents for row in at_prix) == pytest.approx(edge, abs=1.5)

    by_day = await auditor.report(all_time=True, sheets=["players"])
    monkeypatch.setattr(reports, "PAGE_NOTES", 2)
    assert (await auditor.report_page(all_time=True, sheets=["players"])).cut_short
    assert (await auditor.report(all_time=True, sheets=["players"])).players == by_day.players
    chosen = await auditor.report(all_time=True, player_ids=[f"{HOLDEM}-1"])
    assert [row.day for row in chosen.players] == [DAY, "2026-03-09"]
    assert list(chosen.players) == [row for row in by_day.players if row.player_id == f"{HOLDEM}-1"]


async def test_hours_count_thinking_but_not_a_dealer_who_is_away(builder, services):
    table = builder.open(HOLDEM)
    table.begin()
    table.wait(4_000)
    table.move()
    builder.now_ms += 9 * HOUR_MS
    table.now_ms = builder.now_ms
    table.do(Fact(TableEvent(clocks_restarted={}), None))
    while table.table.hand:
        table.move()
    [row, *_] = (await (await started(builder, services)).report(DAY)).players
    assert row.hours == pytest.approx((4_000 + table.table.settings.between_hands_ms) / HOUR_MS)


async def test_a_rejected_win_leaves_the_players_result(builder, services):
    win = {"table_id": GRAND_PRIX, "hand": 1, "sitting": 1, "amount_cents": 700, "player_id": "ann"}
    postings = [
        (f"held:{GRAND_PRIX}:1:1", -700),
        (builder.open(GRAND_PRIX).table.game.house_account, 700),
    ]
    builder.post(LedgerEvent(table_id=GRAND_PRIX, win_rejected=win), postings)
    report = await (await started(builder, services)).report(DAY)
    assert [(row.player_id, row.result_cents) for row in report.players] == [("ann", -700)]
    assert report.days[0].win_cents == 700


def test_a_jackpots_bet_is_staked_and_its_prize_is_a_result():
    player = {"sitting": 1, "bet_cents": 500, "bets_in_play": 2, "progressive_cents": 100}
    rated = grand_prix.ratings(seeds()[GRAND_PRIX], Showdown(grand_prix={"players": [player]}))
    assert rated[1].staked_cents == 1_100
    win = {"player_id": "ann", "amount_cents": 900, "jackpot_id": "royal"}
    won, rejected = LedgerEvent(jackpot_won={"held_wins": [win]}), LedgerEvent(win_rejected=win)
    for event, cents in (won, 900), (rejected, -900):
        sums = ledger_sums(event, event.WhichOneof("fact"), [])
        assert list(sums) == [("ann", PlayerSums(result_cents=cents))]


def test_rake_is_shared_by_what_each_put_in_to_the_cent():
    nets = {1: 590, 2: -500, 3: -100}
    showdown = Showdown(
        house_cents=10,
        results=[{"sitting": sitting, "net_cents": cents} for sitting, cents in nets.items()],
        holdem={"pots": [{"winners": [{"sitting": 1, "amount_cents": 1_090}]}]},
    )
    rated = holdem.ratings(None, showdown)
    assert [rating[:2] for rating in rated.values()] == [(500, 5), (500, 4), (100, 1)]


async def test_hands_that_players_shared(builder, services):
    table = builder.open(HOLDEM).play(2)
    builder.deposit("late", 10**6)
    table.join("late", BUY_IN_CENTS, post_blind=True)
    table.play(6)
    builder.open(HOLDEM, "other").play(1)
    auditor, first = await started(builder, services), f"{HOLDEM}-0"

    async def numbers(player_id, *others):
        found = await auditor.find_hands(player_id=player_id, with_player_ids=others)
        return [hand.hand for hand in found.hands]

    assert len(await numbers(first)) == 8 > len(late := await numbers("late")) > 0
    assert await numbers(first, "late") == await numbers("late", first, f"{HOLDEM}-1") == late
    assert await numbers(first, "late", "other-0") == []
    player = as_role(services, ROLE_PLAYER, first)
    assert await refusal(player.find_hands(with_player_ids=["late"])) == "NOT_YOUR_HISTORY"
