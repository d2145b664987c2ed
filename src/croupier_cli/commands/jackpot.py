"""`croupier jackpot`: the pit's control of jackpots."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.money import format_money, parse_money
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Reason,
    RequestId,
    approval,
    repeatable,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import confirm_at_keyboard

if TYPE_CHECKING:
    from croupier.client.jackpots import Jackpots

app = typer.Typer(name="jackpot", help="Open, change and retire jackpots.", no_args_is_help=True)

JackpotId = Annotated[str, typer.Argument(metavar="JACKPOT", help="The jackpot's id.")]
Changes = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings as in a jackpot's file: seed=5000."),
]


@asynccontextmanager
async def _jackpots_at(target: Target) -> AsyncIterator["Jackpots"]:
    from croupier.client.jackpots import Jackpots

    async with wallet_at(target, "supervisor") as connection:
        yield Jackpots(connection)


@app.command("list")
@with_target
async def list_jackpots(
    target: Target,
    retired: Annotated[bool, typer.Option("--all", help="Retired jackpots too.")] = False,
    as_json: Json = False,
) -> None:
    """List the jackpots, with their meters and hidden reserves."""
    from croupier_cli.render.jackpots import jackpots_text
    from croupier_cli.render.text import show

    async with _jackpots_at(target) as jackpots:
        listed = await jackpots.list_all(include_retired=retired)
    show(listed, jackpots_text(listed), json=as_json)


@app.command("open")
@with_target
async def open_jackpot(
    target: Target,
    jackpot: JackpotId,
    changes: Changes = None,
    file: Annotated[
        Path | None, typer.Option(metavar="TOML", help="A jackpot's file, like those in the seeds.")
    ] = None,
    request_id: RequestId = "",
    yes: Yes = False,
) -> None:
    """Open a jackpot. The house puts in its first meter.

    \b
    croupier jackpot open main game=grand-prix name=Progressive stake=1
    """
    from croupier.seeds.jackpots import read_jackpot

    new = read_jackpot(jackpot, file, changes or ())
    first_meter = format_money(new.meter_cents or new.settings.seed_cents)
    confirm_at_keyboard(f"Put {first_meter} of the house's money into {jackpot}", yes=yes)
    async with _jackpots_at(target) as jackpots:
        with repeatable(request_id) as own_id:
            await jackpots.open(jackpot, new.settings, new.meter_cents, request_id=own_id)
    print(f"{jackpot} is open, with a meter of {first_meter}.")
    print(f"To add a table: croupier pit settings TABLE jackpot={jackpot}")


@app.command()
@with_target
async def settings(
    target: Target, jackpot: JackpotId, changes: Changes = None, yes: Yes = False
) -> None:
    """Change a jackpot's settings. With no change, print them as a file.

    A change that is worse for players waits until the jackpot is next won.
    """
    from croupier.client.jackpots import coming_settings
    from croupier.seeds.jackpots import change_jackpot
    from croupier_cli.render.jackpots import settings_text

    async with _jackpots_at(target) as jackpots:
        found = await jackpots.get(jackpot)
        if not changes:
            print(settings_text(found), end="")
            return
        new = change_jackpot(coming_settings(found), changes)
        if new.seed_cents > found.settings.seed_cents:
            act = f"Raise the seed to {format_money(new.seed_cents)}, at the house's cost"
            confirm_at_keyboard(act, yes=yes)
        changed = await jackpots.change(jackpot, new)
    if changed.waits:
        print(f"The change is worse for players, so it waits until {jackpot} is next won.")
    else:
        print(f"{jackpot} is changed. Its tables follow from their next hands.")
    if house_cents := changed.movement.house_cents:
        print(f"The house put in {format_money(house_cents)}, to bring the meter up to the seed.")


@app.command()
@with_target
async def correct(
    target: Target,
    jackpot: JackpotId,
    take_back: Annotated[
        str, typer.Option(metavar="AMOUNT", help="What the house put in by mistake.")
    ],
    reason: Reason,
    seed: Annotated[str, typer.Option(metavar="AMOUNT", help="The right seed.")] = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
) -> None:
    """Put right a mistyped seed or first meter, with a second person's approval."""
    cents = parse_money(take_back)
    async with (
        _jackpots_at(target) as jackpots,
        approval(target, approver, approver_token) as token,
    ):
        old_seed_cents = (await jackpots.get(jackpot)).settings.seed_cents
        seed_cents = parse_money(seed) if seed else old_seed_cents
        with repeatable(request_id) as own_id:
            moved = await jackpots.correct(
                jackpot, seed_cents, cents, reason, token, request_id=own_id
            )
    meter = format_money(moved.after.meter_cents)
    print(f"The house took back {format_money(cents)}. The meter of {jackpot} is {meter}.")


@app.command()
@with_target
async def retire(
    target: Target,
    jackpot: JackpotId,
    into: Annotated[
        str, typer.Option(metavar="JACKPOT", help="The one that gets its money and its tables.")
    ],
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
) -> None:
    """Move a jackpot's money and tables to another, with a second person's approval."""
    async with (
        _jackpots_at(target) as jackpots,
        approval(target, approver, approver_token) as token,
    ):
        with repeatable(request_id) as own_id:
            moved = await jackpots.retire(jackpot, into, reason, token, request_id=own_id)
    amount, meter = map(format_money, (moved.transferred_cents, moved.after.meter_cents))
    print(f"{jackpot} is retired. Its {amount} went to {into}, whose meter is {meter}.")
