"""Exported tournament hands, with stacks so short that they often cannot cover an ante."""

from collections import Counter
from functools import cache

import pytest
import rtoml
from pokerkit import HandHistory

from croupier.games.deck import Deck
from croupier.phh.amounts import ONE
from croupier.phh.replay import replay_hand
from croupier.v1.action_pb2 import Action
from croupier.v1.holdem_pb2 import FORCED_BET_ANTE
from tests.phh.test_writer import meets_known_difference, written
from tests.tournaments.room import Room, level, settings_of

ANTES = {"none": (0, False), "everyone's": (4, False), "the big blind's": (10, True)}


@cache
def first_hands(ante, seeds=range(150)):
    """The events and the text of one hand for each seed."""
    chips, big_blind_ante = ANTES[ante]
    hands = []
    for seed in seeds:
        players = "abcde"[: 2 + seed % 4]
        levels = [level(10 if seed % 7 == 0 else 5, 10, chips)]
        room = Room(
            settings_of(max_entries=len(players), levels=levels, big_blind_ante=big_blind_ante),
            seed,
        )
        room.enter(*players)
        [table], rng = room.tables.values(), room.rng
        if table.hand:
            room.play_hand(table)
        room.set_stacks({each: rng.randint(1, rng.choice((6, 25, 25, 90))) for each in players})
        start = len(room.table_events)
        room.wait(1_000)
        deck = Deck(room.decks[table.id].secret)
        while table.hand is not None:
            options = table.hand.options(table.hand.waiting_for[0])
            choice = rng.choice([*options, options[1]])
            room.act(table, Action(kind=choice.kind, amount_cents=choice.min_cents))
        events = room.table_events[start:]
        events = events[: 1 + [event.HasField("showdown") for event in events].index(True)]
        hands.append((events, written(events, deck)))
    return hands


@pytest.mark.parametrize("ante", ANTES)
def test_replay_comes_to_the_recorded_chips(ante):
    met = Counter()
    for events, text in first_hands(ante):
        fields = rtoml.loads(text)
        assert (fields["_tournament"], fields["_unit"], fields["_chip"]) == ("test-1", "chips", 1)
        outcome = replay_hand(fields)
        assert (outcome.verdict, outcome.reason) == ("agrees", None), text
        assert outcome.finishing_stacks == [ONE * each for each in fields["finishing_stacks"]], text
        met.update(event.blind_posted.kind for event in events if event.blind_posted.all_in)
    assert (met[FORCED_BET_ANTE] > 10) == (ante != "none")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("ante", ANTES)
def test_pokerkit_comes_to_the_recorded_chips(ante):
    for events, text in first_hands(ante):
        if not meets_known_difference(events):
            history = HandHistory.loads(text)
            *_, state = history
            assert state.stacks == history.finishing_stacks, text
