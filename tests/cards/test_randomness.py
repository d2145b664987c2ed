import random

import numpy as np
import pytest
import scipy

from croupier.cards.card import DECK
from croupier.cards.randomness import MIN_SHUFFLES, ShuffleTally
from croupier.cards.shuffle import shuffle

SHUFFLES = MIN_SHUFFLES


def outcomes(decks):
    tally = ShuffleTally()
    tally.add(decks[: 52 * 7_001])
    tally.add(decks[52 * 7_001 :])
    return tally.outcomes()


def failed(decks):
    return {outcome.test for outcome in outcomes(decks) if not outcome.passed}


def swapped(pick):
    """Decks in which each place in turn is swapped with the place that `pick` chooses."""
    generator, rows = np.random.default_rng(1), np.arange(SHUFFLES)
    decks = np.tile(np.arange(52, dtype=np.uint8), (SHUFFLES, 1))
    for place in range(51):
        other = pick(place, lambda below: generator.integers(below, size=SHUFFLES))
        decks[rows, place], decks[rows, other] = decks[rows, other], decks[rows, place]
    return decks.tobytes()


def fair_decks(seed=1):
    decks = np.tile(np.arange(52, dtype=np.uint8), (SHUFFLES, 1))
    return np.random.default_rng(seed).permuted(decks, axis=1)


def test_the_production_shuffle_passes_even_on_secrets_that_only_count_up():
    assert not failed(b"".join(shuffle(n.to_bytes(32, "big")) for n in range(2 * SHUFFLES)))


def test_a_players_entropy_alone_gives_a_fair_deck():
    assert not failed(b"".join(shuffle(bytes(32), [b"%d" % n]) for n in range(SHUFFLES)))


def test_fisher_yates_passes():
    assert not failed(swapped(lambda place, draw: place + draw(52 - place)))


@pytest.mark.parametrize(
    "pick",
    [
        pytest.param(lambda place, draw: draw(52), id="naive swap"),
        pytest.param(lambda place, draw: place + draw(256) % (52 - place), id="modulo bias"),
        pytest.param(lambda place, draw: place + 1 + draw(51 - place), id="Sattolo"),
    ],
)
def test_a_biased_shuffle_fails(pick):
    assert "card by position" in failed(swapped(pick))


def test_a_mere_cut_fails_though_every_card_visits_every_place():
    cuts = random.Random(1).choices(range(52), k=SHUFFLES)
    found = failed(b"".join(DECK[cut:] + DECK[:cut] for cut in cuts))
    assert {"neighbouring cards", "rising neighbours", "dealt pair"} <= found


def test_a_deck_that_now_and_then_comes_twice_fails():
    decks = fair_decks()
    decks[1::100] = decks[::100]
    assert "one deck to the next" in failed(decks.tobytes())


def test_a_few_planted_royal_flushes_fail():
    decks = fair_decks()
    royal = list(DECK[35::4])
    decks[::2_000] = royal + [card for card in DECK if card not in royal]
    assert failed(decks.tobytes()) == {"dealt royal flush"}


def test_too_few_shuffles_give_no_verdict():
    with pytest.raises(ValueError, match="at least"):
        outcomes(DECK * 10)


@pytest.mark.long
def test_fair_decks_give_evenly_spread_p_values():
    runs = [outcomes(fair_decks(seed).tobytes()) for seed in range(300)]
    assert all(outcome.passed for run in runs for outcome in run)
    for test in range(5):
        assert scipy.stats.kstest([run[test].p_value for run in runs], "uniform").pvalue > 0.001
