"""Ranking random seven-card hands. Each round has new ones, in each side's own quickest form."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np
import pkrbot
from phevaluator import evaluate_cards

from bench.results import Comparison, Results
from bench.rounds import (
    InvalidRun,
    RunLength,
    interleave,
    keep_calling,
    on_loop,
    seconds_to_exhaust,
)
from bench.temp_floor import new_floor
from croupier.cards.card import DECK, format_cards
from croupier.cards.ranking import rank
from croupier.client.evaluator import Evaluator
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier_ops.local.data_folder import DataFolder

_CARDS = 7
_CALLS_AT_ONCE = 4
_PKRBOT_CARDS = [pkrbot.Card(format_cards(bytes([card]))) for card in DECK]


def one_hand(length: RunLength) -> Results:
    count = length.size(500_000, 2_000)

    def croupier(seed: int) -> float:
        return count / seconds_to_exhaust(map(rank, _deal(count, seed)))

    def phevaluator(seed: int) -> float:
        hands = [*map(tuple, _deal(count, seed))]
        return count / seconds_to_exhaust(starmap(evaluate_cards, hands))

    sample = _deal(2_000, seed=0)
    _check_same_order(map(rank, sample), (-evaluate_cards(*hand) for hand in sample))
    ours, theirs = interleave(length, croupier, phevaluator)
    work = "One hand ranked in process, hands a second"
    yield Comparison(work, "phevaluator's `evaluate_cards`", ours, theirs, goal=2)


def packed(length: RunLength) -> Results:
    count, seconds, passes = length.size((100_000, 2.0, 50), (2_000, 0.1, 1))

    def evaluate(seed: int) -> float:
        hands = [*map(_for_pkrbot, _deal(count, seed))] * passes
        return len(hands) / seconds_to_exhaust(map(pkrbot.evaluate, hands))

    def evaluate_raw(seed: int) -> float:
        hands = [*map(_faces_and_suits, _deal(count, seed))] * passes
        return len(hands) / seconds_to_exhaust(starmap(pkrbot.evaluate_raw, hands))

    with new_floor() as temp_floor:
        ours, documented, raw = interleave(
            length,
            lambda seed: on_loop(_through_grpc(temp_floor.floor, _deal(count, seed), seconds)),
            evaluate,
            evaluate_raw,
        )
    work = "Seven-card hands ranked a second through gRPC, packed and validated"
    yield Comparison(work, "pkrbot's `evaluate`, in process", ours, documented, goal=2)
    yield Comparison(work, "pkrbot's `evaluate_raw`, in process", ours, raw, goal=2)


async def _through_grpc(floor: DataFolder, hands: list[bytes], seconds: float) -> float:
    cards = b"".join(hands)
    async with floor.connect("evaluator", floor.token(ROLE_ADMINISTRATOR)) as connection:
        evaluator = Evaluator(connection)
        ranks = await evaluator.rank_packed(cards, _CARDS)
        _check_same_order(ranks, (pkrbot.evaluate(_for_pkrbot(hand)) for hand in hands))
        callers = [lambda: evaluator.rank_packed(cards, _CARDS)] * _CALLS_AT_ONCE
        calls, took_s = await keep_calling(callers, seconds)
    return calls * len(hands) / took_s


def _deal(hands: int, seed: int) -> list[bytes]:
    decks = np.tile(np.arange(len(DECK), dtype=np.uint8), (hands, 1))
    cards = np.random.default_rng(seed).permuted(decks, axis=1)[:, :_CARDS].tobytes()
    return [cards[at : at + _CARDS] for at in range(0, len(cards), _CARDS)]


def _for_pkrbot(hand: bytes) -> list[object]:
    return [_PKRBOT_CARDS[card] for card in hand]


def _faces_and_suits(hand: bytes) -> tuple[bytes, bytes, int]:
    return bytes(card >> 2 for card in hand), bytes(card & 3 for card in hand), len(hand)


def _check_same_order(ours: Iterable[int], theirs: Iterable[int]) -> None:
    for ranks in zip(*sorted(set(zip(ours, theirs, strict=True))), strict=True):
        if list(ranks) != sorted(set(ranks)):
            raise InvalidRun("The peer puts the hands in another order")
