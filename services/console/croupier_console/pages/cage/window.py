"""The cashier's window, where players are found, and the list of accounts."""

from starlette.responses import Response

from croupier.client.players import Players
from croupier.client.wallet import Wallet
from croupier_console.pages.cage.players import search, to_account
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/cage", "FindPlayers")
async def window(ctx: RequestContext) -> Response:
    found = None
    if sought := ctx.fields.text("find"):
        found, only = await search(ctx, sought, ctx.fields.text("after"))
        if only and not ctx.fields.text("all"):
            return to_account(ctx, only.player_id, **_others(sought, len(found.players)))
    books = await Wallet(ctx.wallet).books(catch_up=False)
    return ctx.page("cage/window.html", found=found, books=books)


@pages.get("/cage/accounts", "ListPlayers")
async def accounts(ctx: RequestContext) -> Response:
    found = await Players(ctx.wallet).list_page(token=ctx.fields.text("after"))
    return ctx.page("cage/accounts.html", found=found)


def _others(sought: str, count: int) -> dict[str, str]:
    """Lets the account's page link to the near matches that a jump passed over."""
    return {"near": sought} if count > 1 else {}
