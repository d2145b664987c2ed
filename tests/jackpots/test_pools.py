"""A pool's arithmetic and the pit's orders. Amounts are cents, so 100_00 is a hundred."""

import pytest

from croupier.cards.card import parse_cards
from croupier.jackpots import orders, pools
from croupier.jackpots.funds import Funds
from croupier.jackpots.play import book_claim, claim_fault, return_prize
from croupier.jackpots.prizes import LOSER, ROYAL_FLUSH, STRAIGHT_FLUSH, TABLE_SHARE, WINNER
from croupier.jackpots.settings import check_jackpot, lowers_return
from croupier.ledger.postings import postings_of, total
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotSettings
from croupier.v1.ledger_pb2 import LedgerEvent
from tests.jackpots.terms import bad_beat, progressive
from tests.wallet.harness import refused

PLAYERS = {sitting: f"player-{sitting}" for sitting in range(1, 11)}
BAD_BEAT_OF_EIGHT = (LOSER, WINNER, *[TABLE_SHARE] * 6)


class Floor:
    """It has the jackpot "j"."""

    def __init__(self, settings, meter_cents=0):
        self.pools = {}
        self.do(orders.open_jackpot, "j", settings, meter_cents)

    @property
    def funds(self):
        return self.pools["j"].funds

    def do(self, decide, *arguments):
        event = decide(self.pools, *arguments)
        assert total(postings_of(event)) == 0
        pools.follow(self.pools, event.WhichOneof("fact"), event, 0)
        return event

    def play(self, *kinds, **given):
        """The sittings from 1 on hit these. Gives the prizes, by sitting."""
        hits = [{"sitting": sitting, "kind": kind} for sitting, kind in enumerate(kinds, 1)]
        claim = JackpotClaim(jackpot_id="j", hits=hits, **given)
        self.last = self.do(book_claim, "t", 1, claim, PLAYERS)
        return {prize.sitting: prize.amount_cents for prize in self.last.jackpot_won.prizes}

    def reject(self, win):
        self.do(lambda it: LedgerEvent(win_rejected=win, jackpots=[return_prize(it, win)]))


def test_a_thousand_bets_at_seventeen_and_a_half_percent_add_exactly_175():
    floor = Floor(progressive(contribution_basis_points=1_750))
    floor.play(staked_cents=100)
    assert floor.funds == Funds(10_000_17, fraction=5_000)
    for _ in range(999):
        floor.play(staked_cents=100)
    assert floor.funds == Funds(10_175_00)


def test_the_reserve_gets_its_exact_share_too():
    floor = Floor(progressive(contribution_basis_points=1_750, reserve_basis_points=3_300))
    for _ in range(1_000):
        floor.play(staked_cents=100)
    assert floor.funds == Funds(10_000_00 + 117_25, 57_75)


def test_two_straight_flushes_pool_their_prizes():
    floor = Floor(progressive(), 100_000_00)
    assert floor.play(STRAIGHT_FLUSH, STRAIGHT_FLUSH) == {1: 9_500_00, 2: 9_500_00}
    assert floor.funds == Funds(81_000_00)


def test_a_straight_flush_is_paid_before_a_royal_whatever_their_seats():
    floor = Floor(progressive(), 100_000_00)
    assert floor.play(ROYAL_FLUSH, STRAIGHT_FLUSH) == {1: 90_000_00, 2: 10_000_00}
    assert floor.funds == Funds(10_000_00)
    assert floor.last.jackpots[0].house_cents == 10_000_00


def test_the_house_tops_up_after_a_straight_flush_so_a_royal_never_pays_under_the_seed():
    floor = Floor(progressive())
    assert floor.play(STRAIGHT_FLUSH, ROYAL_FLUSH) == {1: 1_000_00, 2: 10_000_00}
    assert floor.pools["j"].house_cents == 21_000_00


def test_a_winning_round_contributes_before_it_is_paid():
    assert Floor(progressive()).play(ROYAL_FLUSH, staked_cents=300) == {1: 10_000_60}


