"""Replays hand history files, and prints what became of each hand."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from croupier.garbage_collection import collect_seldom
from croupier.phh.amounts import format_units, parse_units
from croupier.phh.faults import Illegal, Unreadable
from croupier.phh.files import Entry, read_hands
from croupier.phh.replay import Outcome, Verdict, replay_hand
from croupier.plurals import counted
from croupier_cli.printable import printable
from croupier_ops.errors import UsageError

_LONG_BYTES = 1 << 20
_MOST_TO_LIST = 20
_BATCH_HANDS = 25


def replay_files(paths: list[Path], chip_text: str | None, as_json: bool) -> int:
    """Replays and prints every hand in the files. Gives the exit status."""
    chip = None if chip_text is None else _parse_chip(chip_text)
    sizes = [path.stat().st_size for path in paths]
    # With the default settings, garbage collection takes a tenth of the time.
    collect_seldom()
    counts: Counter[Verdict] = Counter()
    line = _json_line if as_json else _text_line
    is_damaged = False
    with _progress(sum(sizes), as_json) as advance:
        for path, size in zip(paths, sizes, strict=True):
            try:
                entries = read_hands(path)
                # Parsing, playing and printing are each quicker for doing a batch at a time.
                while batch := list(islice(entries, _BATCH_HANDS)):
                    is_damaged |= any(entry.damage for entry in batch)
                    outcomes = [_outcome(entry, chip) for entry in batch]
                    lines = [
                        line(_label(path, batch[index].name, len(paths)), outcomes[index])
                        for index in _to_list(outcomes, counts.total(), as_json)
                    ]
                    sys.stdout.write("".join(lines))
                    counts.update([outcome.verdict for outcome in outcomes])
                    advance(size * sum(entry.share for entry in batch))
            except Unreadable as error:
                is_damaged = True
                print(printable(f"croupier: {path}: {error}"), file=sys.stderr)
    if counts and not as_json:
        print(_summary(counts))
    return 2 if is_damaged else int(bool(counts[Verdict.ILLEGAL] or counts[Verdict.DIFFERS]))


def _label(path: Path, name: str, file_count: int) -> str:
    return f"{path}:{name}" if name and file_count > 1 else name or str(path)


def _outcome(entry: Entry, chip: int | None) -> Outcome:
    if entry.damage:
        return Outcome(Verdict.ILLEGAL, None, entry.damage)
    return replay_hand(entry.fields, chip)


def _to_list(outcomes: list[Outcome], earlier_hands: int, as_json: bool) -> list[int]:
    """The indexes of the outcomes that get a line."""
    first = len(outcomes) if as_json else _MOST_TO_LIST - earlier_hands
    return [n for n, outcome in enumerate(outcomes) if n < first or outcome.reason]


def _parse_chip(text: str) -> int:
    try:
        chip = parse_units(text.strip())
    except Illegal as error:
        raise UsageError(f"--chip: {error}") from None
    if not chip:
        raise UsageError("--chip must be more than 0")
    return chip


@contextmanager
def _progress(total_bytes: int, as_json: bool) -> Iterator[Callable[[float], None]]:
    # No bar for a short job, without a terminal, or where JSON already scrolls by on it.
    if total_bytes < _LONG_BYTES or not sys.stderr.isatty() or (as_json and sys.stdout.isatty()):
        yield lambda done_bytes: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        task = progress.add_task("Replaying", total=total_bytes)
        yield lambda done_bytes: progress.advance(task, done_bytes)


def _json_line(label: str, outcome: Outcome) -> str:
    """Writes the JSON by hand, since a float could change an amount's digits. `inf` is null."""
    stacks, reason = "null", json.dumps(outcome.reason) if outcome.reason else "null"
    if outcome.finishing_stacks is not None:
        stacks = f"[{_stacks(outcome.finishing_stacks).replace('inf', 'null')}]"
    return (
        f'{{"hand": {json.dumps(label)}, "verdict": "{outcome.verdict}",'
        f' "finishing_stacks": {stacks}, "reason": {reason}}}\n'
    )


def _text_line(label: str, outcome: Outcome) -> str:
    line = f"hand {label}: {outcome.verdict.replace('_', ' ')}"
    if outcome.reason:
        line += f": {outcome.reason}"
    if outcome.finishing_stacks:
        line += f" (stacks {_stacks(outcome.finishing_stacks)})"
    return f"{printable(line)}\n"


def _stacks(stacks: list[int]) -> str:
    return ", ".join(map(format_units, stacks))


def _summary(counts: Counter[Verdict]) -> str:
    parts = [f"{verdict.replace('_', ' ')} {counts[verdict]:,}" for verdict in Verdict]
    return f"{counted(counts.total(), 'hand')}: {', '.join(parts)}"
