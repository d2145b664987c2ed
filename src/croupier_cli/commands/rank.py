"""`croupier rank`: ranks and compares hands, with no floor."""

from itertools import groupby
from typing import Annotated

import typer

from croupier.cards.card import format_cards, parse_cards, pretty_cards
from croupier.cards.ranking import BEST_RANK, HAND_SIZES
from croupier.cards.showdown import RankedHand, Showdown, show_down
from croupier_cli.options import Json, print_json
from croupier_ops.errors import UsageError

app = typer.Typer()

_BETWEEN_HANDS = ("vs", "vs.", "/")


@app.command()
def rank(
    cards: Annotated[list[str], typer.Argument(help="Cards such as As, 10h or K♦.")],
    board: Annotated[
        str, typer.Option(metavar="CARDS", help="Common cards, which count in every hand.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Rank a hand of five to seven cards, or compare hands from one deck.

    \b
    croupier rank As Ks Qs Js Ts
    croupier rank "Ah Ad 9c 9d 2s" "Kh Kd Kc 4s 3s"
    croupier rank --board "4d 8s 4h 7d 8c" 7s 5c vs Ks 6c
    """
    common = parse_cards(board)
    hands = _split_hands(cards, shortest=2 if common else min(HAND_SIZES))
    if len(hands) == 1 and len(hands[0] + common) > max(HAND_SIZES):
        raise UsageError(
            f"A hand has 5 to 7 cards, not {len(hands[0] + common)}."
            " To compare hands, quote each one or put 'vs' between them"
        )
    showdown = show_down(hands, common)
    if as_json:
        print_json(
            {
                "board": format_cards(common),
                "hands": list(map(_fields, hands, showdown.hands)),
                "winners": showdown.winners,
            }
        )
    else:
        _print_showdown(common, hands, showdown)


def _split_hands(words: list[str], shortest: int) -> list[bytes]:
    """Splits the words at each `vs`. Words are joined, unless each is long enough for a hand."""
    hands = []
    for is_divider, run in groupby(words, key=lambda word: word.lower() in _BETWEEN_HANDS):
        if not is_divider:
            parts = [parse_cards(word) for word in run]
            hands += parts if min(map(len, parts)) >= shortest else [b"".join(parts)]
    return hands


def _fields(cards: bytes, hand: RankedHand) -> dict[str, object]:
    return {
        "cards": format_cards(cards),
        "rank": hand.rank,
        "category": hand.category.name.lower(),
        "description": hand.description,
        "best_five": format_cards(hand.best_five),
    }


def _print_showdown(board: bytes, hands: list[bytes], showdown: Showdown) -> None:
    if board:
        print(f"Board: {pretty_cards(board)}")
    verdict = "wins" if len(showdown.winners) == 1 else "ties"
    rows = [
        (
            pretty_cards(cards),
            hand.description,
            f"({pretty_cards(hand.best_five)})",
            f"rank {hand.rank} of {BEST_RANK}",
            verdict if len(hands) > 1 and index in showdown.winners else "",
        )
        for index, (cards, hand) in enumerate(zip(hands, showdown.hands, strict=True))
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