def test_what_is_above_the_ceiling_overflows():
    floor = Floor(progressive(ceiling_cents=100_000_00), 99_990_00)
    floor.play(staked_cents=125_00)
    assert floor.funds == Funds(100_000_00, overflow_cents=15_00)


@pytest.mark.parametrize(
    ("hidden", "after", "house_cents"),
    [
        ((3_000_00, 1_000_00), Funds(10_000_00), 6_000_00),
        ((9_000_00, 4_000_00), Funds(13_000_00), 0),
        ((15_000_00, 9_000_00), Funds(20_000_00, 0, 4_000_00), 0),
        ((25_000_00, 9_000_00), Funds(20_000_00, 5_000_00, 9_000_00), 0),
    ],
)
def test_a_royal_moves_the_reserve_and_overflow_in_up_to_the_ceiling(hidden, after, house_cents):
    floor = Floor(progressive(ceiling_cents=20_000_00), 20_000_00)
    floor.funds.reserve_cents, floor.funds.overflow_cents = hidden
    assert floor.play(ROYAL_FLUSH) == {1: 20_000_00}
    assert (floor.funds, floor.last.jackpots[0].house_cents) == (after, house_cents)


def test_a_straight_flush_leaves_the_reserve_hidden():
    floor = Floor(progressive(), 50_000_00)
    floor.funds.reserve_cents = 700
    floor.play(STRAIGHT_FLUSH)
    assert floor.funds == Funds(45_000_00, 700)


def test_a_bad_beat_of_eight_players_leaves_its_spare_cents_in_the_pool():
    floor = Floor(bad_beat(), 100_000_00)
    floor.funds.reserve_cents = 5_000_00
    prizes = floor.play(*BAD_BEAT_OF_EIGHT)
    assert list(prizes.values()) == [35_000_00, 17_500_00, *[2_916_66] * 6]
    assert floor.funds == Funds(30_000_04 + 5_000_00)


def test_with_nobody_else_dealt_in_the_tables_share_stays():
    floor = Floor(bad_beat(least_players=2), 1_000_00)
    assert floor.play(LOSER, WINNER) == {1: 350_00, 2: 175_00}
    assert floor.funds == Funds(475_00)


def test_the_whole_drop_goes_to_the_pool_and_a_share_of_nothing_is_no_prize():
    floor = Floor(bad_beat())
    assert floor.play(*BAD_BEAT_OF_EIGHT, drop_cents=10) == {1: 3, 2: 1}
    assert floor.funds == Funds(6)


def test_a_rejected_prize_goes_back_on_the_meter_up_to_the_ceiling():
    floor = Floor(progressive(ceiling_cents=55_000_00), 50_000_00)
    floor.play(ROYAL_FLUSH)
    floor.reject(floor.last.jackpot_won.held_wins[0])
    assert floor.funds == Funds(55_000_00, overflow_cents=5_000_00)
    assert floor.pools["j"].prizes_cents == 0


@pytest.mark.parametrize(
    ("make", "worse"),
    [
        (progressive, {"seed_cents": 9_999_99}),
        (progressive, {"contribution_basis_points": 1_999}),
        (progressive, {"reserve_basis_points": 1}),
        (progressive, {"ceiling_cents": 10**11}),
        (progressive, {"prizes_cents": [300_00, 50_00, 40_00, 30_00, 8_00]}),
        (bad_beat, {"paid_basis_points": 6_000}),
        (bad_beat, {"least_losing_hand": parse_cards("9c 9d 9h 9s 2c")}),
        (bad_beat, {"least_players": 5}),
        (bad_beat, {"drop_cents": 200}),
    ],
)
def test_which_changes_lower_the_return(make, worse):
    assert lowers_return(make(), make(**worse))
    assert not lowers_return(make(**worse), make())
    assert not lowers_return(make(), make(name="Another name"))


