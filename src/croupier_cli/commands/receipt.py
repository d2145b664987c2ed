"""`croupier receipt`: a Grand Prix player's own check of a deal, with no floor."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.cards.card import format_cards, pretty_cards
from croupier.money import format_money
from croupier_cli.options import Json, print_json
from croupier_cli.printable import printable
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.receipts import CheckedReceipt
    from croupier.games.grand_prix.receipt import ProgressiveOutcome

app = typer.Typer(name="receipt", help="Fair-deal receipts of Grand Prix.", no_args_is_help=True)


@app.command()
def check(
    files: Annotated[list[Path], typer.Argument(help="As `play --receipts` saves them.")],
    as_json: Json = False,
) -> None:
    """Deal each round again from its secret and entropy. Exits 1 if one was not fair."""
    receipts = [_read(file) for file in files]
    if as_json:
        print_json([_fields(*pair) for pair in zip(files, receipts, strict=True)])
    else:
        for file, (receipt, _, deal) in zip(files, receipts, strict=True):
            print(f"{file}: hand {receipt.hand} was {'fair' if deal.fair else 'NOT fair'}")
            for fault in deal.faults:
                print(f"  {fault}")
            for seat, cards in deal.hands.items():
                print(f"  Seat {seat}     {pretty_cards(cards)}")
            print(f"  Set aside  {pretty_cards(deal.set_aside)}")
            print(f"  Board      {pretty_cards(deal.board)}")
            for seat, bet in receipt.progressive.items():
                print(f"  Seat {seat}     {_progressive_text(bet)}")
    raise typer.Exit(0 if all(receipt.check.fair for receipt in receipts) else 1)


def _progressive_text(bet: "ProgressiveOutcome") -> str:
    text = (
        f"{format_money(bet.stake_cents)} on the progressive, paid {format_money(bet.paid_cents)}"
    )
    if bet.meter_won_with:
        prize = format_money(bet.meter_prize_cents) if bet.meter_prize_cents else "a prize"
        text += (
            f", and {prize} from the meter for a {printable(bet.meter_won_with).replace('_', ' ')}"
        )
    return text


def _read(file: Path) -> "CheckedReceipt":
    from croupier.client.receipts import CheckedReceipt
    from croupier.games.grand_prix.receipt import MAX_RECEIPT_CHARACTERS
    from croupier.refusals import Refused

    try:
        with file.open(encoding="utf-8-sig") as text:
            return CheckedReceipt.from_json(text.read(MAX_RECEIPT_CHARACTERS + 1))
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text") from None
    except Refused as refused:
        raise UsageError(f"{file}: {refused}") from None


def _fields(file: Path, checked: "CheckedReceipt") -> dict[str, object]:
    receipt, _, deal = checked
    return {
        "file": str(file),
        "table_id": receipt.table_id,
        "hand": receipt.hand,
        "fair": deal.fair,
        "faults": deal.faults,
        "cards": {seat: format_cards(cards) for seat, cards in deal.hands.items()},
        "set_aside": format_cards(deal.set_aside),
        "board": format_cards(deal.board),
        "progressive": {seat: bet._asdict() for seat, bet in receipt.progressive.items()},
    }
