"""The cashier's window: finding a player, and opening an account."""

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.wallet import Wallet
from croupier_console.pages.cage.players import new_pin, to_account
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/cage", "FindPlayers")
async def window(ctx: RequestContext) -> Response:
    sought = ctx.fields.text("find")
    found = await Cage(ctx.wallet).find_players(sought) if sought else None
    if found and len(found.players) == 1:
        return to_account(ctx, found.players[0].player_id)
    books = await Wallet(ctx.wallet).books(catch_up=False)
    return ctx.page("cage/window.html", found=found, books=books)


@pages.post("/cage/players", "OpenAccount")
async def open_account(ctx: RequestContext) -> Response:
    fields = ctx.fields
    player = await Cage(ctx.wallet).open_account(
        fields.text("name"),
        fields.day("birth_date"),
        new_pin(ctx),
        fields.text("document"),
        request_id=ctx.request_id,
    )
    return to_account(ctx, player.player_id, done="account")
