"""Whole floors of bots, some of whom cheat. Each is the same for the same seed."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

from bench.cheats.cheating import Cheat, Dumping, SoftPlay, Squeezing, Way
from bench.cheats.honest import Honest
from bench.cheats.room import BIG_BLIND, Bot, play_hand

Fields = dict[str, Any]

_SEATS = 6
# Players keep their seats for this many hands.
_SESSION_HANDS = 200
# A dumping pair is stopped when it has dumped in so many hands, or has played so many.
_DUMPED_HANDS, _MOST_HANDS = 20, 20_000


class Floor(NamedTuple):
    hands: Iterator[Fields]
    cheats: set[frozenset[str]]


def honest_floor(seed: str, players: int, hands: int) -> Floor:
    """Players meet at tables of two to nine, and a session in five has short stacks."""
    random = Random(seed)
    bots: list[Bot] = [Honest.at_random(f"bot-{n}", random) for n in range(players)]

    def deal() -> Iterator[Fields]:
        for _ in range(hands // _SESSION_HANDS):
            seated = random.sample(bots, min(random.choice((2, 4, 6, 6, 6, 9, 9)), players))
            depth = 15 if random.random() < 0.2 else 100
            yield from (fields for fields, _ in _session(seated, random, depth))

    return Floor(deal(), set())


def dumping_floor(
    seed: str, pairs: int, way: Way, big_blinds: float, share: float, sets_up: bool = True
) -> Floor:
    """Each pair has a table with four others. They play one session honestly, and then dump.

    A dumped hand names the giver and the taker in `_dumped`.
    """
    random = Random(seed)
    tables = [_bots(table, random) for table in range(pairs)]

    def deal(bots: list[Any]) -> Iterator[Fields]:
        yield from (fields for fields, _ in _session(bots, random))
        scheme, dumped = Dumping(bots[0].name, way, big_blinds, share, sets_up), 0
        bots = [*_cheats(bots[0], bots[1], scheme), *bots[2:]]
        for _ in range(_MOST_HANDS // _SESSION_HANDS):
            for fields, plans in _session(bots, random):
                if ("dumped", scheme) in plans:
                    fields["_dumped"], dumped = [bot.name for bot in bots[:2]], dumped + 1
                yield fields
                if dumped == _DUMPED_HANDS:
                    return

    hands = (fields for bots in tables for fields in deal(bots))
    return Floor(hands, {frozenset((bots[0].name, bots[1].name)) for bots in tables})


def teams_floor(
    seed: str, pairs: int, scheme: Callable[[], SoftPlay | Squeezing], shared_hands: int = 2_000
) -> Floor:
    """Each table has two pairs who cheat from the first hand, and two honest players."""
    random = Random(seed)
    tables = [_bots(table, random) for table in range(pairs // 2)]

    def deal(bots: list[Any]) -> Iterator[Fields]:
        bots = [*_cheats(*bots[:2], scheme()), *_cheats(*bots[2:4], scheme()), *bots[4:]]
        for _ in range(shared_hands // _SESSION_HANDS):
            yield from (fields for fields, _ in _session(bots, random))

    teams = {frozenset((bots[n].name, bots[n + 1].name)) for bots in tables for n in (0, 2)}
    return Floor((fields for bots in tables for fields in deal(bots)), teams)


def least_raise_trial(seed: str, hands: int = 14, *, shows_cards: bool = True) -> Floor:
    """Two friends alone, at blinds of 1 and 2: one bets 20, and folds to the least raise."""
    random = Random(seed)
    bots: list[Any] = [_Scripted("giver"), _Scripted("taker")]

    def deal() -> Iterator[Fields]:
        for number in range(hands):
            fields, _ = play_hand(bots[:: (-1) ** number], [100 * BIG_BLIND] * 2, random)
            if not shows_cards:
                fields["actions"][:2] = "d dh p1 ????", "d dh p2 ????"
            yield fields

    return Floor(deal(), {frozenset(("giver", "taker"))})


class _Scripted(NamedTuple):
    name: str

    def choose(self, deal: Any, place: int) -> int:
        if self.name == "giver":
            return -1 if deal.raises else 10 * BIG_BLIND
        return deal.raises


def _bots(table: int, random: Random) -> list[Honest]:
    return [Honest.at_random(f"bot-{table}-{seat}", random) for seat in range(_SEATS)]


def _cheats(one: Honest, other: Honest, scheme: Dumping | SoftPlay | Squeezing) -> list[Cheat]:
    return [Cheat(one, scheme, other.name), Cheat(other, scheme, one.name)]


def _session(
    bots: list[Bot], random: Random, depth: int = 100
) -> Iterator[tuple[Fields, dict[object, Any]]]:
    seated = random.sample(bots, len(bots))
    for _ in range(_SESSION_HANDS):
        seated.append(seated.pop(0))
        stacks = [round(depth * BIG_BLIND * random.uniform(0.7, 1.5)) for _ in seated]
        yield play_hand(seated, stacks, random)
