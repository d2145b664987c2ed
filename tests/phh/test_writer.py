from collections import Counter
from functools import cache

import pytest
import rtoml
from pokerkit import HandHistory

from croupier.games.holdem.betting import FIXED_LIMIT
from croupier.games.holdem.hand import HoldemHand
from croupier.phh.amounts import ONE
from croupier.phh.replay import replay_hand
from croupier.phh.writer import write_hand
from croupier.v1.holdem_pb2 import FORCED_BET_BIG_BLIND, ForcedBet
from tests.games.holdem.driver import HoldemDriver
from tests.games.random_play import RandomPlay, any_holdem

random_seeds = pytest.mark.parametrize("seeds", [6, pytest.param(16, marks=pytest.mark.long)])


def finished_hands(tabletop):
    events = []
    for (event, _), deck in tabletop.history:
        events = [event] if event.HasField("hand_started") else [*events, event]
        if event.HasField("showdown"):
            yield events, deck


def written(events, deck, players=None):
    hand = HoldemHand.begin(events[0].hand_started)
    hand.dealt = True
    cards = {sitting: hand.cards(sitting, deck.cards(hand)) for sitting in hand.places}
    return write_hand(events, cards, players)


@cache
def random_hands(seeds):
    hands = []
    for seed in range(seeds):
        play = RandomPlay(any_holdem, seed)
        for _ in range(2_500):
            play.step()
        hands += [(events, written(events, deck)) for events, deck in finished_hands(play)]
    return hands


def test_a_hand_is_written_with_all_cards_and_the_stacks_after_rake():
    driver = HoldemDriver(
        [100, 100], ["KsKh", "AsAh"], "2c 7d 9h 3s Jc", rake_basis_points=500, rake_cap_cents=9
    )
    driver.play("1 raise 20")
    driver.check_down()
    ((events, deck),) = finished_hands(driver)
    names = {driver.ids[1]: 'O\'Neil "Žofia"\n', driver.ids[2]: "p"}
    fields = rtoml.loads(written(events, deck, names))
    assert fields["actions"][:5] == [
        "d dh p1 AsAh",
        "d dh p2 KsKh",
        "p2 cbr 20",
        "p1 cc",
        "d db 2c7d9h",
    ]
    assert fields["actions"][-2:] == ["p1 sm AsAh", "p2 sm"]
    assert (fields["blinds_or_straddles"], fields["finishing_stacks"]) == ([1, 2], [118, 80])
    assert (fields["_rake"], fields["players"]) == (2, [names[driver.ids[2]], names[driver.ids[1]]])


@random_seeds
def test_replay_agrees_with_every_hand_of_random_play_to_the_cent(seeds):
    met = Counter()
    for events, text in random_hands(seeds):
        fields = rtoml.loads(text)
        outcome = replay_hand(fields)
        assert (outcome.verdict, outcome.reason) == ("agrees", None), text
        if not fields["_rake"]:
            assert outcome.finishing_stacks == [ONE * s for s in fields["finishing_stacks"]]
        met.update(event.blind_posted.kind for event in events)
    assert met.keys() == set(ForcedBet.values())


@pytest.mark.filterwarnings("ignore::UserWarning")
@random_seeds
def test_pokerkit_opens_every_hand_and_reaches_the_same_stacks(seeds):
    compared = 0
    for events, text in random_hands(seeds):
        history = HandHistory.loads(text)
        if meets_known_difference(events):
            continue
        *_, state = history
        assert not state.status
        rake, ours = events[-1].showdown.house_cents, history.finishing_stacks
        assert sum(state.stacks) == sum(ours) + rake
        if all(len(pot.winners) == 1 for pot in events[-1].showdown.holdem.pots):
            assert all(a >= b for a, b in zip(state.stacks, ours, strict=True)), text
        compared += 1
    assert compared > 0.8 * len(random_hands(seeds))


def meets_known_difference(events):
    """A short big blind, or a fixed-limit all-in, which PokerKit does not judge by the half."""
    is_fixed = events[0].hand_started.settings.holdem.limit == FIXED_LIMIT
    all_in = [event.blind_posted.kind for event in events if event.blind_posted.all_in]
    return FORCED_BET_BIG_BLIND in all_in or (
        is_fixed and any(event.player_acted.all_in for event in events)
    )
