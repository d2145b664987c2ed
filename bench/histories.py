"""Replaying hand histories: the whole command, against PokerKit already loaded."""

import re
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from pokerkit import HandHistory

from bench.hands import write_scripts
from bench.results import Comparison, Results
from bench.rounds import InvalidRun, RunLength, interleave, seconds_for
from bench.temp_floor import croupier
from croupier.phh.writer import write_hand

_REAL_HANDS = Path(__file__).parents[2] / "shared/hands/pluribus.phhs"
# PokerKit replays one hand in five, and other hands each round. All would take it minutes.
_SAMPLED = 5


def replay(length: RunLength) -> Results:
    count = length.size(10_000, 20)
    source, hands = ("Pluribus", _real(count)) if _REAL_HANDS.exists() else ("bots'", _own(count))

    def pokerkit(number: int) -> float:
        sample = hands[number % _SAMPLED :: _SAMPLED]
        return len(sample) / seconds_for(lambda: _replay_in_pokerkit("".join(sample)))

    with TemporaryDirectory(prefix="croupier-bench-") as folder:
        file = Path(folder, "hands.phhs")
        file.write_text("".join(hands), encoding="utf-8")
        ours, theirs = interleave(
            length,
            lambda _: len(hands) / seconds_for(lambda: croupier("phh", "replay", file)),
            pokerkit,
        )
    work = f"`phh replay` of {len(hands):,} {source} hands, hands a second"
    yield Comparison(work, "PokerKit", ours, theirs, goal=10)


def _replay_in_pokerkit(text: str) -> None:
    for history in HandHistory.loads_all(text):
        if deque(history, maxlen=1).pop().status:
            raise InvalidRun("PokerKit did not finish a hand")


def _real(count: int) -> list[str]:
    text = _REAL_HANDS.read_text(encoding="utf-8-sig")
    return re.split(r"(?m)^(?=\[\d+\]$)", text)[1 : count + 1]


def _own(count: int) -> list[str]:
    return [
        f"[{number}]\n{write_hand(script.events, script.hole_cards)}\n"
        for number, script in enumerate(write_scripts(count), 1)
    ]
