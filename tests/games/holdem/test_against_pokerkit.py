"""Plays the same random hands here and in PokerKit, and compares them at every step."""

import random
from collections import Counter
from enum import Enum

import pytest
from pokerkit import Automation, BettingStructure, Mode, NoLimitTexasHoldem
from pokerkit import FixedLimitTexasHoldem as FixedLimit

from croupier.cards.card import format_cards
from croupier.games.holdem.betting import FIXED_LIMIT, FOLD, NO_LIMIT, POT_LIMIT, PREFLOP, RIVER
from tests.games.holdem.driver import HoldemDriver

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL, BIG = 5, 10
BY_HAND = (Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING)
AUTOMATIONS = tuple(step for step in Automation if step not in BY_HAND)


class PotLimitTexasHoldem(NoLimitTexasHoldem):
    betting_structure = BettingStructure.POT_LIMIT


class Difference(Enum):
    SHORT_BIG_BLIND = "PokerKit lets players call a short big blind for less"
    SHORT_BLIND_IN_POT = "PokerKit's pot limit does not count a short blind as full"
    ODD_CHIPS = "PokerKit gives all odd chips to one winner"
    STRADDLE = "PokerKit allows a smaller raise over a straddle"
    REOPENING = "PokerKit reopens the betting more freely after a short all-in"
    UNMATCHED_RAISE = "PokerKit refuses a raise that nobody can match"
    MATCHED_IN_PART = "PokerKit lowers the least raise to what an opponent can match"
    IDLE_CHECK = "PokerKit asks a player with no decision left to check"
    BLIND_IS_A_BET = "PokerKit's fixed-limit cap does not count the big blind as the bet"
    HALF_BET = "PokerKit's fixed-limit has no half-bet rule"


