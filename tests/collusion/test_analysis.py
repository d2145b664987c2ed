"""The search for collusion, on made-up and on real hands."""

from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest

from bench.cheats import floors
from bench.cheats.cheating import SoftPlay, Squeezing, Way
from croupier.cards.card import parse_cards
from croupier.phh.files import read_hands
from croupier.v1 import collusion_pb2 as pb
from croupier_auditor.collusion import cells, equity
from croupier_auditor.collusion.analysis import Analysis
from croupier_auditor.collusion.phh_hands import hand_of
from croupier_auditor.collusion.report import flag_score, rank
from croupier_auditor.collusion.signs import judge
from croupier_auditor.collusion.tally import Tally
from croupier_auditor.collusion.verdicts import Verdicts

REAL = Path(__file__).parents[3] / "shared/hands"


def hands_of(histories):
    return [hand_of(fields, "t", str(number)) for number, fields in enumerate(histories, 1)]


def tally_of(hands):
    (counted := Tally()).add(hands)
    return counted


def flagged(hands):
    return {frozenset(pair.players): pair.kind for pair in rank(tally_of(hands)).flagged}


def heads_up(cards, *actions):
    """p1 is the big blind. The blinds are 1 and 2."""
    deal = [f"d dh p{place} {each}" for place, each in enumerate(cards.split(), 1)]
    fields = {"variant": "NT", "antes": [0, 0], "blinds_or_straddles": [1, 2], "min_bet": 2}
    fields |= {"starting_stacks": [200, 200], "players": ["a", "b"], "actions": [*deal, *actions]}
    return hand_of(fields, "t", "1")


def checked_to_the_river(board):
    streets = board[:6], board[6:8], board[8:]
    return ["p2 cc", "p1 cc", *(a for s in streets for a in (f"d db {s}", "p1 cc", "p2 cc"))][:-2]


def test_equities_are_near_the_known_ones():
    aces, rags = parse_cards("AsAh"), parse_cards("7d2c")
    assert equity.starting_strength(aces) == pytest.approx(0.852, abs=0.03)
    assert equity.starting_strength(rags) == pytest.approx(0.346, abs=0.03)
    assert equity.strengths([parse_cards("AsKsQsJsTs"), parse_cards("2c3dAsKsQsJsTs")]) == [1, 0.5]
    board, cards = parse_cards("Ad7h2s9c9d"), aces + rags + parse_cards("KcKd")
    [shares] = equity.shares([equity.Contest(board, cards, (False, True, True))])
    assert shares == ([1, 0, 0], [0, 0, 1])


RIVER = checked_to_the_river("Ad7h2s9c4d")
GIFTS = cells.GIFT | cells.BIG_GIFT


@pytest.mark.parametrize(
    ("cards", "river", "marks"),
    [
        ("AsAh KcQd", ["p1 cbr 30", "p2 cbr 198", "p1 f"], cells.STRONG_FOLD | cells.BET_FOLD),
        ("6c3h AsAh", ["p1 cc", "p2 cbr 30", "p1 cc"], cells.WEAK_CALLS),
        (
            "???? ????",
            ["p1 cbr 30", "p2 cbr 60", "p1 f"],
            cells.CHEAP_FOLD | cells.BIG_CHEAP_FOLD | cells.BET_FOLD,
        ),
    ],
)
def test_a_gift_is_marked_for_what_it_is(cards, river, marks):
    [judged] = judge([heads_up(cards, *RIVER, *river)])
    given, taken = (sign for sign in judged.signs[:2] if sign.cell >> 18 == cells.Family.POT)
    assert {sign.place: sign.cell & 511 & ~cells.BIG_LOSS for sign in (given, taken)} == {
        0: marks | GIFTS,
        1: 0,
    }
    assert judged.given[0, 1] == -judged.given[1, 0] > 14


def cells_of(hand, family):
    [judged] = judge([hand])
    return [
        (s.place, s.cell >> 9 & 511, s.cell & 511) for s in judged.signs if s.cell >> 18 == family
    ]


@pytest.mark.parametrize(
    ("cards", "answer", "marks"),
    [
        ("6c3h AsAh", "p1 cc", [cells.PLAYED]),
        ("AsAh 6c3h", "p1 f", [cells.FOLDED]),
        # A good hand that is beaten, and a poor one that is best, say nothing.
        ("AsKh 9s9h", "p1 cc", []),
        ("Jc3h 6c3d", "p1 f", []),
        ("???? ????", "p1 f", []),
    ],
)
def test_an_answer_counts_with_a_poor_hand_behind_or_a_good_one_ahead(cards, answer, marks):
    hand = heads_up(cards, *RIVER, "p1 cc", "p2 cbr 2", answer)
    assert [each for _, _, each in cells_of(hand, cells.Family.ANSWER)] == marks


def test_only_a_weak_hand_joins_and_only_an_unbet_pot_is_checked_down():
    raised = "p2 cbr 6", "p1 cc", "d db Ad7h2s", "p1 cc", "p2 cc", "d db 9c", "p1 cbr 4", "p2 cc"
    actions = *raised, "d db 4d", "p1 cc", "p2 cc"
    [(place, spot, marks)] = cells_of(hand := heads_up("6c3h AsAh", *actions), cells.Family.JOINING)
    assert (place, spot & cells.IN_BIG_BLIND, marks) == (0, cells.IN_BIG_BLIND, cells.PLAYED)
    assert not cells_of(heads_up("KsKh AsAh", *actions), cells.Family.JOINING)
    unbet = [each for each in cells_of(hand, cells.Family.ALONE) if each[2] & cells.UNBET]
    assert [(place, spot >> cells.STREET_SHIFT) for place, spot, _ in unbet] == [(0, 2)]


