"""Opening an account, and the upkeep of its details, nickname, card and PIN."""

from datetime import date

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.players import Players
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier_console.pages.cage.players import details_of, to_account
from croupier_console.pages.questions import ask, ask_with, must_ask
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.post("/cage/players", "OpenAccount")
async def open_account(ctx: RequestContext) -> Response:
    (name, born, document), pin = _typed_details(ctx), _new_pin(ctx)
    if question := await _ask_about_near_matches(ctx):
        return question
    async with ctx.second_person() as approver:
        player = await Cage(ctx.wallet).open_account(
            name,
            born,
            pin,
            document,
            reason=ctx.fields.text("reason"),
            approver_token=approver,
            request_id=ctx.request_id,
        )
    return to_account(ctx, player.player_id, done="account")


@pages.post("/cage/players/{player}/correct", "CorrectDetails")
async def correct(ctx: RequestContext) -> Response:
    player_id, (name, born, document) = ctx.path("player"), _typed_details(ctx)
    old = await details_of(ctx, player_id)
    if (old.name, old.birth_date, old.document) == (name, born.isoformat(), document):
        return to_account(ctx, player_id, done="details_unchanged")
    if question := await _ask_about_near_matches(ctx, own_id=player_id):
        return question
    async with ctx.second_person() as approver:
        await Players(ctx.wallet).correct(
            player_id,
            name=name,
            born=born,
            document=document,
            reason=ctx.fields.text("reason"),
            approver_token=approver,
            request_id=ctx.request_id,
        )
    return to_account(ctx, player_id, done="details_corrected")


@pages.post("/cage/players/{player}/nickname", "CorrectDetails")
async def set_nickname(ctx: RequestContext) -> Response:
    player_id, typed = ctx.path("player"), ctx.fields.text("nickname")
    if typed == (await details_of(ctx, player_id)).nickname:
        return to_account(ctx, player_id, done="details_unchanged")
    await Players(ctx.wallet).set_nickname(typed, player_id, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="nickname_saved" if typed else "nickname_removed")


@pages.post("/cage/players/{player}/card", "ReplaceCard")
async def replace_card(ctx: RequestContext) -> Response:
    player_id = ctx.path("player")
    if must_ask(ctx):
        return ask(ctx, "replace_card", player=await details_of(ctx, player_id))
    await Players(ctx.wallet).replace_card(player_id, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="card_replaced")


@pages.post("/cage/players/{player}/pin", "SetPin")
async def set_pin(ctx: RequestContext) -> Response:
    player_id = ctx.path("player")
    await Identity(ctx.wallet).set_pin(_new_pin(ctx), player_id, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="pin")


def _typed_details(ctx: RequestContext) -> tuple[str, date, str]:
    return ctx.fields.text("name"), ctx.fields.day("birth_date"), ctx.fields.text("document")


def _new_pin(ctx: RequestContext) -> str:
    """The PIN that the player typed twice."""
    if ctx.fields.text("pin") != ctx.fields.text("pin_again"):
        raise Refused(ConsoleReason.PINS_DIFFER)
    return ctx.fields.text("pin")


async def _ask_about_near_matches(ctx: RequestContext, own_id: str = "") -> Response | None:
    """Shows the other accounts that may be this person's, if there are any and they are unseen."""
    if not must_ask(ctx):
        return None
    found = await Players(ctx.wallet).near_matches(*_typed_details(ctx))
    if not (matches := [each for each in found if each.player.player_id != own_id]):
        return None
    calendar = await Wallet(ctx.wallet).calendar()
    return ask_with(ctx, "cage/near_matches.html", matches=matches, calendar=calendar)
