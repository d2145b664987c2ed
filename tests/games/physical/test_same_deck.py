"""A hand from a shoe is the shuffled hand of the same deck, over many seeded decks."""

import random

import pytest

from croupier.cards.card import DECK, format_cards
from croupier.v1.action_pb2 import ACTION_KIND_FOLD, ACTION_KIND_MUCK
from croupier.v1.events_pb2 import TableEvent
from tests.games.grand_prix.driver import FIVE_CARD_BONUS, THREE_CARD_BONUS, GrandPrixDriver
from tests.games.holdem.driver import HoldemDriver
from tests.games.physical.driver import KEYED, SHOE, GrandPrix, Holdem

pytestmark = pytest.mark.parametrize("decks", [50, pytest.param(300, marks=pytest.mark.long)])

_OF_THE_GAME = ("blind_posted", "cards_dealt", "hands_shown", "player_acted", "showdown")


def story(table):
    """The game's own events, without what says when they came or where the cards are from."""
    events = []
    for event in table.events:
        if (name := event.WhichOneof("fact")) in _OF_THE_GAME:
            events.append(TableEvent(sitting=event.sitting, **{name: getattr(event, name)}))
            if name == "showdown":
                events[-1].showdown.ClearField("secret")
                events[-1].showdown.ClearField("card_source")
    return events


def play_holdem(table, seed, deal):
    choose = random.Random(seed)
    while deal() or table.table.hand:
        (sitting,) = table.table.hand.waiting_for
        options = table.table.hand.options(sitting)
        if choose.random() < 0.8:
            options = [each for each in options if each.kind != ACTION_KIND_FOLD]
        option = choose.choice([each for each in options if each.kind != ACTION_KIND_MUCK])
        cents = option.max_cents if choose.random() < 0.1 else option.min_cents
        table.act(sitting, option.kind, amount_cents=cents)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_holdem(cards, decks):
    showdowns = side_pots = 0
    for seed in range(decks):
        choose = random.Random(seed)
        stacks = [choose.choice((3, 20, 60, 400)) for _ in range(choose.randint(2, 10))]
        rules = {"limit": choose.randint(1, 3), "ante_cents": choose.randint(0, 1)}
        rules |= {"rake_basis_points": 500, "rake_cap_cents": 6}
        shuffled, physical = (
            HoldemDriver(stacks, seed=seed, **rules),
            Holdem(cards, stacks, **rules),
        )
        deck = shuffled.deck.cards(shuffled.table.hand)
        play_holdem(shuffled, seed, lambda: None)
        play_holdem(physical, seed, lambda: physical.deal_from(deck))  # noqa: B023
        assert physical.stacks == shuffled.stacks
        assert physical.showdown.holdem == shuffled.showdown.holdem
        assert physical.replayed() == physical.table
        if cards == SHOE:
            assert story(physical) == story(shuffled)
        showdowns += any(each.cards for each in shuffled.showdown.results)
        side_pots += len(shuffled.pots) > 1
    assert showdowns > decks / 2
    assert side_pots > decks / 10


def play_round(table, seed, deal):
    choose = random.Random(seed)
    for sitting in table.players:
        bonuses = {"five_card_bonus_cents": 100, "three_card_bonus_cents": choose.choice((0, 200))}
        table.bet(sitting, choose.choice((500, 2000)), **bonuses)
    for bet in (1, 2):
        deal()
        for sitting in table.players:
            table.choose(sitting, bet, choose.random() < 0.5)
    deal()


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_grand_prix(cards, decks):
    rules = {"five_card_bonus": FIVE_CARD_BONUS, "three_card_bonus": THREE_CARD_BONUS}
    for seed in range(decks):
        deck, players = bytes(random.Random(seed).sample(DECK, 52)), seed % 7 + 1
        shuffled = GrandPrixDriver(players, format_cards(deck), **rules)
        physical = GrandPrix(cards, players, **rules)
        play_round(shuffled, seed, lambda: None)
        play_round(physical, seed, lambda: physical.deal_from(deck))  # noqa: B023
        assert story(physical) == story(shuffled)
        assert story(physical)[-1].HasField("showdown")
        assert physical.replayed() == physical.table