def test_a_change_for_the_worse_waits_for_a_royal_and_then_sets_the_new_meter():
    floor, worse = Floor(progressive()), progressive(seed_cents=5_000_00, name="Less")
    assert floor.do(orders.change_jackpot, "j", worse).jackpot_changed.waits
    floor.play(STRAIGHT_FLUSH)
    assert (floor.pools["j"].settings, floor.funds) == (progressive(), Funds(10_000_00))

    assert floor.play(ROYAL_FLUSH) == {1: 10_000_00}
    assert (floor.pools["j"].settings, floor.pools["j"].next_settings) == (worse, None)
    assert floor.funds == Funds(5_000_00)


def test_a_bad_beat_is_paid_by_the_old_shares_and_then_a_lower_ceiling_binds():
    floor = Floor(bad_beat(), 1_000_00)
    floor.do(orders.change_jackpot, "j", bad_beat(paid_basis_points=1, ceiling_cents=1_000_00))
    floor.play(drop_cents=9_000_00)
    assert floor.play(LOSER, WINNER, TABLE_SHARE) == {1: 3_500_00, 2: 1_750_00, 3: 1_750_00}
    assert floor.funds == Funds(1_000_00, overflow_cents=2_000_00)


def test_a_change_for_the_better_binds_at_once_and_replaces_one_that_waits():
    floor = Floor(progressive())
    floor.do(orders.change_jackpot, "j", progressive(seed_cents=1))
    event = floor.do(orders.change_jackpot, "j", progressive(seed_cents=12_000_00))
    assert (event.jackpot_changed.waits, event.jackpots[0].house_cents) == (False, 2_000_00)
    assert (floor.funds, floor.pools["j"].next_settings) == (Funds(12_000_00), None)


def test_orders_that_are_refused():
    floor = Floor(progressive(), 50_000_00)
    floor.do(orders.open_jackpot, "beat", bad_beat())
    for reason, decide, *arguments in [
        ("CEILING_BELOW_METER", orders.change_jackpot, "j", progressive(ceiling_cents=49_999_99)),
        ("CEILING_BELOW_METER", orders.open_jackpot, "k", bad_beat(ceiling_cents=5), 6),
        ("BAD_JACKPOT_SETTINGS", orders.change_jackpot, "j", progressive(500)),
        ("BAD_JACKPOT_SETTINGS", orders.change_jackpot, "j", bad_beat()),
        ("BAD_JACKPOT_SETTINGS", orders.open_jackpot, "k", progressive(), 9_999_99),
        ("BAD_JACKPOT_SETTINGS", orders.open_jackpot, "k", bad_beat(), -1),
        ("BAD_JACKPOT_ID", orders.open_jackpot, "a.b", bad_beat()),
        ("JACKPOT_EXISTS", orders.open_jackpot, "j", bad_beat()),
        ("NO_SUCH_JACKPOT", orders.change_jackpot, "k", progressive()),
        ("NO_SUCH_JACKPOT", orders.retire_jackpot, "j", ""),
        ("BAD_SUCCESSOR", orders.retire_jackpot, "j", "j"),
        ("BAD_SUCCESSOR", orders.retire_jackpot, "j", "beat"),
    ]:
        with refused(reason):
            floor.do(decide, *arguments)


def test_a_floor_has_room_for_so_many_jackpots_and_a_retirement_makes_more():
    floor = Floor(bad_beat())
    for number in range(1, orders.MAX_JACKPOTS):
        floor.do(orders.open_jackpot, f"j-{number}", bad_beat())
    with refused("TOO_MANY_JACKPOTS"):
        floor.do(orders.open_jackpot, "last", bad_beat())
    floor.do(orders.retire_jackpot, "j", "j-1")
    floor.do(orders.open_jackpot, "last", bad_beat())


def test_a_successor_gets_every_fraction_and_the_late_hands_and_rejections():
    floor = Floor(progressive(contribution_basis_points=1_750, reserve_basis_points=5_000))
    floor.do(orders.open_jackpot, "k", progressive(contribution_basis_points=1_770))
    floor.play(STRAIGHT_FLUSH, staked_cents=100)
    [prize] = floor.last.jackpot_won.held_wins
    floor.do(orders.retire_jackpot, "j", "k")
    assert (floor.funds, floor.pools["k"].funds) == (Funds(), Funds(20_000_00, 8, fraction=5_000))

    floor.play(staked_cents=100)
    floor.reject(prize)
    assert (floor.funds, floor.pools["k"].funds) == (Funds(), Funds(21_000_18, 8, fraction=2_000))
    with refused("JACKPOT_RETIRED"):
        floor.do(orders.retire_jackpot, "k", "j")


