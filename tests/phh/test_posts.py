"""Hands with live posts and short stacks, which random play seldom deals."""

import random
from collections import Counter
from functools import cache

import pytest
import rtoml
from pokerkit import HandHistory

from croupier.games.holdem.betting import BET, RAISE
from croupier.phh.amounts import ONE
from croupier.phh.replay import replay_hand
from croupier.v1.action_pb2 import ActionKind
from tests.games.holdem.driver import BETWEEN_HANDS_MS, HoldemDriver
from tests.phh.histories import DEAL, hand
from tests.phh.test_writer import (
    finished_hands,
    meets_known_difference,
    random_hands,
    random_seeds,
    written,
)


def driver_with_posters(seed):
    """A later hand of a table, at which some newcomers post and some stacks are worn down."""
    choose = random.Random(seed)
    limit = choose.randint(1, 3)
    settings = {
        "blinds": choose.choice([(50, 100), (100, 100)]),
        "limit": limit,
        "ante_cents": choose.choice([0, 10]),
        "straddle_cents": choose.choice([0, 0, 200]) if limit < 3 else 0,
    }
    seats = choose.choice([(1, 2), (1, 2, 3), (1, 2, 3, 6), (1, 2, 3, 4, 6, 8)])
    driver = HoldemDriver(dict.fromkeys(seats, 2_000), seed=seed, **settings)
    driver.fold_round()
    for _ in range(2):
        driver.deal()
        driver.fold_round()
    least = settings["ante_cents"] + sum(settings["blinds"])
    for seat in choose.sample([5, 7, 9, 10], choose.randint(1, 2) if len(seats) > 2 else 0):
        driver.seat(seat, choose.choice([least, least + 150, 2_000]), post_blind=True)
    for seat in choose.sample(seats, len(seats) - 1):
        driver.sitting(seat).stack_cents = choose.choice([30, 70, 250, *[2_000] * 6])
    driver.wait(BETWEEN_HANDS_MS)
    while driver.table.hand and driver.table.hand.waiting_for:
        betting = driver.table.hand.betting
        options = betting.options(betting.turn)
        option = choose.choice([*options, options[1]])
        verb = ActionKind.Name(option.kind).removeprefix("ACTION_KIND_").lower()
        amount = choose.choice(option[1:3]) if option.kind in (BET, RAISE) else ""
        driver.play(f"{driver.turn} {verb} {amount}".strip())
    return driver


@cache
def posted_hands():
    hands = [list(finished_hands(driver_with_posters(seed)))[-1] for seed in range(400)]
    return [(events, written(events, deck)) for events, deck in hands]


@random_seeds
def test_no_amount_is_negative_and_no_post_looks_like_a_straddle(seeds):
    for events, text in [*posted_hands(), *random_hands(seeds)]:
        fields = rtoml.loads(text)
        antes, blinds = fields["antes"], fields["blinds_or_straddles"]
        assert len(antes) == len(blinds) == len(fields["starting_stacks"])
        assert min(*antes, *blinds, *fields["finishing_stacks"]) >= 0, text
        for blind, post in zip(blinds, fields.get("_posts", ()), strict=False):
            assert not post or blind < max(blinds), text
        moves = [event for event in events if event.HasField("player_acted")]
        unasked = sum(a.split()[1] in ("f", "cc", "cbr") for a in fields["actions"]) - len(moves)
        assert 0 <= unasked <= sum(map(bool, fields.get("_posts", ())))


def test_replay_reaches_the_tables_stacks_to_the_cent():
    for _, text in posted_hands():
        fields = rtoml.loads(text)
        stacks = [ONE * stack for stack in fields["finishing_stacks"]]
        assert replay_hand(fields) == ("agrees", stacks, None), text


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pokerkit_reaches_them_from_the_standard_fields():
    met = Counter()
    for events, text in posted_hands():
        if meets_known_difference(events):
            continue
        history, fields = HandHistory.loads(text), rtoml.loads(text)
        *_, state = history
        posts = list(zip(fields.get("_posts", ()), history.blinds_or_straddles, strict=False))
        kept_live = sum(post > blind > 0 for post, blind in posts)
        odd_chips = sum(len(pot.winners) - 1 for pot in events[-1].showdown.holdem.pots)
        gaps = [abs(a - b) for a, b in zip(state.stacks, history.finishing_stacks, strict=True)]
        assert not state.status
        assert max(gaps) <= kept_live + odd_chips, text
        met["a post"] += bool(posts)
        met["heads-up"] += len(posts) == 2
        met["a folded post and a short all-in"] += kept_live
        met["all-in by a post"] += any(e.blind_posted.all_in for e in events) and bool(posts)
    assert min(met.values()) >= 3, met


HEADS_UP = {"antes": [0, 0], "starting_stacks": [100, 100], "finishing_stacks": [102, 98]}


@pytest.mark.parametrize(
    "changes",
    [
        {"blinds_or_straddles": [1, 2, -2], "actions": [*DEAL, "p3 cc", "p1 f", "p2 f"]},
        HEADS_UP | {"blinds_or_straddles": [-2, 2], "actions": [*DEAL[:2], "p2 f"]},
    ],
)
def test_the_negative_blinds_of_the_first_releases_exports_still_replay(changes):
    assert replay_hand(hand(**changes)).verdict == "agrees"


@pytest.mark.parametrize("posts", [[0, 0, 2], [0, 1, 0], [0, 0, -2], [2]])
def test_posts_that_the_other_fields_do_not_hold_are_illegal(posts):
    outcome = replay_hand(hand(_posts=posts, actions=[*DEAL, "p3 f", "p1 f"]))
    assert (outcome.verdict, outcome.reason[:7]) == ("illegal", "_posts:")
