"""`croupier cage drawer`: a cashier's drawer, from its float to its count."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    TAKES_AN_AMOUNT,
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

app = typer.Typer(
    name="drawer", help="Open, fill, count and hand over a drawer.", no_args_is_help=True
)

MOST_NUMBER = 2**53 - 1

Amount = Annotated[str, typer.Argument(help="Such as 5000 or 1,250.50.")]
Count = Annotated[str, typer.Option(metavar="AMOUNT", help="The cash that was counted.")]
Lines = Annotated[int, typer.Option(min=1, max=200, help="How many on a page.")]
Page = Annotated[str, typer.Option(help="As the page before gave it.")]
Whose = Annotated[
    int,
    typer.Option(
        metavar="NUMBER",
        min=0,
        max=MOST_NUMBER,
        show_default=False,
        help="Another cashier's drawer, for a supervisor.",
    ),
]


@app.command("open")
@with_target
async def open_drawer(
    target: Target,
    opening: Annotated[
        str, typer.Option("--float", metavar="AMOUNT", help="The cash taken from the vault.")
    ] = "0",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Open your drawer with a float."""
    from croupier.client.drawers import Drawers
    from croupier.money import format_money, parse_money
    from croupier_cli.render.text import show

    cents = parse_money(opening)
    async with wallet_at(target, "cashier") as connection:
        confirm_at_keyboard(f"Open a drawer with a float of {format_money(cents)}", yes=yes)
        with repeatable(request_id) as request_id:
            drawer = await Drawers(connection).open(cents, request_id=request_id)
    text = f"Drawer {drawer.number} is open, with a float of {format_money(cents)}."
    show(drawer, text, json=as_json)


def _transfer(method: str, route: str) -> Callable[..., Any]:
    async def move(
        target: Target,
        amount: Amount,
        drawer: Whose = 0,
        approver: Approver = "",
        approver_token: ApproverToken = "",
        request_id: RequestId = "",
        yes: Yes = False,
        as_json: Json = False,
    ) -> None:
        from croupier.client.drawers import Drawers
        from croupier.money import format_money, parse_money
        from croupier_cli.render.text import show

        cents = parse_money(amount)
        async with wallet_at(target, "supervisor" if drawer else "cashier") as connection:
            where = route.format(f"drawer {drawer}" if drawer else "your drawer")
            confirm_at_keyboard(f"Move {format_money(cents)} {where}", yes=yes)
            async with approval(target, approver, approver_token) as token:
                with repeatable(request_id) as request_id:
                    act = getattr(Drawers(connection), method)
                    line = await act(cents, token, drawer=drawer, request_id=request_id)
                where = route.format(f"drawer {line.drawer}")
                show(line, f"{format_money(cents)} went {where}.", json=as_json)

    return with_target(move)


app.command("fill", help="Add cash from the vault.", context_settings=TAKES_AN_AMOUNT)(
    _transfer("fill", "from the vault to {}")
)
app.command("drop", help="Send cash to the vault.", context_settings=TAKES_AN_AMOUNT)(
    _transfer("drop", "from {} to the vault")
)


@app.command()
@with_target
async def close(
    target: Target,
    count: Count,
    reason: Reason = "",
    hand_to: Annotated[
        str, typer.Option(metavar="USERNAME", help="Open this cashier's drawer with the cash.")
    ] = "",
    drawer: Whose = 0,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Close a drawer with a blind count, or hand it over. A variance needs a reason."""
    from croupier.client.drawers import Drawers
    from croupier.client.wallet import Wallet
    from croupier.money import format_money, parse_money
    from croupier_cli.render import drawer_text
    from croupier_cli.render.text import show

    cents = parse_money(count)
    async with wallet_at(target, "supervisor" if drawer else "cashier") as connection:
        calendar = await Wallet(connection).calendar()
        confirm_at_keyboard(f"Close the drawer with a count of {format_money(cents)}", yes=yes)
        async with approval(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                closed = await Drawers(connection).close(
                    cents, reason, token, hand_to=hand_to, drawer=drawer, request_id=request_id
                )
            show(closed, drawer_text.drawer(closed, calendar), json=as_json)


@app.command()
@with_target
async def correct(
    target: Target,
    number: Annotated[int, typer.Argument(min=1, max=MOST_NUMBER, help="A closed drawer.")],
    count: Count,
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put right the count that a drawer was closed with."""
    from croupier.client.drawers import Drawers
    from croupier.money import format_money, parse_money
    from croupier_cli.render.text import show

    cents = parse_money(count)
    async with wallet_at(target, "supervisor") as connection:
        confirm_at_keyboard(f"Change drawer {number}'s count to {format_money(cents)}", yes=yes)
        async with approval(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                line = await Drawers(connection).correct_count(
                    number, cents, reason, token, request_id=request_id
                )
            show(line, f"Drawer {number}'s count is now {format_money(cents)}.", json=as_json)


@app.command("show")
@with_target
async def show_drawer(
    target: Target,
    number: Annotated[
        int, typer.Argument(min=0, max=MOST_NUMBER, show_default=False, help="If not your own.")
    ] = 0,
    lines: Lines = 50,
    page: Page = "",
    as_json: Json = False,
) -> None:
    """Show a drawer and its transactions, newest first."""
    from croupier.client.drawers import Drawers
    from croupier.client.players import Players
    from croupier.client.wallet import Wallet
    from croupier_cli.render import drawer_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        found = await Drawers(connection).drawer(number, size=lines, token=page)
        players = await Players(connection).names(line.player_id for line in found.lines)
        calendar = await Wallet(connection).calendar()
    text = "You have no open drawer. To open one: croupier cage drawer open --float AMOUNT"
    if found.HasField("drawer"):
        names = {player_id: each.name for player_id, each in players.items()}
        text = f"{drawer_text.drawer(found.drawer, calendar)}\n\n"
        text += drawer_text.lines(found.lines, names, calendar)
        text += drawer_text.older(found.next_page_token)
    show(found, text, json=as_json)


@app.command("list")
@with_target
async def list_drawers(
    target: Target, lines: Lines = 50, page: Page = "", as_json: Json = False
) -> None:
    """List the open drawers and then the closed ones, newest first."""
    from croupier.client.drawers import Drawers
    from croupier.client.wallet import Wallet
    from croupier_cli.render import drawer_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        found = await Drawers(connection).drawers(size=lines, token=page)
        calendar = await Wallet(connection).calendar()
    text = drawer_text.drawers(found.drawers, calendar) + drawer_text.older(found.next_page_token)
    show(found, text, json=as_json)
