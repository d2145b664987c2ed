"""The search for collusion: which cheats it finds, whom it flags wrongly, and what it costs."""

import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import rtoml

from bench.cheats import floors
from bench.cheats.cheating import SoftPlay, Squeezing, Way
from bench.cheats.floors import Fields, Floor
from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength
from bench.usage import peak_resident_megabytes
from croupier.phh.files import read_hands
from croupier_auditor.collusion.phh_hands import hand_of
from croupier_auditor.collusion.report import FIRST_FLAG_SCORE, rank
from croupier_auditor.collusion.tally import Tally
from croupier_ops.local.services import CROUPIER

_REAL = Path(__file__).parents[2] / "shared/hands"
# The method was tuned on other seeds. After tuning it again, change this before you measure.
_SEED = "held out 2"

# The big blinds that a dumped hand loses, the share of hands in which the pair tries, and whether
# they play any cards to get into a pot together.
_DUMPING = {"blatant": (40, 1.0, True), "careful": (20, 0.3, True), "subtle": (8, 0.15, True)}
# These play honestly before the flop. The method was not tuned on them, on any seed.
_PATIENT = 20, 1.0, False
_TEAMS = {
    "soft play, in every hand": partial(SoftPlay, 1),
    "soft play, with strong hands only": partial(SoftPlay, 1, only_strong=True),
    "soft play, in 3 hands of 4": partial(SoftPlay, 0.75),
    "soft play, in 1 hand of 2": partial(SoftPlay, 0.5),
    "soft play, in 1 hand of 4": partial(SoftPlay, 0.25),
    "squeezing, in every hand": partial(Squeezing, 1),
    "squeezing, in 1 hand of 2": partial(Squeezing, 0.5),
    "squeezing, in 1 hand of 4": partial(Squeezing, 0.25),
}
_COLUMNS = ["hands", "cheating pairs", "flagged", "if alone", "honest pairs", "flagged wrongly"]
# A floor is judged this often, as a live one is. An honest pair counts if it was ever flagged.
_LOOK_HANDS = 10_000
_POLL_S = 0.2


def cheats_found(length: RunLength) -> Results:
    pairs = length.size(20, 2)
    real = list(_pluribus()) if _REAL.exists() else []
    degrees = _DUMPING | {"patient": _PATIENT}
    rows = [_dumping_row(way, *each, pairs, real) for each in degrees.items() for way in Way]
    columns = ["", *_COLUMNS, "flagged among real players"]
    yield Sheet("Dumping, after 20 dumped hands", columns, rows)
    teams = {
        name: floors.teams_floor(f"{_SEED} {name}", pairs, each) for name, each in _TEAMS.items()
    }
    yield _sheet("Soft play and squeezing, after 2,000 shared hands", teams)
    others = {
        f"{players} honest bots": floors.honest_floor(_SEED, players, length.size(hands, 400))
        for players, hands in ((150, 100_000), (12, 40_000))
    }
    others["14 folds to the least raise"] = floors.least_raise_trial(_SEED)
    others["the same, with no card known"] = floors.least_raise_trial(_SEED, shows_cards=False)
    if real:
        others["the real players of Pluribus"] = Floor(iter(real), set())
    yield _sheet("Other floors", others)


def million_hands(length: RunLength) -> Results:
    """Deals 20,000 hands, and repeats them with other players drawn for each."""
    dealt = floors.honest_floor(_SEED, 100, length.size(20_000, 200)).hands
    bodies = [(len(each.pop("players")), rtoml.dumps(each)) for each in dealt]
    rows: list[list[str | float]] = []
    for hands, players in (200_000, 100), (1_000_000, 100), (200_000, 1_000):
        random, hands = Random(_SEED), length.size(hands, 200)
        names = [f"player-{number}" for number in range(players)]
        with TemporaryDirectory(prefix="croupier-bench-") as folder:
            with (path := Path(folder, "hands.phhs")).open("w", encoding="utf-8") as file:
                for number, (seats, body) in enumerate(islice(cycle(bodies), hands), 1):
                    file.write(f"[{number}]\n{body}players = {random.sample(names, seats)}\n\n")
            rows.append([hands, *_run_command(path, hands)])
    columns = ["hands", "pairs", "CPU seconds", "seconds", "peak MB"]
    yield Sheet("`audit collusion` on a PHH file", columns, rows)


