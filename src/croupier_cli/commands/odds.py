"""`croupier odds`: exact Grand Prix figures, with no floor."""

from pathlib import Path
from typing import Annotated

import typer

from croupier_cli.options import Json, print_json

app = typer.Typer()


@app.command()
def odds(
    pays: Annotated[
        str | None,
        typer.Option(
            metavar="ODDS",
            help="Nine odds to one, from a royal flush down to a pair of tens, or a pay table's"
            " name. The default is 1000,200,50,11,8,5,3,2,1.",
        ),
    ] = None,
    three_card_pays: Annotated[
        str | None,
        typer.Option(metavar="ODDS", help="A three-card bonus, such as 50,40,30,6,3,1."),
    ] = None,
    five_card_prizes: Annotated[
        str | None,
        typer.Option(
            metavar="PRIZES",
            help="A five-card bonus for a stake of 1, such as 20000,2000,400,200,50,25,5.",
        ),
    ] = None,
    stake_returned: Annotated[
        bool, typer.Option("--stake-returned", help="The five-card bonus returns a winner's stake.")
    ] = False,
    cap: Annotated[
        str | None,
        typer.Option(metavar="AMOUNT", help="The most that a seat's three bets win in a round."),
    ] = None,
    bet: Annotated[
        str | None,
        typer.Option(
            metavar="AMOUNT",
            help="The base bet that meets the cap. The default is 1, or the table's largest.",
        ),
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start from the settings in a table's seed file."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Work out a Grand Prix pay table's exact house edge, variance and best play.

    \b
    croupier odds --pays 500,100,25,15,10,5,3,2,1
    croupier odds --bet 100 --cap 25000
    """
    from croupier_cli.games.grand_prix.odds import figures, options, sheet

    rules = options.starting_rules(table)
    options.set_pays(rules, pays, three_card_pays)
    options.set_five_card_bonus(rules, five_card_prizes, stake_returned)
    options.set_cap(rules, cap, bet)
    found = figures.work_out(rules)
    if as_json:
        print_json(found)
    else:
        print(sheet.as_text(found))
