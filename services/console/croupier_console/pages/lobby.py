"""A terminal away from the table: enrolment, sign-in, the choice of a table, and past hands."""

import asyncio
from contextlib import suppress

from starlette.responses import Response

from croupier.client.connection import Unanswered
from croupier.client.identity import Identity
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.posted_rules import LANGUAGES
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import now_ms
from croupier.runtime.security.revocations import Cause
from croupier.v1.dealer_pb2 import TableSummary
from croupier_console.pages import audit, staff_sign_in
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

TABLES_A_PAGE = 24
# Of a token's 15 minutes. Its time of issue is the sign-in's, and does not tell its age.
# With more left than that, the clock has been set back.
_FRESH_WITH_MS_LEFT = range(14 * 60_000, 16 * 60_000)
_ENDINGS: dict[str, str] = {
    CallReason.TOKEN_EXPIRED: "door.idle",
    Cause.SIGNED_IN_ELSEWHERE: "door.elsewhere",
    Cause.SIGNED_OUT: "door.signed_out",
    Cause.SECRET_CHANGED: "door.new_pin",
    Cause.SECRET_RESET: "door.pin_reset",
}

pages.post("/terminal/sign-out", None)(staff_sign_in.sign_out)
pages.get("/terminal/session", "Sit")(staff_sign_in.session_state)


@pages.get("/terminal/sign-in", None)
async def sign_in_page(visit: RequestContext) -> Response:
    reason = visit.cookie(Cookie.ENDING)
    return visit.page(
        "terminal/sign_in.html",
        terminal=visit.bearer_of(Cookie.TERMINAL),
        ending=reason and _ENDINGS.get(reason, "door.ended"),
    )


@pages.post("/terminal/enrol", None)
async def enrol(visit: RequestContext) -> Response:
    identity = Identity(visit.console.peers.wallet())
    session = await identity.enrol(visit.fields.text("code"), request_id=visit.request_id)
    visit.new_cookies[Cookie.TERMINAL] = session.token
    return visit.go("/terminal/sign-in")


@pages.post("/terminal/sign-in", None)
async def sign_in(visit: RequestContext) -> Response:
    is_enrolled = visit.bearer_of(Cookie.TERMINAL).subject
    terminal_token = visit.cookie(Cookie.TERMINAL) if is_enrolled else ""
    identity = Identity(visit.console.peers.wallet(terminal_token))
    session = await identity.sign_in_player(visit.fields.text("card"), visit.fields.text("pin"))
    visit.sign_in(session.token)
    return visit.go("/terminal")


@pages.post("/terminal/guest", None)
async def sign_in_guest(visit: RequestContext) -> Response:
    if not (visit.console.demo and visit.visitor):
        raise Refused(ConsoleReason.BAD_PASS)
    visit.sign_in(await visit.console.demo.guest_token(visit.visitor))
    return visit.go("/terminal")


@pages.post("/terminal/language", None)
async def set_language(visit: RequestContext) -> Response:
    languages = {language: language for language in LANGUAGES}
    visit.new_cookies[Cookie.LANGUAGE] = visit.fields.choice("language", languages)
    back = visit.fields.text("back")
    return visit.go(back if back.startswith("/terminal/") else "/terminal")


@pages.get("/terminal", "Sit")
async def lobby(visit: RequestContext) -> Response:
    await note_activity(visit)
    tables = [table for table in await Tables(visit.dealers).list_all() if not table.quarantined]
    return visit.page(
        "terminal/lobby.html",
        tables=Page(sorted(tables, key=_appeal), visit.fields.number("page"), TABLES_A_PAGE),
        balance=await Wallet(visit.wallet).balance(),
    )


@pages.get("/terminal/hands", "Sit")
async def own_hands(visit: RequestContext) -> Response:
    found = await visit.auditor.find_hands(
        player_id=visit.caller.subject,
        page_size=audit.HANDS_A_PAGE,
        page_token=visit.fields.text("after"),
    )
    return visit.page("terminal/hands.html", found=found, calendar=await visit.auditor.calendar())


@pages.get("/terminal/hands/{table}/{hand}", "Sit")
async def own_hand(visit: RequestContext) -> Response:
    return await audit.replay(visit, "terminal/hand.html")


async def note_activity(visit: RequestContext) -> None:
    """Renews the player's token. Only looking on does not, so an idle player is signed out."""
    if visit.caller.session and visit.caller.expires_ms - now_ms() not in _FRESH_WITH_MS_LEFT:
        # Play goes on without the wallet, for as long as the old token lasts.
        with suppress(Refused, Unanswered, TimeoutError):
            session = await asyncio.wait_for(Identity(visit.wallet).renew(), 1)
            visit.new_cookies[Cookie.PLAYER] = session.token
            visit.caller = visit.console.tokens.verify(session.token)


def _appeal(table: TableSummary) -> tuple[bool, bool]:
    """The player's own tables come first, and full ones last."""
    return not table.own_sitting, len(table.view.sittings) >= table.view.settings.seats