def _dumping_row(
    way: Way, degree: str, habits: tuple[int, float, bool], pairs: int, real: list[Fields]
) -> list[str | float]:
    hands, cheats = floors.dumping_floor(f"{_SEED} {way} {degree}", pairs, way, *habits)
    dumps: dict[str, list[Fields]] = defaultdict(list)

    def noting_dumps() -> Iterator[Fields]:
        for fields in hands:
            if "_dumped" in fields:
                dumps[fields["_dumped"][0]].append(fields)
            yield fields

    figures = _judge(Floor(noting_dumps(), cheats))
    return [f"{way}: {degree}", *figures, _among_real(dumps.values(), real) if real else ""]


def _among_real(dumps: Iterable[list[Fields]], real: list[Fields]) -> int:
    """Adds one pair's dumped hands to the real ones, under the names of a real table."""
    random, honest, found = Random(_SEED), Tally(), 0
    honest.add(hand_of(fields, "real", str(number)) for number, fields in enumerate(real))
    for dumped in dumps:
        pair, letters = dumped[0]["_dumped"], random.sample(random.choice(real)["players"], 6)
        bots = [*pair, *sorted(set(dumped[0]["players"]) - set(pair))]
        names, tally = dict(zip(bots, letters, strict=True)), deepcopy(honest)
        renamed = (each | {"players": [names[bot] for bot in each["players"]]} for each in dumped)
        tally.add(hand_of(fields, "bench", str(number)) for number, fields in enumerate(renamed))
        found += any(set(each.players) == set(letters[:2]) for each in rank(tally).flagged)
    return found


def _sheet(title: str, named: dict[str, Floor]) -> Sheet:
    return Sheet(title, ["", *_COLUMNS], [[name, *_judge(floor)] for name, floor in named.items()])


def _judge(floor: Floor) -> list[float]:
    hands = (hand_of(fields, "bench", str(number)) for number, fields in enumerate(floor.hands))
    tally, ever = Tally(), set[frozenset[str]]()
    while batch := list(islice(hands, _LOOK_HANDS)):
        tally.add(batch)
        report = rank(tally)
        ever |= (flagged := {frozenset(pair.players) for pair in report.flagged})
    cheats = floor.cheats
    honest = report.pairs_tested - len(cheats)
    # A floor's only cheats would need the score that the first flag does.
    alone = {frozenset(pair.players) for pair in report.flagged if pair.score >= FIRST_FLAG_SCORE}
    caught = len(flagged & cheats), len(alone & cheats)
    return [tally.hands, len(cheats), *caught, honest, len(ever - cheats)]


def _pluribus() -> Iterator[Fields]:
    letters = (_REAL / "pluribus-players.txt").read_text(encoding="utf-8").split()
    for entry, names in zip(read_hands(_REAL / "pluribus.phhs"), letters, strict=False):
        yield entry.fields | {"players": list(names)}


def _run_command(path: Path, hands: int) -> Iterable[float]:
    began, megabytes = time.perf_counter(), 0.0
    with (answer := path.with_suffix(".json")).open("wb") as out:
        process = subprocess.Popen([*CROUPIER, "audit", "collusion", path, "--json"], stdout=out)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            megabytes = max(megabytes, peak_resident_megabytes(process.pid))
            time.sleep(_POLL_S)
    _, process.returncode, usage = ended
    if process.returncode or (report := json.loads(answer.read_bytes()))["hands"] != hands:
        raise InvalidRun("Not every hand was analysed")
    cpu_s = usage.ru_utime + usage.ru_stime
    return report["pairs_tested"], cpu_s, time.perf_counter() - began, megabytes
