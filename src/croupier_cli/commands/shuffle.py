"""`croupier shuffle test`: statistical tests of the shuffle that deals every hand."""

from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.options import Json, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.cards.randomness import ShuffleTally

app = typer.Typer(name="shuffle", help="Examine the shuffle.", no_args_is_help=True)

_DECKS_AT_ONCE = 5_000


@app.command("test")
def run_tests(
    shuffles: Annotated[int, typer.Option(metavar="N", help="Decks to shuffle.")] = 200_000,
    as_json: Json = False,
) -> None:
    """Shuffle decks as the dealer does and test them for bias. Exits with 1 if a test fails."""
    from croupier.cards.randomness import FALSE_ALARM_RATE, MIN_SHUFFLES

    if shuffles < MIN_SHUFFLES:
        raise UsageError(f"The tests need --shuffles {MIN_SHUFFLES} or more")
    outcomes = _tally(shuffles).outcomes()
    passed = all(outcome.passed for outcome in outcomes)
    if as_json:
        tests = [outcome._asdict() for outcome in outcomes]
        print_json({"shuffles": shuffles, "passed": passed, "tests": tests})
    else:
        print(f"{'test':<24}{'p-value':>10}")
        for test, p_value, is_passed in outcomes:
            print(f"{test:<24}{p_value:>10.3g}  {'passed' if is_passed else 'FAILED'}")
        print(
            f"{'No bias' if passed else 'Bias'} found in {shuffles:,} shuffles."
            f" A fair shuffle fails about one run in {1 / FALSE_ALARM_RATE:,.0f}."
        )
    raise typer.Exit(0 if passed else 1)


def _tally(shuffles: int) -> "ShuffleTally":
    from secrets import token_bytes

    from rich.console import Console
    from rich.progress import track

    from croupier.cards.randomness import ShuffleTally
    from croupier.cards.shuffle import SECRET_BYTES, shuffle

    tally, console = ShuffleTally(), Console(stderr=True)
    starts = range(0, shuffles, _DECKS_AT_ONCE)
    for start in track(
        starts, "Shuffling", console=console, transient=True, disable=not console.is_terminal
    ):
        count = min(_DECKS_AT_ONCE, shuffles - start)
        tally.add(b"".join(shuffle(token_bytes(SECRET_BYTES)) for _ in range(count)))
    return tally
