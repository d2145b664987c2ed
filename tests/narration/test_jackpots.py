"""How the bet, the drop and a win are told: live, in rules, in receipts and in hand histories."""

# ruff: noqa: F811
import json
from dataclasses import replace

import pytest
import rtoml

from croupier.cards.shuffle import commitment
from croupier.games.grand_prix.receipt import DealReceipt, ProgressiveOutcome, check_deal
from croupier.jackpots.tables import with_jackpot
from croupier.narration.live import LiveNarration
from croupier.phh.replay import replay_hand
from croupier.posted_rules import LANGUAGES, rules_sheet
from croupier.refusals import Refused
from croupier.seeds import load_jackpots, load_tables, packaged_seeds
from croupier.seeds.jackpots import change_jackpot
from croupier.v1.action_pb2 import ACTION_KIND_PLACE_BETS, LegalAction, Turn
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.jackpot_pb2 import JACKPOT_PRIZE_KIND_ROYAL_FLUSH, JackpotMeter, JackpotTerms
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TableView
from croupier_cli.play.moves import action_for, move_in
from croupier_ops.errors import UsageError
from tests.jackpots.terms import bad_beat
from tests.jackpots.test_tables import hand_of, round_of  # noqa: F401
from tests.phh.test_writer import finished_hands, written

TABLES, JACKPOTS = (
    load_tables(packaged_seeds(), demo=True),
    load_jackpots(packaged_seeds(), demo=True),
)
# With no entropy to speak of, this secret deals one player a straight flush.
SECRET = (104_960).to_bytes(32)


def playing(table_id, *changes):
    """A packaged table as its dealer has it, and its jackpot's settings."""
    own_id = TABLES[table_id].jackpot_id
    jackpot = change_jackpot(JACKPOTS[own_id].settings, changes)
    return with_jackpot(TABLES[table_id], {own_id: JackpotTerms(settings=jackpot)}), jackpot


def posted(table_id, *changes, language="en"):
    table, jackpot = playing(table_id, *changes)
    sheet = rules_sheet(table, language, jackpot=jackpot)
    return "\n".join(line for section in sheet.sections for line in section.lines)


def meter(*wins):
    """Each win is a table and the sitting that had a royal flush there."""
    shown = JackpotMeter(jackpot_id="main", settings={"name": "Main"})
    for number, (table_id, sitting) in enumerate(wins, start=1):
        prizes = shown.wins.add(number=number, table_id=table_id).prizes
        prizes.add(sitting=sitting, kind=JACKPOT_PRIZE_KIND_ROYAL_FLUSH, amount_cents=10_000_00)
    return shown


def test_each_win_is_announced_once_and_only_its_winner_is_told_of_a_prize():
    narration = LiveNarration(5, TableView(settings=TABLES["grand-prix-5"]), {})

    def told(*wins):
        update = TableUpdate(table_id="here", jackpot=meter(*wins))
        return [line.words for line in narration.on(update)]

    old, elsewhere, own = ("here", 5), ("there", 5), ("here", 5)
    assert told(old) == []
    assert told(old, elsewhere) == ["Jackpot! Main pays 10,000.00 for a royal flush at there."]
    assert told(old, elsewhere) == []
    announced, prize = told(old, elsewhere, own)
    assert announced.endswith("at this table.") and prize.startswith("Your prize is 10,000.00")


def test_the_posted_rules_give_the_funding_the_prizes_and_the_return():
    progressive = posted("grand-prix-progressive")
    for words in ("Four of a kind: 300.00", "20% of each stake", "55.98%", "74.6%", "no ceiling"):
        assert words in progressive
    assert "four of a kind (8-8-8-8-2) or better" in posted("holdem-bad-beat")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("table_id", "changes"),
    [
        (
            "grand-prix-progressive",
            "name=X seed=9000 reserve=5% ceiling=200000 prizes=300,50,40,30,0 contribution=21%"
            " royal_envy=100 straight_flush_envy=10",
        ),
        (
            "holdem-bad-beat",
            "drop=1 least_pot=12 least_losing_hand=99992 least_players=5 any_hole_cards=yes"
            " paid=80% loser=40% winner=20%",
        ),
    ],
)
def test_the_posted_rules_follow_every_setting(table_id, changes, language):
    usual = posted(table_id, language=language)
    for change in changes.split():
        assert posted(table_id, change, language=language) != usual, change


def test_where_cards_are_keyed_in_the_loser_is_told_to_show():
    table, jackpot = playing("holdem-bad-beat")
    assert "must show to win" not in str(rules_sheet(table, jackpot=jackpot))
    table.cards = CARD_SOURCE_KEYED
    assert "must show to win" in str(rules_sheet(table, jackpot=jackpot))


@pytest.mark.parametrize("line", ["bet 5 progressive", "bet 5 prog", "5 jackpot"])
def test_the_bet_is_typed_by_any_of_its_names(line):
    legal = LegalAction(kind=ACTION_KIND_PLACE_BETS, min_cents=5_00, max_cents=50_00)
    move = *move_in(line), Turn(legal_actions=[legal])
    assert action_for(*move, playing("grand-prix-progressive")[0], b"").progressive_cents == 1_00
    with pytest.raises(UsageError, match="no progressive bet"):
        action_for(*move, TABLES["grand-prix-5"], b"")


@pytest.mark.parametrize(
    ("deck", "outcome"),
    [
        ("As Ks Qs  2h Js Ts", ProgressiveOutcome(1_00, 0, "royal_flush")),
        ("As Ah Ad  2h Js Ts", ProgressiveOutcome(1_00, 9_00)),
    ],
)
def test_a_receipt_has_the_bet_and_what_it_won(round_of, deck, outcome):
    driver = round_of(deck)
    driver.play(progressive_cents=1_00)
    receipt = DealReceipt.from_events(driver.events)
    assert receipt.progressive == {1: outcome}
    assert DealReceipt.from_json(receipt.to_json()) == receipt
    with pytest.raises(Refused, match="progressive must be"):
        DealReceipt.from_json(json.dumps(json.loads(receipt.to_json()) | {"progressive": [1]}))


def test_a_receipt_shows_up_a_winning_hand_that_was_passed_over():
    dealt = DealReceipt("t", 1, commitment(SECRET), SECRET, (1,), (bytes(16),), {}, b"", 1)
    won = replace(dealt, progressive={1: ProgressiveOutcome(1_00, 0, "straight_flush")})
    assert check_deal(won).fair
    [fault] = check_deal(replace(dealt, progressive={1: ProgressiveOutcome(1_00)})).faults
    assert "is due the prize for a straight flush" in fault


def test_a_hand_history_has_the_drop_and_who_shared_in_the_bad_beat(hand_of):
    driver = hand_of(["9s9h", "AsAh"], "9c 9d Ac Ad 2c", bad_beat(least_players=2))
    driver.check_down()
    fields = rtoml.loads(written(*next(finished_hands(driver))))
    assert (fields["_jackpot_drop"], fields["_jackpot_prizes"]) == (1_00, ["winner", "loser"])
    assert fields["finishing_stacks"] == [1_009_00, 990_00]
    assert replay_hand(fields).verdict == "agrees"
