import pytest

from croupier.client import actions
from croupier.refusals import Refused
from croupier.seeds import load_tables, packaged_seeds
from croupier.v1 import action_pb2 as pb
from croupier.v1.action_pb2 import LegalAction, Turn
from croupier_cli.play.moves import action_for, move_in
from croupier_ops.errors import UsageError

TABLES = load_tables(packaged_seeds())


def turn(table_id, *legal_actions):
    return Turn(legal_actions=legal_actions), TABLES[table_id]


FACING_A_BET = turn(
    "holdem-1-2",
    LegalAction(kind=pb.ACTION_KIND_FOLD),
    LegalAction(kind=pb.ACTION_KIND_CALL, min_cents=2_00, max_cents=2_00),
    LegalAction(kind=pb.ACTION_KIND_RAISE, min_cents=4_00, max_cents=1_500_00, all_in=True),
)
CHECKED_TO = turn(
    "holdem-pot-limit",
    LegalAction(kind=pb.ACTION_KIND_CHECK),
    LegalAction(kind=pb.ACTION_KIND_BET, min_cents=5_00, max_cents=15_00),
)
BETTING = turn(
    "grand-prix-5", LegalAction(kind=pb.ACTION_KIND_PLACE_BETS, min_cents=5_00, max_cents=100_00)
)
SECOND_BET = turn("grand-prix-5", LegalAction(kind=pb.ACTION_KIND_LET_IT_RIDE, bet=2))


def typed(line, at):
    return action_for(*move_in(line), *at, b"commitment")


@pytest.mark.parametrize(
    ("line", "at", "action"),
    [
        ("f", FACING_A_BET, actions.FOLD),
        ("call 2", FACING_A_BET, actions.CALL),
        ("raise to $12.50", FACING_A_BET, actions.raise_to(12_50)),
        ("r 12,50", FACING_A_BET, actions.raise_to(12_50)),
        ("r10", FACING_A_BET, actions.raise_to(10_00)),
        ("r", FACING_A_BET, actions.raise_to(4_00)),
        ("bet 1,250.00", FACING_A_BET, actions.raise_to(1_250_00)),
        ("all in", FACING_A_BET, actions.raise_to(1_500_00)),
        ("call", CHECKED_TO, actions.CHECK),
        ("10", CHECKED_TO, actions.bet(10_00)),
        ("bet max", CHECKED_TO, actions.bet(15_00)),
        ("pass", BETTING, actions.PASS),
        ("let it ride", SECOND_BET, actions.let_it_ride(2)),
        ("r", SECOND_BET, actions.let_it_ride(2)),
        ("withdraw bet 2", SECOND_BET, actions.withdraw(2)),
    ],
)
def test_moves_are_read_as_people_type_them(line, at, action):
    assert typed(line, at) == action


@pytest.mark.parametrize(
    ("line", "cents"),
    [
        ("bet", (5_00, 0, 0)),
        ("b 10 five", (10_00, 1_00, 0)),
        ("bet 10 three-card 2 five", (10_00, 1_00, 2_00)),
    ],
)
def test_grand_prix_bets_take_bonuses(line, cents):
    bets = typed(line, BETTING)
    assert (bets.bets_cents[2], bets.five_card_bonus_cents, bets.three_card_bonus_cents) == cents


@pytest.mark.parametrize(
    ("line", "at", "cause"),
    [
        ("check", FACING_A_BET, "You can: fold . call 2.00 . raise 4.00 to 1,500.00"),
        ("ride", FACING_A_BET, "cannot do that now"),
        ("call 1", FACING_A_BET, "costs 2.00"),
        ("raise 3", FACING_A_BET, "4.00 to 1,500.00"),
        ("raise -5", FACING_A_BET, "not an amount"),
        ("all-in", CHECKED_TO, "cannot do that now"),
        ("withdraw 3", SECOND_BET, "Bet 3 always stays"),
    ],
)
def test_a_move_that_is_not_on_offer_is_explained(line, at, cause):
    with pytest.raises((UsageError, Refused), match=cause):
        typed(line, at)


@pytest.mark.parametrize(
    "line", ["back", "balance", "buy 5", "rules", "rank as", "cash out", "away"]
)
def test_other_orders_are_not_taken_for_moves(line):
    assert move_in(line) is None
