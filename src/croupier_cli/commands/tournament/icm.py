"""`croupier tournament icm`: what stacks are worth in a deal. It needs no floor."""

from typing import Annotated

import typer

from croupier_cli.options import Json, print_json
from croupier_ops.errors import UsageError

app = typer.Typer()


@app.command()
def icm(
    stacks: Annotated[
        str, typer.Option(metavar="CHIPS,...", help="In any order: 5000,3000,2000 or 5k/3k/2k.")
    ],
    prizes: Annotated[
        str, typer.Option(metavar="AMOUNT,...", help="Those still unpaid: 500,300,200.")
    ],
    as_json: Json = False,
) -> None:
    """Work out a deal to the cent, by the Independent Chip Model and by chips."""
    from croupier.money import format_money, parse_money
    from croupier.tournaments.chips import parse_chips
    from croupier.tournaments.prizes import MAX_ICM_PLAYERS, Formula, by_chips, by_icm
    from croupier_cli.parse_list import parse_list
    from croupier_cli.render.text import columns

    chips = parse_list(stacks, parse_chips, "--stacks")
    if not 2 <= len(chips) <= MAX_ICM_PLAYERS:
        raise UsageError(f"--stacks takes 2 to {MAX_ICM_PLAYERS} stacks, not {len(chips):,}")
    if not all(chips):
        raise UsageError("--stacks has a stack of 0. Leave out a player who has no chips")
    prizes_cents = sorted(parse_list(prizes, parse_money, "--prizes"), reverse=True)
    largest_first = sorted(range(len(chips)), key=lambda player: -chips[player])

    def shares(formula: Formula) -> list[int]:
        found = formula([chips[player] for player in largest_first], prizes_cents)
        return [cents for _, cents in sorted(zip(largest_first, found, strict=True))]

    deals = {"icm": shares(by_icm), "by_chips": shares(by_chips)}
    if as_json:
        amounts = {name: [cents / 100 for cents in deal] for name, deal in deals.items()}
        print_json({"stacks": chips} | amounts | {f"{n}_cents": deal for n, deal in deals.items()})
        return
    rows = zip(chips, *deals.values(), strict=True)
    cells = ([f"{stack:,}", *map(format_money, cents)] for stack, *cents in rows)
    print(columns(["Chips", "By ICM", "By chips"], cells))
    if len(prizes_cents) > len(chips):
        print(f"Only the first {len(chips)} prizes are shared. The rest go to those who are out.")
