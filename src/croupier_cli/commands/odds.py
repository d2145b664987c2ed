"""`croupier odds`: exact Grand Prix figures, with no floor."""

from pathlib import Path
from typing import Annotated, Any

import typer

from croupier_cli.options import Json, print_json

app = typer.Typer()


def _progressive(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The progressive bet")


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
    progressive: Annotated[
        str | None,
        _progressive(
            "PRIZES", "The fixed prizes, from four of a kind down to three: 300,50,40,30,9."
        ),
    ] = None,
    progressive_stake: Annotated[
        str | None, _progressive("AMOUNT", "The stake. The default is 1.")
    ] = None,
    meter: Annotated[
        str | None,
        _progressive("AMOUNT", "The meter to give the return at. The default is the seed."),
    ] = None,
    seed: Annotated[
        str | None,
        _progressive("AMOUNT", "Where the meter restarts. The default is 10,000 stakes."),
    ] = None,
    contribution: Annotated[
        str | None,
        _progressive("PERCENT", "The part of a stake that goes to the pool. The default is 20%."),
    ] = None,
    reserve: Annotated[
        str | None,
        _progressive("PERCENT", "The part of the contribution that goes to the reserve."),
    ] = None,
    ceiling: Annotated[str | None, _progressive("AMOUNT", "The most that the meter shows.")] = None,
    envy: Annotated[
        str | None,
        _progressive("PRIZES", "What others get for a royal and a straight flush: 1000,300."),
    ] = None,
    players: Annotated[
        str | None, _progressive("COUNT", "How many make the bet, for the envy. The default is 7.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Work out a Grand Prix pay table's exact house edge, variance and best play.

    \b
    croupier odds --pays 500,100,25,15,10,5,3,2,1
    croupier odds --bet 100 --cap 25000
    croupier odds --progressive 300,50,40,30,9 --meter 100000
    """
    from croupier_cli.games.grand_prix.odds import figures, options, sheet
    from croupier_cli.games.grand_prix.odds import progressive as side_bet

    rules = options.starting_rules(table)
    options.set_pays(rules, pays, three_card_pays)
    options.set_five_card_bonus(rules, five_card_prizes, stake_returned)
    options.set_cap(rules, cap, bet)
    typed = side_bet.Typed(
        progressive, progressive_stake, envy, players, meter, seed, contribution, reserve, ceiling
    )
    of_side_bet = side_bet.work_out(typed)
    found = figures.work_out(rules) | of_side_bet
    if as_json:
        print_json(found)
        return
    asks_main_game = any((pays, three_card_pays, five_card_prizes, cap, bet, table))
    pages = [sheet.as_text(found)] if asks_main_game or not of_side_bet else []
    if of_side_bet:
        pages.append(side_bet.as_text(found))
    print("\n\n".join(pages))
