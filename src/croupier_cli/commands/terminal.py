"""`croupier terminal`: the machines that players sign in at."""

from typing import Annotated

import typer

from croupier_cli.commands import staff
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Reason, wallet_at
from croupier_cli.options import Json
from croupier_cli.prompts import ask_secret
from croupier_ops.errors import UsageError

app = typer.Typer(
    name="terminal", help="Enrol terminals, and sign a player in at one.", no_args_is_help=True
)

TerminalId = Annotated[str, typer.Argument(help="Its id.")]


@app.command()
@with_target
async def add(
    target: Target,
    name: Annotated[str, typer.Argument(help="Such as where it stands.")],
    shoe: Annotated[
        str, typer.Option(metavar="TABLE", help="Add this table's reading shoe instead.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Add a terminal or a shoe, and print the one-time code that enrols it."""
    from croupier.client.identity import Identity
    from croupier.client.wallet import Wallet
    from croupier_cli.render.text import show
    from croupier_ops.time_text import when

    async with wallet_at(target, "administrator") as connection:
        calendar = await Wallet(connection).calendar()
        added = await Identity(connection).add_terminal(name, shoe_table_id=shoe.strip().lower())
    until = when(added.code_expires_ms, calendar)
    text = (
        f"Added {added.terminal_id}. Before {until}, run on it:\n"
        f"croupier terminal enrol {added.code}"
    )
    show(added, text, json=as_json)


@app.command()
@with_target
async def enrol(target: Target, code: str, as_json: Json = False) -> None:
    """Trade a one-time code for the terminal's token. Keep that secret."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import show

    async with target.connect("wallet", None) as connection:
        session = await Identity(connection.as_bearer("")).enrol(code)
    show(session, session.token, json=as_json)


@app.command("list")
@with_target
async def list_terminals(target: Target, as_json: Json = False) -> None:
    """List the terminals."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import columns, show

    async with wallet_at(target, "administrator") as connection:
        terminals = await Identity(connection).terminals()
    rows = (
        [
            each.terminal_id,
            each.name,
            "revoked" if each.revoked else "enrolled" if each.enrolled else "not enrolled",
            _place(each.fixed_table, each.fixed_seat) + ", as its shoe" * each.is_shoe,
        ]
        for each in terminals
    )
    text = columns(["Terminal", "Name", "Now", "Fixed to"], rows, "There are no terminals yet.")
    show(terminals, text, json=as_json)


@app.command()
@with_target
async def fix(
    target: Target,
    terminal: TerminalId,
    table: Annotated[str, typer.Argument(help="The table's id.")],
    seat: Annotated[int | None, typer.Option(min=1, max=99, help="Without it, any seat.")] = None,
) -> None:
    """Fix a terminal to a table, or to one seat of it. It then seats nobody elsewhere."""
    from croupier.client.identity import Identity

    terminal_id = terminal.strip().lower()
    if not table:
        raise UsageError("Give a table. To free a terminal: croupier terminal free")
    async with wallet_at(target, "supervisor") as connection:
        await Identity(connection).fix_terminal(terminal_id, table, seat or 0)
    print(f"{terminal_id} is fixed to {_place(table, seat or 0)}.")


@app.command()
@with_target
async def free(target: Target, terminal: TerminalId) -> None:
    """Let a fixed terminal seat players at any table again."""
    from croupier.client.identity import Identity

    terminal_id = terminal.strip().lower()
    async with wallet_at(target, "supervisor") as connection:
        await Identity(connection).fix_terminal(terminal_id, "")
    print(f"{terminal_id} is free.")


@app.command()
@with_target
async def revoke(target: Target, terminal: TerminalId, reason: Reason = "") -> None:
    """Shut a terminal out for good, and end the sessions of the players at it."""
    from croupier.client.identity import Identity

    terminal_id = terminal.strip().lower()
    # Checks the kind of id, since the same call would revoke staff or sign a player out.
    if not terminal_id.startswith("t-"):
        raise UsageError(f"{terminal[:40]!r} is not a terminal's id. See: croupier terminal list")
    async with wallet_at(target, "supervisor") as connection:
        await Identity(connection).revoke(terminal_id, reason)
    print(f"{terminal_id} is revoked.")


@app.command("sign-in")
@with_target
async def sign_in(
    target: Target,
    card: Annotated[str, typer.Argument(help="The card number.")],
    as_json: Json = False,
) -> None:
    """Under a terminal's token, sign a player in and print their token."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import show

    async with wallet_at(target, "terminal") as connection:
        session = await Identity(connection).sign_in_player(card, ask_secret("The PIN"))
    show(session, session.token, json=as_json)


@app.command()
@with_target
async def renew(target: Target, as_json: Json = False) -> None:
    """Under a player's token, print one that is good for another 15 minutes."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import show

    async with target.connect("wallet", None) as connection:
        session = await Identity(connection).renew()
    show(session, session.token, json=as_json)


@app.command("renew-token")
@with_target
async def renew_token(target: Target, as_json: Json = False) -> None:
    """Under a terminal's token, print that token signed with the floor's newest key."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import show

    async with target.connect("wallet", None) as connection:
        session = await Identity(connection).renew_terminal()
    show(session, session.token, json=as_json)


@app.command()
@with_target
async def nickname(
    target: Target,
    nickname: Annotated[str, typer.Argument(help='At most 20 characters, or "" for none.')],
) -> None:
    """Under a player's token, choose the nickname that other players see."""
    from croupier.client.players import Players

    async with target.connect("wallet", None) as connection:
        chosen = await Players(connection).set_nickname(nickname)
    print(f"You play as {chosen}." if chosen else "You have no nickname.")


@app.command("change-pin")
@with_target
async def change_pin(target: Target) -> None:
    """Under a player's token, change their PIN."""
    from croupier.client.identity import Identity

    async with target.connect("wallet", None) as connection:
        old_pin = ask_secret("The old PIN")
        await Identity(connection).set_pin(ask_secret("A new PIN", twice=True), old_pin=old_pin)
    print("The PIN is changed. Sign in again with it.")


app.command("sign-out")(staff.sign_out)


def _place(table_id: str, seat: int) -> str:
    return f"{table_id}, seat {seat}" if seat else table_id
