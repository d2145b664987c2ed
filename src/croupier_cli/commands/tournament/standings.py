"""The commands that list tournaments, and show their standings and results."""

from typing import Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.tournaments import TournamentId, tournaments_at
from croupier_cli.options import Json, print_json

app = typer.Typer()


@app.command("list")
@with_target
async def list_tournaments(
    target: Target,
    ended: Annotated[
        int, typer.Option(min=0, max=1_000, metavar="N", help="How many ended ones to list too.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """List the tournaments that are open or in play, and the latest that have ended."""
    from croupier_cli.render.text import show
    from croupier_cli.render.tournament import tournaments_text

    async with tournaments_at(target) as tournaments:
        views = [each.view for each in await tournaments.list_all(ended=ended)]
    show(views, tournaments_text(views), json=as_json)


@app.command("show")
@with_target
async def show_tournament(
    target: Target,
    tournament: TournamentId,
    players: Annotated[
        int, typer.Option(min=0, max=10_000, metavar="N", help="How many standings to show.")
    ] = 20,
    as_json: Json = False,
) -> None:
    """Show a tournament's terms, clock, prizes and leaders."""
    from croupier_cli.render.text import show
    from croupier_cli.render.tournament import tournament_text

    async with tournaments_at(target) as tournaments:
        found = await tournaments.get(tournament, standings=players)
    show(found, tournament_text(found), json=as_json)


@app.command()
@with_target
async def results(target: Target, tournament: TournamentId, as_json: Json = False) -> None:
    """List the places and prizes. Until the end, these are the places that are decided."""
    from croupier.plain_json import as_json as fields_of
    from croupier.tournaments.settings import MAX_ENTRIES
    from croupier_cli.render.tournament import results_text, status_word

    async with tournaments_at(target) as tournaments:
        found = await tournaments.get(tournament, standings=MAX_ENTRIES)
    view = found.tournament.view
    placed = sorted((each for each in found.standings if each.place), key=lambda each: each.place)
    if not as_json:
        print(results_text(view, placed))
        return
    in_play = ("chips", "table_id", "seat", "rank", "bounty_cents")
    places = [{k: v for k, v in fields_of(each).items() if k not in in_play} for each in placed]
    about = {"tournament": tournament, "status": status_word(view), "ended": view.ended}
    print_json(about | {"entries": view.entries, "pool_cents": view.pool_cents, "places": places})
