"""The cage's commands that open, find and keep up accounts."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Player,
    approval_if_given,
    player_id,
    player_name,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.printable import printable
from croupier_cli.prompts import ask_secret, confirm_at_keyboard
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.connection import Connection
    from croupier.v1.cage_pb2 import NearMatch, PlayerDetails

app = typer.Typer()

_DATE = typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")
Decision = Annotated[
    str,
    typer.Option(metavar="TEXT", help="Why this is not the barred player whom they nearly match."),
]
Lines = Annotated[int, typer.Option(min=1, max=1_000, help="How many on a page.")]
Page = Annotated[str, typer.Option(help="As the page before gave it.")]


@app.command("open")
@with_target
async def open_account(
    target: Target,
    name: Annotated[str, typer.Argument(help="The full name, in quotes.")],
    born: Annotated[datetime, _DATE],
    document: Annotated[str, typer.Option(help="The number of the document shown.")] = "",
    reason: Decision = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Open an account. The player types a PIN of 4 to 12 digits.

    Accounts that may be the same person's are shown first. If one is barred, a supervisor decides.
    """
    from croupier.client.cage import Cage
    from croupier.client.players import Players

    async with wallet_at(target, "supervisor" if reason else "cashier") as connection:
        if matches := await Players(connection).near_matches(name, born.date(), document):
            await _warn_of(connection, matches)
            if not any(each.exact or each.barred for each in matches):
                confirm_at_keyboard(f"Open a new account for {printable(name)}", yes=yes)
        pin = ask_secret("A PIN", twice=True)
        async with _decision(target, approver, approver_token) as token:
            player = await Cage(connection).open_account(
                name, born.date(), pin, document, reason=reason, approver_token=token
            )
        await _show(connection, player, as_json=as_json)


@app.command()
@with_target
async def find(
    target: Target,
    query: Annotated[
        list[str], typer.Argument(help="A name, nickname, card, document, birth date or id.")
    ],
    lines: Lines = 50,
    page: Page = "",
    as_json: Json = False,
) -> None:
    """Find players. Exact matches come first, and near ones after."""
    from croupier.client.cage import Cage
    from croupier.client.wallet import Wallet
    from croupier_cli.render.players import players
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        found = await Cage(connection).find_players(" ".join(query), size=lines, token=page)
        calendar = await Wallet(connection).calendar()
    exact, near = found.players[: found.exact_count], found.players[found.exact_count :]
    parts = [players(exact, calendar)] if exact or not near else []
    parts += [f"Near matches:\n{players(near, calendar)}"] if near else []
    show(found, "\n\n".join(parts) + _more(found.next_page_token), json=as_json)


@app.command("list")
@with_target
async def list_players(
    target: Target, lines: Lines = 50, page: Page = "", as_json: Json = False
) -> None:
    """List the accounts, by name."""
    from croupier.client.players import Players
    from croupier.client.wallet import Wallet
    from croupier_cli.render.players import players
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        found = await Players(connection).list_page(size=lines, token=page)
        calendar = await Wallet(connection).calendar()
    text = players(found.players, calendar) if found.players else "There are no accounts to list."
    show(found, text + _more(found.next_page_token), json=as_json)


@app.command()
@with_target
async def correct(
    target: Target,
    player: Player,
    name: Annotated[str | None, typer.Option(help="The full name, in quotes.")] = None,
    born: Annotated[datetime | None, _DATE] = None,
    document: Annotated[str | None, typer.Option(help='Its number, or "" for none.')] = None,
    reason: Decision = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
    as_json: Json = False,
) -> None:
    """Correct a player's name, birth date or document."""
    from croupier.client.players import Players

    if (name, born, document) == (None, None, None):
        raise UsageError("Give what is to change: --name, --born or --document")
    async with wallet_at(target, "supervisor" if reason else "cashier") as connection:
        whose = await player_id(connection, player)
        async with _decision(target, approver, approver_token) as token:
            corrected = await Players(connection).correct(
                whose,
                name=name,
                born=born.date() if born else None,
                document=document,
                reason=reason,
                approver_token=token,
            )
        await _show(connection, corrected, as_json=as_json)
        details = corrected.name, date.fromisoformat(corrected.birth_date), corrected.document
        matches = await Players(connection).near_matches(*details)
        if others := [each for each in matches if each.player.player_id != whose]:
            await _warn_of(connection, others)


@app.command("replace-card")
@with_target
async def replace_card(
    target: Target, player: Player, yes: Yes = False, as_json: Json = False
) -> None:
    """Give a player a new card. The old one stops working, and their sessions end."""
    from croupier.client.players import Players

    async with wallet_at(target, "cashier") as connection:
        whose = await player_id(connection, player)
        confirm_at_keyboard(f"Replace the card of {await player_name(connection, whose)}", yes=yes)
        await _show(connection, await Players(connection).replace_card(whose), as_json=as_json)


@app.command()
@with_target
async def nickname(
    target: Target,
    player: Player,
    nickname: Annotated[str, typer.Argument(help='At most 20 characters, or "" for none.')],
) -> None:
    """Set or remove a player's nickname, which is all that other players see of them."""
    from croupier.client.players import Players

    async with wallet_at(target, "cashier") as connection:
        whose = await player_id(connection, player)
        name = await player_name(connection, whose)
        chosen = await Players(connection).set_nickname(nickname, whose)
    print(f"{name} plays as {printable(chosen)}." if chosen else f"{name} has no nickname.")


@asynccontextmanager
async def _decision(target: Target, approver: str, approver_token: str) -> AsyncIterator[str]:
    """Gives any approver's token, and says how to record a decision if one is needed."""
    from croupier.refusals import Refused

    try:
        async with approval_if_given(target, approver, approver_token) as token:
            yield token
    except Refused as refused:
        if refused.reason != "NEAR_MATCH_BARRED":
            raise
        advice = "If it is someone else, give --reason TEXT and --approver USERNAME"
        raise UsageError(f"{printable(refused.message)}. {advice}") from None


async def _warn_of(connection: "Connection", matches: list["NearMatch"]) -> None:
    from croupier.client.wallet import Wallet
    from croupier_cli.render.players import near_matches

    table = near_matches(matches, await Wallet(connection).calendar())
    print(f"This may be the same person:\n{table}", file=sys.stderr)


async def _show(connection: "Connection", player: "PlayerDetails", *, as_json: bool) -> None:
    from croupier.client.wallet import Wallet
    from croupier_cli.render.players import players
    from croupier_cli.render.text import show

    show(player, players([player], await Wallet(connection).calendar()), json=as_json)


def _more(page_token: str) -> str:
    return f"\nFor more: --page {page_token}" if page_token else ""