class TwinHand:
    def __init__(self, limit, seed, met):
        self.random = choose = random.Random(seed)
        self.limit, self.met = limit, met
        count, ante = choose.randint(2, 6), choose.choice([0, 0, 1])
        stacks = [ante + choose.randint(1, choose.choice([40, 150, 400])) for _ in range(count)]
        straddle = 2 * BIG if limit != FIXED_LIMIT and choose.random() < 0.2 else 0
        rules = {"limit": limit, "ante_cents": ante, "straddle_cents": straddle}
        self.driver = driver = HoldemDriver(stacks, seed=seed, blinds=(SMALL, BIG), **rules)
        self.straddled = any("straddle" in posted for posted in driver.posted)
        self.sittings = [player.sitting for player in driver.start.players]
        self.starting_stacks = [player.stack_cents for player in driver.start.players]
        blinds = (SMALL, BIG, straddle) if self.straddled else (SMALL, BIG)
        game = {NO_LIMIT: NoLimitTexasHoldem, POT_LIMIT: PotLimitTexasHoldem}.get(limit, FixedLimit)
        bets = (BIG, 2 * BIG) if limit == FIXED_LIMIT else (BIG,)
        game = game(AUTOMATIONS, False, ante, blinds, *bets, mode=Mode.CASH_GAME)
        self.theirs = game(self.starting_stacks, count)
        self.deck = driver.deck.cards(driver.table.hand)
        for place in range(count):
            self.theirs.deal_hole(format_cards(self.deck[place : 2 * count : count]), place)
        self.board = [self.deck[2 * count :][a:b] for a, b in ((1, 4), (5, 6), (7, 8))]
        self.short_raise_street = None

    def play(self):
        while hand := self.driver.table.hand:
            self.catch_up(hand.betting.street)
            betting = hand.betting
            assert self.theirs.actor_index == betting.place
            assert self.theirs.stacks == [player.stack_cents for player in betting.players]
            fold, stay, *raises = hand.options(betting.turn.sitting)
            if stay.min_cents != self.theirs.checking_or_calling_amount:
                assert betting.bet_cents > max(player.bet_cents for player in betting.players)
                self.met[Difference.SHORT_BIG_BLIND] += 1
                return
            totals = self.compare_raises(betting, raises)
            option = self.random.choice([fold, stay, stay, stay, *raises * 2 * bool(totals)])
            self.act(betting, option, self.random.choice(totals) if option in raises else 0)
        self.catch_up(RIVER + 1)
        self.compare_results()

    def catch_up(self, street):
        theirs = self.theirs
        while theirs.status and (theirs.street_index < street or theirs.actor_index is None):
            if theirs.actor_index is None:
                theirs.burn_card("??")
                theirs.deal_board(format_cards(self.board.pop(0)))
            else:
                assert theirs.checking_or_calling_amount == 0
                assert sum(map(min, theirs.statuses, map(bool, theirs.stacks))) == 1
                self.met[Difference.IDLE_CHECK] += 1
                theirs.check_or_call()

    def compare_raises(self, betting, raises):
        """Gives some totals that both allow."""
        theirs = self.theirs
        ours = (raises[0].min_cents, raises[0].max_cents) if raises else None
        other = None
        if theirs.can_complete_bet_or_raise_to():
            other = (
                theirs.min_completion_betting_or_raising_to_amount,
                theirs.max_completion_betting_or_raising_to_amount,
            )
        if ours != other:
            self.met[self.explain(betting, ours, other)] += 1
        if not (ours and other) or (least := max(ours[0], other[0])) > min(ours[1], other[1]):
            return []
        most = min(ours[1], other[1])
        return [least, least, most, self.random.randint(least, most)]

    def explain(self, betting, ours, other):
        rivals = [p for p in betting.players if not p.folded and p is not betting.turn]
        matchable = max(p.bet_cents + p.stack_cents for p in rivals)
        if ours and not other and matchable <= betting.bet_cents:
            return Difference.UNMATCHED_RAISE
        if self.limit == FIXED_LIMIT and self.short_raise_street == betting.street:
            return Difference.HALF_BET
        if other and not ours and self.short_raise_street == betting.street:
            return Difference.REOPENING
        if other and not ours and betting.street == PREFLOP and betting.bet_cents == 4 * BIG:
            assert self.limit == FIXED_LIMIT
            return Difference.BLIND_IS_A_BET
        assert ours and other
        if betting.bet_cents > max(player.bet_cents for player in betting.players):
            return Difference.SHORT_BIG_BLIND
        if ours[1] > other[1] and self.limit == POT_LIMIT and betting.short_blinds_cents:
            return Difference.SHORT_BLIND_IN_POT
        assert other[0] < ours[0] and (ours[1] == other[1] or self.limit == FIXED_LIMIT)
        if other[0] == matchable:
            return Difference.MATCHED_IN_PART
        assert self.straddled and betting.street == PREFLOP
        return Difference.STRADDLE

    def act(self, betting, option, total):
        if total:
            if total - betting.bet_cents < betting.raise_cents:
                self.short_raise_street = betting.street
            self.theirs.complete_bet_or_raise_to(total)
        elif option.kind == FOLD:
            self.theirs.fold()
        else:
            self.theirs.check_or_call()
        self.driver.act(betting.turn.sitting, option.kind, amount_cents=total)

    def compare_results(self):
        ours = [self.driver.table.sittings[sitting].stack_cents for sitting in self.sittings]
        self.met["finished"] += 1
        if ours != self.theirs.stacks:
            pots = self.driver.showdown.holdem.pots
            odd_chips = sum(pot.amount_cents % len(pot.winners) for pot in pots)
            assert sum(ours) == sum(self.theirs.stacks)
            assert (
                max(abs(a - b) for a, b in zip(ours, self.theirs.stacks, strict=True)) <= odd_chips
            )
            self.met[Difference.ODD_CHIPS] += 1


@pytest.mark.parametrize("hands", [120, pytest.param(3_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("limit", [NO_LIMIT, POT_LIMIT, FIXED_LIMIT])
def test_pokerkit_agrees_but_for_the_known_differences(limit, hands):
    met = Counter()
    for seed in range(hands):
        TwinHand(limit, seed, met).play()
    assert met["finished"] > 0.85 * hands