def test_a_mistyped_seed_is_taken_back_and_what_players_gave_is_not():
    floor = Floor(bad_beat(seed_cents=100_000_00))
    floor.play(drop_cents=300)
    with refused("NOT_THE_HOUSES_MONEY"):
        floor.do(orders.correct_jackpot, "j", 0, 100_000_01)
    with refused("NOT_THE_HOUSES_MONEY"):
        floor.do(orders.correct_jackpot, "j", 2_000_00, 99_000_00)
    floor.do(orders.correct_jackpot, "j", 1_000_00, 99_000_00)
    assert (floor.funds, floor.pools["j"].settings.seed_cents) == (Funds(1_003_00), 1_000_00)

    floor.play(LOSER, WINNER)
    with refused("NOT_THE_HOUSES_MONEY"):
        floor.do(orders.correct_jackpot, "j", 0, 1)


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (JackpotSettings(name="No game"), "game"),
        (progressive(name=""), "name"),
        (progressive(seed_cents=-1), "seed_cents"),
        (progressive(ceiling_cents=9_999_99), "ceiling_cents"),
        (progressive(reserve_basis_points=10_000), "reserve_basis_points"),
        (progressive(0), "grand_prix.bet.stake_cents"),
        (progressive(prizes_cents=[5, 4, 3, 2]), "grand_prix.bet.prizes_cents"),
        (progressive(prizes_cents=[1, 2, 3, 4, 5]), "grand_prix.bet.prizes_cents"),
        (progressive(royal_envy_cents=-1), "grand_prix.bet.royal_envy_cents"),
        (progressive(contribution_basis_points=0), "grand_prix.contribution_basis_points"),
        (bad_beat(drop_cents=0), "holdem.rules.drop_cents"),
        (bad_beat(least_pot_cents=100), "holdem.rules.least_pot_cents"),
        (bad_beat(least_losing_hand=bytes([1, 1, 2, 3, 4])), "holdem.rules.least_losing_hand"),
        (bad_beat(least_losing_hand=bytes([0, 1, 2, 3, 52])), "holdem.rules.least_losing_hand"),
        (bad_beat(least_players=1), "holdem.rules.least_players"),
        (bad_beat(paid_basis_points=10_001), "holdem.paid_basis_points"),
        (bad_beat(winner_basis_points=5_001), "holdem.winner_basis_points"),
    ],
)
def test_a_bad_setting_is_named(settings, key):
    with refused("BAD_JACKPOT_SETTINGS") as caught:
        check_jackpot(settings)
    assert caught.value.metadata["key"] == key


def test_a_setting_with_which_the_house_loses_is_refused_with_the_figure():
    check_jackpot(progressive())
    with refused("BAD_JACKPOT_SETTINGS") as caught:
        check_jackpot(progressive(seed_cents=0, contribution_basis_points=5_000))
    assert "103.06%" in caught.value.message


@pytest.mark.parametrize(
    "claim",
    [
        {"jackpot_id": "k"},
        {"staked_cents": -100},
        {"staked_cents": 800},
        {"drop_cents": 100},
        {"hits": [{"sitting": 1, "kind": LOSER}]},
        {"hits": [{"sitting": 99, "kind": ROYAL_FLUSH}]},
        {"hits": [{"sitting": 1, "kind": ROYAL_FLUSH}] * 2},
    ],
)
def test_a_claim_that_no_round_could_make_is_not_booked(claim):
    floor = Floor(progressive())
    assert not claim_fault(floor.pools, JackpotClaim(jackpot_id="j", staked_cents=700), PLAYERS)
    assert claim_fault(floor.pools, JackpotClaim(**{"jackpot_id": "j"} | claim), PLAYERS)
