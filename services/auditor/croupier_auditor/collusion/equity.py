"""How good many hands are, all at once.

Cards to come are sampled. Which of the unseen cards each sample takes is fixed, so a hand has the
same figures in every run, whatever others are worked out with it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from croupier.cards.batch import rank_packed
from croupier.cards.card import DECK
from croupier.cards.shuffle import SECRET_BYTES, shuffle

Cards = NDArray[np.uint8]
Asked = TypeVar("Asked")
Answer = TypeVar("Answer")

_STRENGTH_SAMPLES, _STARTING_SAMPLES, _CONTEST_SAMPLES = 64, 1_024, 48
_FULL_BOARD = 5


class Contest(NamedTuple):
    board: bytes
    cards: bytes  # two for each player
    stays: tuple[bool, ...]


class Shares(NamedTuple):
    """Each player's chance of the pot, if the cards were dealt out with no more betting."""

    of_all: list[float]
    of_stayers: list[float]


def strengths(seen: Sequence[bytes]) -> list[float]:
    """For two cards and a board, their share of the pot against one hand dealt at random."""
    return _by_shape(seen, len, lambda same: _strengths(same, _STRENGTH_SAMPLES))


@cache
def starting_strength(cards: bytes) -> float:
    low, high = sorted(cards)
    return _starting_strength(low >> 2, high >> 2, (low ^ high) & 3 == 0)


def shares(contests: Sequence[Contest]) -> list[Shares]:
    return _by_shape(contests, lambda each: (len(each.board), len(each.stays)), _shares)


@cache
def _starting_strength(low: int, high: int, is_suited: bool) -> float:
    return _strengths([bytes((low * 4, high * 4 + (not is_suited)))], _STARTING_SAMPLES)[0]


def _by_shape(
    asked: Sequence[Asked],
    shape: Callable[[Asked], Hashable],
    answer: Callable[[list[Asked]], list[Answer]],
) -> list[Answer]:
    """Answers those of one shape together, since an array's rows must be of one length."""
    groups = defaultdict(list)
    for index, each in enumerate(asked):
        groups[shape(each)].append(index)
    answers: dict[int, Answer] = {}
    for indexes in groups.values():
        answers.update(zip(indexes, answer([asked[index] for index in indexes]), strict=True))
    return [answers[index] for index in range(len(asked))]


def _strengths(seen: list[bytes], samples: int) -> list[float]:
    known = _rows(seen)
    drawn = _drawn(known, 2 + _FULL_BOARD - (known.shape[1] - 2), samples)
    own, other = _ranks(known, drawn[:, :, 2:]), _ranks(known[:, 2:], drawn)
    result: list[float] = ((own > other) + (own == other) / 2).mean(axis=1).tolist()
    return result


def _shares(contests: list[Contest]) -> list[Shares]:
    size, players = len(contests[0].board), len(contests[0].stays)
    known = _rows([each.board + each.cards for each in contests])
    drawn = _drawn(known, _FULL_BOARD - size, _CONTEST_SAMPLES if size < _FULL_BOARD else 1)
    hands = ([*range(size), size + 2 * each, size + 2 * each + 1] for each in range(players))
    ranks = np.stack([_ranks(known[:, columns], drawn) for columns in hands])
    stays = np.array([each.stays for each in contests]).T[:, :, None]
    return list(map(Shares, _won(ranks), _won(ranks * stays)))


def _won(ranks: NDArray[np.uint16]) -> list[list[float]]:
    is_best = ranks == ranks.max(axis=0)
    # In whole parts, so that the sum is exact in any order. Up to ten players may split a pot.
    parts = 2_520
    won = (is_best * (parts // is_best.sum(axis=0))).sum(axis=2)
    result: list[list[float]] = (won.T / (parts * ranks.shape[2])).tolist()
    return result


def _rows(cards: list[bytes]) -> Cards:
    return np.frombuffer(b"".join(cards), np.uint8).reshape(len(cards), -1)


def _drawn(known: Cards, each: int, samples: int) -> Cards:
    """For every row, that many samples of `each` cards from the rest of the deck."""
    is_unseen = np.ones((len(known), len(DECK)), bool)
    np.put_along_axis(is_unseen, known, False, axis=1)
    rest = np.nonzero(is_unseen)[1].astype(np.uint8).reshape(len(known), -1)
    return rest.take(_picks(rest.shape[1], each, samples), axis=1)


@cache
def _picks(unseen: int, each: int, samples: int) -> NDArray[np.intp]:
    """Deals through one shuffled deck after another, so that all cards come equally often."""
    picks: list[int] = []
    for number in count():
        if len(picks) >= each * samples:
            break
        deck = [card for card in shuffle(number.to_bytes(SECRET_BYTES)) if card < unseen]
        picks += deck[: unseen - unseen % each]
    return np.array(picks[: each * samples], np.intp).reshape(samples, each)


def _ranks(known: Cards, drawn: Cards) -> NDArray[np.uint16]:
    hands = np.empty((*drawn.shape[:2], 7), np.uint8)
    hands[:, :, : known.shape[1]] = known[:, None, :]
    hands[:, :, known.shape[1] :] = drawn
    return rank_packed(hands.tobytes(), 7).reshape(drawn.shape[:2])
