"""The cage's commands for bans and frozen payouts."""

from typing import Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Player,
    Reason,
    RequestId,
    approval,
    player_id,
    player_name,
    repeatable,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import confirm_at_keyboard

app = typer.Typer()


@app.command()
@with_target
async def ban(
    target: Target,
    player: Player,
    reason: Reason,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="Without it, until the ban is lifted.")
    ] = None,
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Ban a player. They leave their tables, and can neither deposit nor sit down."""
    from croupier.client.cage import Cage
    from croupier.client.players import Players
    from croupier.client.wallet import Wallet
    from croupier.v1.players_pb2 import BanPlayerResponse
    from croupier_cli.render.players import ban_end
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        name, calendar = await player_name(connection, whose), await Wallet(connection).calendar()
        found = (await Cage(connection).find_players(whose)).players
        running = [
            each.standing for each in found if each.player_id == whose and each.standing.banned
        ]
        earlier = f"the ban {ban_end(running[0].banned_until_ms, calendar)}" if running else ""
        if earlier:
            confirm_at_keyboard(f"{name} is banned already. Replace {earlier}", yes=yes)
        with repeatable(request_id) as request:
            until_ms = await Players(connection).ban(whose, reason, days or 0, request_id=request)
    text = f"{name} is banned {ban_end(until_ms, calendar)}."
    text += f" This replaces {earlier}." if earlier else ""
    show(BanPlayerResponse(until_ms=until_ms), text, json=as_json)


@app.command("lift-ban")
@with_target
async def lift_ban(target: Target, player: Player, reason: Reason) -> None:
    """Lift a ban. A self-exclusion or a freeze of payouts stays as it is."""
    from croupier.client.players import Players

    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        name = await player_name(connection, whose)
        await Players(connection).lift_ban(whose, reason)
    print(f"The ban on {name} is lifted.")


@app.command("freeze-payouts")
@with_target
async def freeze_payouts(
    target: Target,
    player: Player,
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """With a second person, stop the cage from paying a player."""
    from croupier.client.players import Players

    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        name = await player_name(connection, whose)
        async with approval(target, approver, approver_token) as token:
            await Players(connection).freeze_payouts(whose, reason, token)
    print(f"Payouts to {name} are frozen.")


@app.command("release-payouts")
@with_target
async def release_payouts(
    target: Target,
    player: Player,
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """With a second person, let the cage pay a player again."""
    from croupier.client.players import Players

    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        name = await player_name(connection, whose)
        async with approval(target, approver, approver_token) as token:
            await Players(connection).release_payouts(whose, reason, token)
    print(f"Payouts to {name} are released.")
