"""The progressive bet and the bad beat as the tables play them."""

import pytest

from croupier.cards.card import parse_cards
from croupier.games.registry import game_of
from croupier.games.table import pit
from croupier.jackpots.prizes import LOSER, ROYAL_FLUSH, STRAIGHT_FLUSH, TABLE_SHARE, WINNER
from croupier.jackpots.tables import check_can_join, copy_at, with_jackpot
from croupier.v1.events_pb2 import Showdown
from croupier.v1.jackpot_pb2 import JackpotTerms
from tests.games.grand_prix import driver as grand_prix
from tests.games.holdem.driver import HoldemDriver, holdem_settings
from tests.jackpots.terms import bad_beat, progressive
from tests.wallet.harness import refused


def known(**jackpots):
    return {name: JackpotTerms(jackpot_id=name, settings=it) for name, it in jackpots.items()}


def naming(settings, jackpot_id="j"):
    settings.jackpot_id = jackpot_id
    return settings


@pytest.fixture
def round_of(monkeypatch):
    """A table of the jackpot "j". `deck` has each hand, and then the dealer's three cards."""
    plain = grand_prix.settings

    def round_of(deck, jackpot=None, **rules):
        terms = known(j=jackpot or progressive())
        monkeypatch.setattr(
            grand_prix, "settings", lambda **it: with_jackpot(naming(plain(**it)), terms)
        )
        return grand_prix.GrandPrixDriver(len(deck.split()) // 3 - 1, deck, **rules)

    return round_of


@pytest.fixture
def hand_of(monkeypatch):
    """The same for Hold'em, with blinds of 5 and 10. `hands` are by seat, and 1 is the button."""

    def hand_of(hands, board, jackpot=None, stacks=None, **rules):
        terms = known(j=jackpot or bad_beat())
        monkeypatch.setattr(
            "tests.games.holdem.driver.holdem_settings",
            lambda **it: with_jackpot(naming(holdem_settings((500, 1_000), **it)), terms),
        )
        return HoldemDriver(stacks or [100_000] * len(hands), hands, board, **rules)

    return hand_of


def checked(driver):
    """The last showdown, which must add up, replay, and pass the wallet's check."""
    showdown = driver.showdown
    won_cents = sum(result.net_cents + result.held_cents for result in showdown.results)
    assert won_cents + showdown.house_cents + showdown.jackpot.drop_cents == 0
    assert fault(driver, showdown) is None
    return showdown


def fault(driver, showdown):
    return game_of(showdown).showdown_fault(driver.table.settings, showdown)


def copy_of(showdown):
    return Showdown.FromString(showdown.SerializeToString())


@pytest.mark.parametrize(
    ("cards", "net_cents", "kind"),
    [
        ("As Ks Qs 2c Js Ts", -100, ROYAL_FLUSH),
        ("9s Ks Qs 2c Js Ts", -100, STRAIGHT_FLUSH),
        ("9s 9c 9d 2c 9h Ts", 299_00, None),
        ("9s 9c 9d 2c Th Ts", 49_00, None),
        ("2s Ks Qs 2c Js Ts", 39_00, None),
        ("9c Ks Qs 2c Js Ts", 29_00, None),
        ("9s 9c 9d 2c Jh Ts", 8_00, None),
        ("9s 9c Td 2c Jh Ts", -100, None),
    ],
)
def test_only_the_best_hand_is_paid_whatever_was_withdrawn(round_of, cards, net_cents, kind):
    driver = round_of(cards)
    driver.play(rides=(False, False), progressive_cents=100)
    showdown = checked(driver)
    [player], claim = showdown.grand_prix.players, showdown.jackpot
    assert player.progressive_net_cents == net_cents
    assert showdown.results[0].net_cents == player.bets_net_cents + net_cents
    assert (claim.jackpot_id, claim.staked_cents) == ("j", 100)
    assert [hit.kind for hit in claim.hits] == ([kind] if kind else [])
    driver.replayed()


def test_a_royal_without_the_bet_claims_nothing(round_of):
    assert not round_of("As Ks Qs 2c Js Ts").play().HasField("jackpot")


def test_envy_goes_to_each_other_player_with_the_bet(round_of):
    jackpot = progressive(royal_envy_cents=1_000_00, straight_flush_envy_cents=300_00)
    driver = round_of("As Ks Qs 9s 8s 7s 2c 3c 5d 2d 3d 5h 2h Js Ts", jackpot)
    for sitting, cents in zip(driver.players, (100, 100, 100, 0), strict=True):
        driver.bet(sitting, progressive_cents=cents)
    for bet in 1, 2:
        for sitting in driver.players:
            driver.choose(sitting, bet, False)
    players = checked(driver).grand_prix.players
    assert [each.envy_cents for each in players] == [300_00, 1_000_00, 1_300_00, 0]
    assert [each.progressive_net_cents for each in players] == [299_00, 999_00, 1_299_00, 0]


def test_a_fixed_prize_counts_towards_a_held_win_and_not_towards_the_cap(round_of):
    rules = {"approval_threshold_cents": 100_00, "payout_cap": {"amount_cents": 5_000_00}}
    driver = round_of("9s 9c 9d 2c 9h Ts", **rules, stack_cents=200_00)
    driver.play([50_00], progressive_cents=100)
    [result] = checked(driver).results
    assert (result.net_cents, result.held_cents) == (100_00, 4_900_00 + 299_00)


def test_the_bet_is_the_stake_or_nothing_and_needs_the_chips(round_of):
    driver = round_of("9s 9c 9d 2c 9h Ts", stack_cents=30_00)
    [sitting] = driver.players
    for cents in -100, 200:
        with refused("BET_OUTSIDE_LIMITS"):
            driver.bet(sitting, 500, progressive_cents=cents)
    with refused("BETS_OVER_STACK"):
        driver.bet(sitting, 1_000, progressive_cents=100)
    driver.bet(sitting, 500, progressive_cents=100)
    assert driver.table.hand.staked_cents(sitting) == 16_00


def test_a_table_with_no_jackpot_refuses_the_bet():
    driver = grand_prix.GrandPrixDriver()
    with refused("BONUS_NOT_OFFERED"):
        driver.bet(driver.players[0], progressive_cents=100)


@pytest.mark.parametrize(
    "falsify",
    [
        lambda showdown: showdown.ClearField("jackpot"),
        lambda showdown: setattr(showdown.jackpot, "staked_cents", 200),
        lambda showdown: setattr(showdown.jackpot, "drop_cents", 99),
        lambda showdown: setattr(showdown.jackpot, "jackpot_id", "k"),
        lambda showdown: showdown.jackpot.hits.add(sitting=2, kind=ROYAL_FLUSH),
    ],
)
def test_the_wallet_sees_a_false_claim_in_either_game(round_of, hand_of, falsify):
    driver = round_of("9s 9c 9d 2c 9h Ts")
    showdown = copy_of(driver.play(progressive_cents=100))
    falsify(showdown)
    assert "claim" in fault(driver, showdown)

    driver = hand_of(["Ac Ad", "Kc Kd"], "2c 7d 9h Js 3s")
    driver.check_down()
    showdown = copy_of(driver.showdown)
    falsify(showdown)
    assert fault(driver, showdown)


@pytest.mark.parametrize(
    ("moves", "least_pot_cents", "drop_cents"),
    [
        ("1 call, 2 check, 2 bet 1000, 1 fold", 20_00, 100),
        # The bet that nobody called is not in the pot.
        ("1 call, 2 check, 2 bet 1000, 1 fold", 20_01, 0),
        # No flop, no drop.
        ("1 raise 3000, 2 raise 9000, 1 fold", 20_00, 0),
    ],
)
def test_a_pot_that_sees_a_flop_and_is_large_enough_drops(
    hand_of, moves, least_pot_cents, drop_cents
):
    driver = hand_of(
        ["Ac Ad", "Kc Kd"], "2c 7d 9h Js 3s", bad_beat(least_pot_cents=least_pot_cents)
    )
    driver.play(moves)
    showdown = checked(driver)
    assert showdown.jackpot.drop_cents == showdown.holdem.pots[0].drop_cents == drop_cents
    assert showdown.HasField("jackpot") == bool(drop_cents)


def test_the_drop_is_apart_from_the_rake_and_a_small_main_pot_gives_what_it_has(hand_of):
    rake = {"rake_basis_points": 1_000, "rake_cap_cents": 300}
    driver = hand_of(
        ["Ac Ad", "Kc Kd", "4h 5h"], "2c 7d 9h Js Qs", stacks=[20, 9_000, 9_000], **rake
    )
    driver.check_down()
    showdown = checked(driver)
    assert [(it.amount_cents, it.rake_cents, it.drop_cents) for it in showdown.holdem.pots] == [
        (60, 6, 54),
        (1_960, 196, 46),
    ]
    assert (showdown.house_cents, showdown.jackpot.drop_cents) == (202, 100)


NOBODIES = ["2c 3d", "2d 3c"]


@pytest.mark.parametrize(
    ("hands", "board", "settings", "loser", "winner"),
    [
        (["8c 8d", "9c 9d", *NOBODIES], "8h 8s 9h 9s Kd", {}, 1, 2),
        (["Th Jh", "8c 8d", *NOBODIES], "8h 8s 9h Qh Kd", {}, 2, 1),
        # Four sevens are not enough.
        (["7c 7d", "9c 9d", *NOBODIES], "7h 7s 9h 9s Kd", {}, 0, 0),
        # Three were dealt in.
        (["8c 8d", "9c 9d", "2c 3d"], "8h 8s 9h 9s Kd", {}, 0, 0),
        (["8c 8d", "9c 9d", "2c 3d"], "8h 8s 9h 9s Kd", {"least_players": 3}, 1, 2),
        # The winner plays one hole card.
        (["8c 8d", "Qh 4c", *NOBODIES], "8h 8s 9h Th Jh", {}, 0, 0),
        (["8c 8d", "Qh 4c", *NOBODIES], "8h 8s 9h Th Jh", {"any_hole_cards": True}, 1, 2),
        # The loser's kicker beats the board, only ties it, and is beaten by it.
        (["8c Ad", "Jh Qh", *NOBODIES], "8h 8s 8d 9h Th", {}, 1, 2),
        (["8c Td", "Jh Qh", *NOBODIES], "8h 8s 8d 9h Th", {}, 0, 0),
        (["8c 4d", "Jh Qh", *NOBODIES], "8h 8s 8d 9h Th", {}, 0, 0),
        # Of three such hands, the best two count.
        (["8c 8d", "9c 9d", "Jh Qh", "2c 3d"], "8h 8s 9h 9s Th", {}, 2, 3),
    ],
)
def test_which_showdowns_are_bad_beats(hand_of, hands, board, settings, loser, winner):
    driver = hand_of(hands, board, bad_beat(**settings))
    driver.check_down()
    hits = {driver.seat_of(hit.sitting): hit.kind for hit in checked(driver).jackpot.hits}
    everyone = dict.fromkeys(range(1, len(hands) + 1), TABLE_SHARE)
    assert hits == (everyone | {loser: LOSER, winner: WINNER} if loser else {})
    driver.replayed()


def test_a_qualifying_hand_that_folded_wins_nothing_and_stays_hidden(hand_of):
    driver = hand_of(["8c 8d", "9c 9d", *NOBODIES], "8h 8s 9h 9s Kd")
    driver.play("4 call, 1 fold")
    driver.check_down()
    showdown = checked(driver)
    assert not showdown.jackpot.hits
    assert parse_cards("8c 8d") not in [result.cards for result in showdown.results]


def test_the_losing_hand_is_shown_though_it_would_be_mucked_and_those_who_folded_share(hand_of):
    driver = hand_of(["8c 8d", "9c 9d", *NOBODIES], "8h 8s 9h 9s Kd")
    driver.play("4 fold")
    driver.check_down()
    showdown = checked(driver)
    shown = [driver.seat_of(result.sitting) for result in showdown.results if result.cards]
    assert shown == [2, 1]
    assert len(showdown.jackpot.hits) == 4


def test_a_table_takes_its_jackpots_terms_and_follows_it_into_its_successor():
    terms = known(j=progressive(), k=progressive(500))
    settings = with_jackpot(naming(grand_prix.settings()), terms)
    assert copy_at(settings) == progressive().grand_prix.bet
    assert with_jackpot(settings, terms) is settings

    terms["j"].successor_id = "k"
    moved = with_jackpot(settings, terms)
    assert (moved.jackpot_id, moved.grand_prix.progressive.stake_cents) == ("k", 500)


def test_terms_that_a_caller_made_up_are_dropped():
    settings = grand_prix.settings(progressive={"stake_cents": 1})
    assert with_jackpot(settings, {}) == grand_prix.settings()


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({}, "one of the floor's jackpots"),
        (known(j=bad_beat()), "another game"),
        (known(j=progressive(50)), "0.50, which is not a whole number of 1.00 chips"),
        ({"j": JackpotTerms(successor_id="k")}, "retired"),
    ],
)
def test_a_jackpot_that_does_not_fit_is_refused_or_else_not_offered(terms, cause):
    settings = naming(grand_prix.settings(progressive={"stake_cents": 100}))
    with refused("BAD_SETTINGS") as caught:
        check_can_join(settings, terms)
    assert cause in caught.value.message
    assert copy_at(with_jackpot(settings, terms)) is None


def test_a_hand_in_play_keeps_the_terms_that_it_began_with(round_of):
    driver = round_of("9s 9c 9d 2c 9h Ts")
    better = known(j=progressive(prizes_cents=[400_00, 50_00, 40_00, 30_00, 9_00]))
    driver.do(pit.change_settings(driver.table, with_jackpot(driver.table.settings, better)))
    assert driver.play(progressive_cents=100).grand_prix.players[0].progressive_net_cents == 299_00
    assert driver.table.settings.grand_prix.progressive.prizes_cents[0] == 400_00
