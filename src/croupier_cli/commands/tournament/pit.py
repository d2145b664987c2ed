"""A supervisor's commands for tournaments."""

from pathlib import Path
from typing import Annotated

import typer

from croupier.runtime.wall_clock import now_ms
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.tournaments import TournamentId, tournaments_at
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Player,
    Reason,
    RequestId,
    approval,
    repeatable,
)
from croupier_cli.options import Json, Yes, print_json
from croupier_cli.prompts import confirm_at_keyboard
from croupier_ops.errors import UsageError

app = typer.Typer()

_PANEL = "For a supervisor"


@app.command(rich_help_panel=_PANEL)
@with_target
async def create(
    target: Target,
    file: Annotated[Path, typer.Argument(help="An event's file, like those in the seeds.")],
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Changes to it: starts='friday 8 pm'."),
    ] = None,
    series: Annotated[str, typer.Option(metavar="NAME", help="By default, the file's name.")] = "",
    request_id: RequestId = "",
    as_json: Json = False,
) -> None:
    """Announce an event, and open it for entries."""
    from croupier.client.wallet import Wallet
    from croupier.gaming_days import Calendar
    from croupier.seeds import read_tournament
    from croupier_cli.connect.wallet import wallet_at
    from croupier_cli.render.tournament import terms_lines
    from croupier_ops.time_text import when

    async with wallet_at(target, "supervisor") as wallet:
        zone = (await Wallet(wallet).calendar()).periods[-1].zone.key
    settings = read_tournament(file, zone, now_ms(), changes or ())
    async with tournaments_at(target) as tournaments:
        with repeatable(request_id) as own_request:
            named = (series or file.stem).lower()
            own_id = await tournaments.create(named, settings, request_id=own_request)
    if as_json:
        print_json({"tournament": own_id, "starts_ms": settings.starts_ms})
        return
    start = f"when {settings.max_entries:,} have entered"
    if settings.starts_ms:
        start = f"at {when(settings.starts_ms, Calendar.of(settings.time_zone, '00:00'))}"
    print(f"{own_id} takes entries, and starts {start}.", *terms_lines(settings), sep="\n")


@app.command(rich_help_panel=_PANEL)
@with_target
async def pause(target: Target, tournament: TournamentId, reason: Reason = "") -> None:
    """Stop the clock and every hand."""
    async with tournaments_at(target) as tournaments:
        await tournaments.set_paused(tournament, paused=True, reason=reason)
    print(f"{tournament} is paused. Go on with: croupier tournament resume {tournament}")


@app.command(rich_help_panel=_PANEL)
@with_target
async def resume(target: Target, tournament: TournamentId, reason: Reason = "") -> None:
    """Go on after a pause, or after a quarantine."""
    async with tournaments_at(target) as tournaments:
        await tournaments.set_paused(tournament, paused=False, reason=reason)
    print(f"{tournament} goes on.")


@app.command(rich_help_panel=_PANEL)
@with_target
async def disqualify(
    target: Target, tournament: TournamentId, player: Player, reason: Reason, yes: Yes = False
) -> None:
    """Take a player's chips out of play. They get the lowest open place."""
    from croupier_cli.connect.players import id_of

    player_id = await id_of(target, player)
    confirm_at_keyboard(f"Disqualify {player_id} from {tournament}, for good", yes=yes)
    async with tournaments_at(target) as tournaments:
        await tournaments.disqualify(tournament, player_id, reason)
    print(f"{player_id} is disqualified, and leaves when their table's hand has ended.")


@app.command(rich_help_panel=_PANEL)
@with_target
async def cancel(
    target: Target,
    tournament: TournamentId,
    reason: Reason,
    roll_back: Annotated[
        bool, typer.Option("--roll-back", help="Refund everything. The default before the start.")
    ] = False,
    roll_forward: Annotated[
        bool, typer.Option("--roll-forward", help="Share the money among those who are left.")
    ] = False,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """End a tournament early, with a second person's approval."""
    from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, CANCEL_MODE_ROLL_FORWARD

    async with tournaments_at(target) as tournaments:
        if roll_back == roll_forward:
            view = (await tournaments.get(tournament)).tournament.view
            if roll_back or (view.level and not view.ended):
                raise UsageError(
                    "Give one of --roll-back, to refund everything, and --roll-forward, to share"
                    " the money among those who are left"
                )
        mode = CANCEL_MODE_ROLL_FORWARD if roll_forward else CANCEL_MODE_ROLL_BACK
        async with approval(target, approver, approver_token) as token:
            await tournaments.cancel(tournament, mode, reason, token)
    shared = f"For the shares: croupier tournament results {tournament}"
    print(f"{tournament} is cancelled. {shared if roll_forward else 'Everything is refunded.'}")
