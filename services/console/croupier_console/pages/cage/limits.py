"""A player's own limits and self-exclusion. Each answer says what changed, if anything did."""

from starlette.responses import Response

from croupier.client.limit_change import limit_change
from croupier.client.wallet import Wallet
from croupier.refusals import CallReason, Refused
from croupier.seeds.values import read_duration
from croupier.v1 import ledger_pb2 as ledger
from croupier_console.pages.cage.players import to_account
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

MOST_DAYS = 36_500
KINDS = {
    "deposit": ledger.LIMIT_KIND_DEPOSIT,
    "loss": ledger.LIMIT_KIND_LOSS,
    "time": ledger.LIMIT_KIND_TIME,
}
PERIODS = {
    "day": ledger.LIMIT_PERIOD_DAY,
    "week": ledger.LIMIT_PERIOD_WEEK,
    "month": ledger.LIMIT_PERIOD_MONTH,
}


@pages.post("/cage/players/{player}/limit", "SetLimit")
async def set_limit(ctx: RequestContext) -> Response:
    if not (typed := ctx.fields.text("most")):
        raise Refused(ConsoleReason.LIMIT_MISSING)
    is_time = ctx.fields.choice("kind", KINDS) == ledger.LIMIT_KIND_TIME
    return await _change_limit(ctx, _time_ms(typed) if is_time else ctx.fields.money("most"))


@pages.post("/cage/players/{player}/remove-limit", "SetLimit")
async def remove_limit(ctx: RequestContext) -> Response:
    return await _change_limit(ctx, None)


@pages.post("/cage/players/{player}/exclude", "SelfExclude")
async def exclude(ctx: RequestContext) -> Response:
    player_id, wallet = ctx.path("player"), Wallet(ctx.wallet)
    days = ctx.fields.number("days", MOST_DAYS)
    before_ms = (await wallet.limits(player_id)).excluded_until_ms
    until_ms = await wallet.self_exclude(days, player_id, request_id=ctx.request_id)
    if until_ms <= before_ms:
        return to_account(ctx, player_id, done="exclusion_unchanged")
    return to_account(ctx, player_id, done="exclusion_longer" if before_ms else "excluded")


async def _change_limit(ctx: RequestContext, most: int | None) -> Response:
    player_id, wallet = ctx.path("player"), Wallet(ctx.wallet)
    kind, period = ctx.fields.choice("kind", KINDS), ctx.fields.choice("period", PERIODS)
    before = await wallet.limits(player_id)
    change = await wallet.set_limit(kind, period, most, player_id, request_id=ctx.request_id)
    return to_account(ctx, player_id, done=f"limit_{limit_change(before, change)}")


def _time_ms(typed: str) -> int:
    """A time such as `3h`. A number alone is minutes."""
    try:
        return read_duration(f"{typed} min" if typed.isdecimal() else typed)
    except ValueError:
        detail = f"{typed[:40]!r} is not a time such as 3h or 90 min, up to 30 days"
        raise Refused(CallReason.BAD_FIELD, detail) from None