@pytest.mark.parametrize(
    ("scores", "needed"),
    [([], 1), ([0.9, 0.6, -3], 1), ([5, 0.6], 1), ([5, 0.7], 0.7), ([9] * 50 + [-0.01], 0)],
)
def test_the_more_pairs_are_flagged_the_less_the_next_needs(scores, needed):
    assert flag_score(np.array(scores, float)) == needed


def test_bad_luck_is_no_gift():
    all_in = "p2 cbr 200", "p1 cc", "d db 7h7s2s", "d db 9c", "d db 4d"
    [judged] = judge([heads_up("AsAh 7d2c", *all_in)])
    # The aces lose the pot, and were given the chips.
    assert judged.given[1, 0] == pytest.approx(76, abs=12)


@pytest.mark.parametrize("shows_cards", [True, False])
def test_fourteen_folds_to_the_least_raise_are_flagged(shows_cards):
    hands = hands_of(floors.least_raise_trial("test", shows_cards=shows_cards).hands)
    report = rank(tally_of(hands))
    [pair] = report.flagged
    assert (pair.players, pair.kind) == (["giver", "taker"], pb.CHEATING_KIND_DUMPING)
    assert (pair.shared_hands, pair.given_big_blinds, len(pair.worst_hands)) == (14, 140, 5)
    assert report.blind_hands == (0 if shows_cards else 14)
    assert not flagged(hands[:2])


def test_a_shared_terminal_adds_weight_and_flags_nobody_by_itself():
    honest = hands_of(floors.honest_floor("test", 30, 1_600).hands)
    trial = hands_of(floors.least_raise_trial("test").hands)
    tally = tally_of(honest[200:])
    without_terminals = deepcopy(tally)
    without_terminals.add(trial + honest[:200])
    [apart] = rank(without_terminals).flagged
    for hand in trial + honest[:200]:
        hand.terminals = ["t-1"] * len(hand.players)
    tally.add(trial + honest[:200])
    report = rank(tally)
    [together] = report.flagged
    assert any(pair.shared_terminal_hands and not pair.kind for pair in report.unflagged)
    assert (apart.shared_terminal_hands, together.shared_terminal_hands) == (0, 14)
    assert together.score > apart.score


@pytest.mark.parametrize(
    ("floor", "kind"),
    [
        (partial(floors.dumping_floor, "test", 1, Way.MIXED, 40, 1), pb.CHEATING_KIND_DUMPING),
        (partial(floors.teams_floor, "test", 2, partial(SoftPlay, 1)), pb.CHEATING_KIND_SOFT_PLAY),
        (partial(floors.teams_floor, "test", 2, partial(Squeezing, 1)), pb.CHEATING_KIND_SQUEEZING),
    ],
)
def test_cheating_bots_are_flagged_and_their_opponents_are_not(floor, kind):
    histories, cheats = floor()
    assert flagged(hands_of(histories)) == dict.fromkeys(cheats, kind)


def test_the_answer_is_the_same_in_any_order_and_across_a_save():
    hands = hands_of(floors.dumping_floor("test", 2, Way.BET_AND_FOLD, 40, 1).hands)
    whole, analysis = rank(tally_of(hands)), Analysis()
    Random(1).shuffle(hands)
    for part in hands[:1], hands[1:150], [], hands[150:]:
        analysis.tally.add(part)
        analysis = Analysis.load(analysis.dump())
    assert rank(analysis.tally) == whole
    assert whole.flagged


def test_what_is_kept_does_not_grow_with_the_hands():
    hands = hands_of(floors.honest_floor("test", 6, 400).hands)
    once, often = tally_of(hands), tally_of(hands * 6)
    assert len(often.keys) == len(once.keys)
    assert often.worst == once.worst


def test_the_answer_is_the_same_however_few_players_are_ranked_at_a_time(monkeypatch):
    counted = tally_of(hands_of(floors.dumping_floor("test", 2, Way.PAY_OFF, 40, 1).hands))
    whole = rank(counted)
    monkeypatch.setattr("croupier_auditor.collusion.tally._PART_CELLS", 400)
    assert len(list(counted.counts(cells.Family.ALONE))) > 2
    assert whole.flagged and rank(counted) == whole


def test_no_hands_make_an_empty_report():
    assert rank(Tally()) == pb.CollusionReport(flag_score=1)


def test_a_pair_is_open_until_a_verdict_and_again_with_much_more_evidence():
    def is_open(score):
        pair = pb.SuspectPair(players=["b", "a"], score=score)
        return verdicts.applied_to(pb.CollusionReport(flagged=[pair])).flagged[0].open

    verdicts = Verdicts()
    assert is_open(4.5)
    verdicts.add(pb.CollusionVerdict(players=["a", "b"], ruling=pb.RULING_CLEARED, score=4))
    assert [is_open(score) for score in (4.5, 6.9, 7)] == [False, False, True]


@pytest.mark.skipif(not REAL.exists(), reason="the real hand histories are not here")
def test_no_real_pluribus_pair_is_flagged_until_it_dumps():
    letters = (REAL / "pluribus-players.txt").read_text().split()
    entries = zip(read_hands(REAL / "pluribus.phhs"), letters, strict=False)
    tally = tally_of(hands_of(entry.fields | {"players": [*names]} for entry, names in entries))
    assert (tally.hands, list(rank(tally).flagged)) == (5_000, [])

    dumped = hands_of(floors.least_raise_trial("test", 20).hands)
    for hand in dumped:
        hand.players = [{"giver": "N", "taker": "B"}[name] for name in hand.players]
    tally.add(dumped)
    assert [pair.players for pair in rank(tally).flagged] == [["N", "B"]]
