"""A player's commands for tournaments. `croupier play` does all of these at the table too."""

from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.tournaments import Card, DemoName, TournamentId, as_player, tournaments_at
from croupier_cli.connect.wallet import Reason, RequestId, repeatable
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.tournaments import Tournaments

app = typer.Typer()

_PANEL = "For a player"


@app.command(rich_help_panel=_PANEL)
@with_target
async def register(
    target: Target,
    tournament: TournamentId,
    name: DemoName = "",
    card: Card = "",
    request_id: RequestId = "",
) -> None:
    """Pay for an entry, or a re-entry."""
    async with as_player(target, name, card) as calls:
        with repeatable(request_id) as own_request:
            await calls.register(tournament, request_id=own_request)
        spent = await _spent(calls, tournament)
    print(f"You are in {tournament}. {spent} Take your seat with: croupier play {tournament}")


@app.command(rich_help_panel=_PANEL)
@with_target
async def unregister(
    target: Target,
    tournament: TournamentId,
    name: DemoName = "",
    card: Card = "",
    player: Annotated[
        str, typer.Option(help="For a supervisor: a card number, a player id or a whole name.")
    ] = "",
    reason: Reason = "",
) -> None:
    """Leave before the start, with a full refund."""
    from croupier_cli.connect.players import id_of

    player_id = await id_of(target, player)
    async with tournaments_at(target) if player_id else as_player(target, name, card) as calls:
        await calls.unregister(tournament, player_id, reason)
    print(f"The entry in {tournament} is refunded.")


@app.command(rich_help_panel=_PANEL)
@with_target
async def rebuy(
    target: Target,
    tournament: TournamentId,
    decline: Annotated[
        bool, typer.Option("--decline", help="With no chips left, go out without waiting.")
    ] = False,
    name: DemoName = "",
    card: Card = "",
    request_id: RequestId = "",
) -> None:
    """Buy more chips, while rebuys are sold."""
    async with as_player(target, name, card) as calls:
        with repeatable(request_id) as own_request:
            call = calls.decline_rebuy if decline else calls.rebuy
            await call(tournament, request_id=own_request)
        outcome = "You are out." if decline else "You have rebought."
        print(outcome, await _spent(calls, tournament))


@app.command("add-on", rich_help_panel=_PANEL)
@with_target
async def add_on(
    target: Target,
    tournament: TournamentId,
    name: DemoName = "",
    card: Card = "",
    request_id: RequestId = "",
) -> None:
    """Buy the add-on, in the break that ends the rebuys."""
    async with as_player(target, name, card) as calls:
        with repeatable(request_id) as own_request:
            await calls.add_on(tournament, request_id=own_request)
        print("You have the add-on.", await _spent(calls, tournament))


@app.command(rich_help_panel=_PANEL)
@with_target
async def deal(
    target: Target,
    tournament: TournamentId,
    propose: Annotated[
        str,
        typer.Option(metavar="HOW", help="icm, chips, or amounts from the largest stack down."),
    ] = "",
    agree: Annotated[
        int, typer.Option(min=0, max=2**63, metavar="OFFER", help="Agree to these figures.")
    ] = 0,
    refuse: Annotated[bool, typer.Option("--refuse", help="Say no, and play on.")] = False,
    name: DemoName = "",
    card: Card = "",
) -> None:
    """Propose or answer a deal at the final table. With no option, show the one on offer."""
    from croupier_cli.play.deals import deal_text, propose_deal

    if bool(propose) + bool(agree) + refuse > 1:
        raise UsageError("Give only one of --propose, --agree and --refuse")
    async with as_player(target, name, card) as calls:
        if propose:
            await propose_deal(calls, tournament, propose)
        elif agree or refuse:
            offer = agree or (await calls.get(tournament)).tournament.view.deal.offer
            await calls.answer_deal(tournament, offer, agreed=not refuse)
            print("You have refused, so play goes on." if refuse else "You have agreed.")
            return
        text, offer = await deal_text(calls, tournament)
    print(text)
    if offer:
        print(f"Answer with --agree {offer}, or --refuse.")


async def _spent(calls: "Tournaments", tournament: str) -> str:
    from croupier.money import format_money

    standing = (await calls.get(tournament)).tournament.own.standing
    return f"This entry has cost {format_money(standing.spent_cents)}."
