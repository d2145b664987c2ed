"""The house's bans and payout freezes."""

from starlette.responses import Response

from croupier.client.players import Players
from croupier.refusals import CallReason, Refused
from croupier_console.pages.cage.limits import MOST_DAYS
from croupier_console.pages.cage.players import to_account
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.post("/cage/players/{player}/ban", "BanPlayer")
async def ban(ctx: RequestContext) -> Response:
    player_id, days = ctx.path("player"), ctx.fields.number("days", MOST_DAYS)
    if ctx.fields.text("days") and not days:
        raise Refused(CallReason.BAD_FIELD, "days must be 1 or more, or empty for no end")
    reason = ctx.fields.text("reason")
    await Players(ctx.wallet).ban(player_id, reason, days, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="banned")


@pages.post("/cage/players/{player}/lift-ban", "LiftBan")
async def lift_ban(ctx: RequestContext) -> Response:
    player_id, reason = ctx.path("player"), ctx.fields.text("reason")
    await Players(ctx.wallet).lift_ban(player_id, reason, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="ban_lifted")


@pages.post("/cage/players/{player}/freeze", "FreezePayouts")
async def freeze_payouts(ctx: RequestContext) -> Response:
    player_id, reason = ctx.path("player"), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Players(ctx.wallet).freeze_payouts(
            player_id, reason, approver, request_id=ctx.request_id
        )
    return to_account(ctx, player_id, done="payouts_frozen")


@pages.post("/cage/players/{player}/release", "ReleasePayouts")
async def release_payouts(ctx: RequestContext) -> Response:
    player_id, reason = ctx.path("player"), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Players(ctx.wallet).release_payouts(
            player_id, reason, approver, request_id=ctx.request_id
        )
    return to_account(ctx, player_id, done="payouts_released")
