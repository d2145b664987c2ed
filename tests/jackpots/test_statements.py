"""Progressive bets and drops in statements, in the returns, and in players' theoretical loss."""

# ruff: noqa: F811
from fractions import Fraction

import pytest

from croupier.client.auditor import Auditor
from croupier.gaming_days import Calendar
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.jackpot_pb2 import JackpotPlay
from croupier.v1.wallet_pb2 import Movement
from croupier_auditor.games.figures import MICRO
from croupier_auditor.games.grand_prix import ratings
from croupier_cli.render import wallet_text
from croupier_wallet.books import jackpot_totals
from tests.auditor.journal_builder import HOLDEM
from tests.dealer.harness import grand_prix
from tests.jackpots.decks import ROYALS
from tests.jackpots.terms import bad_beat, progressive
from tests.jackpots.test_live import harness, next_secrets  # noqa: F401
from tests.jackpots.test_tables import hand_of  # noqa: F401
from tests.support.waiting import eventually


def plays_in(casino, player_id):
    """By kind of line, for the lines of a player's statement that show any."""
    ledger = casino.builder.logs["ledger"]
    own = (entry for entry in ledger if entry.stream == f"player:{player_id}")
    lines = {entry.version: Movement(kind=entry.kind) for entry in own}
    casino.books.load(casino.books.unread(jackpot_totals.keys_for(player_id, lines)), {})
    jackpot_totals.fill_lines(casino.books, player_id, lines)
    return [(it.kind, it.jackpot_play) for it in lines.values() if it.HasField("jackpot_play")]


def test_the_players_statements_add_up_to_the_drop_however_each_stay_ends(casino):
    casino.open_jackpot("beat", bad_beat(least_pot_cents=400))
    table = casino.open_table(HOLDEM, "poker", "beat", players=3).play(12)
    casino.settle()
    players = [sitting.player_id for sitting in table.table.seated]
    seated = [line for each in players for line in plays_in(casino, each)]
    assert {kind for kind, _ in seated} == {"buy_in_granted"}
    assert sum(play.drop_cents for _, play in seated) == casino.pools["beat"].contributed_cents > 0

    stacks = {sitting.player_id: sitting.stack_cents for sitting in table.table.seated}
    before = {each: plays_in(casino, each) for each in players}
    for sitting in list(table.table.seated):
        table.leave(sitting.id)
    casino.settle()
    for each in players:
        last = "cashed_out" if stacks[each] else "buy_in_granted"
        assert plays_in(casino, each) == [(last, play) for _, play in before[each]]
    assert casino.findings() == []


def test_a_player_who_leaves_with_nothing_has_the_stay_on_its_last_buy_in(casino):
    casino.open_jackpot("gold", progressive())
    table = casino.open_table("grand-prix-5", "one", "gold").play(3)
    casino.settle()
    sitting, chips = table.table.seated[0], casino.books.floor.balances
    chips[f"chips:one:{sitting.id}"] = sitting.stack_cents = 0
    table.leave(sitting.id)
    casino.settle()
    assert casino.books.seated("one").get(sitting.id) is None
    [(kind, play)] = plays_in(casino, sitting.player_id)
    assert (kind, play.staked_cents) == ("buy_in_granted", 3_00)


def test_the_winners_of_a_split_pot_share_its_drop(hand_of):
    driver = hand_of(["2s3h", "2h3s"], "Ac Kd Qc Jd Tc", bad_beat(drop_cents=25))
    driver.check_down()
    [claim] = [event.showdown.jackpot for event in driver.events if event.HasField("showdown")]
    assert sorted(part.play.drop_cents for part in claim.parts) == [12, 13]


def test_a_statement_names_the_bets_and_the_drop():
    plays = JackpotPlay(staked_cents=12_00, paid_cents=9_00), JackpotPlay(drop_cents=1_50)
    lines = [Movement(kind="cashed_out", table_id="t", jackpot_play=play) for play in plays]
    text = wallet_text.statement(lines, Calendar.from_messages([]))
    assert "t. Progressive bets 12.00, fixed prizes 9.00" in text
    assert "t. Jackpot drop 1.50" in text


async def test_a_royal_in_the_statement_the_returns_and_the_theoretical_loss(harness, next_secrets):
    next_secrets.append(ROYALS[0])
    winner, _ = await harness.deal(grand_prix(jackpot_id="gold"))
    showdown = await harness.finish_hand()
    settings = (await harness.look()).view.settings
    await harness.call(winner.token, "Leave", table_id="t", sitting=winner.sitting)
    await eventually(lambda: harness.facts("player_left"))
    await harness.pool()
    await harness.stop("wallet")
    await harness.start("wallet", "auditor")

    cash_out, buy_in, *_ = (await harness.wallet_of(winner).statement_page()).movements
    assert (cash_out.kind, cash_out.jackpot_play) == ("cashed_out", JackpotPlay(staked_cents=1_00))
    assert not buy_in.HasField("jackpot_play")

    auditor = Auditor(harness.services.connect("auditor", harness.services.token(ROLE_AUDITOR)))
    assert not (await auditor.caught_up()).findings
    report = await auditor.report(all_time=True, total=True)
    [row] = [each for each in report.returns if each.pay_table == "progressive bet on gold"]
    paid_cents = sum(it.progressive_net_cents for it in showdown.grand_prix.players) + 10_000_40
    assert (row.bets, row.base_bets_cents, row.players_net_cents) == (2, 2_00, paid_cents)
    # At the meter of 10,000.00 that the round began with.
    assert row.theoretical_return == pytest.approx(Fraction(1_378_928 + 76_000, 2_598_960))
    [rated] = [each for each in report.players if each.player_id == winner.player_id]
    main_game_cents = ratings(settings, showdown)[winner.sitting].theoretical_loss / MICRO
    # In the long run the bet of 1.00 returns 74.60%.
    assert rated.theoretical_loss_cents == round(main_game_cents + 25.40)
