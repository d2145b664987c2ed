"""Money that waits for a supervisor: held wins and frozen tables."""

from starlette.responses import Response

from croupier.client.review import Review
from croupier.client.wallet import Wallet
from croupier.v1.ledger_pb2 import HeldWin
from croupier_console.web.cookies import Cookie
from croupier_console.web.fields import whole_number
from croupier_console.web.notices import NOTICES
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_WINS_A_PAGE = 25
_OWED = "owed-"


@pages.get("/floor/approvals", "ListHeldWins")
async def approvals(visit: RequestContext) -> Response:
    review = Review(visit.wallet)
    wins = Page(await review.held_wins(), visit.fields.number("page"), _WINS_A_PAGE)
    frozen, calendar = await review.frozen_tables(), await Wallet(visit.wallet).calendar()
    return visit.page("floor/approvals.html", wins=wins, frozen=frozen, calendar=calendar)


@pages.post("/floor/approvals/approve", "DecideHeldWin")
async def approve(visit: RequestContext) -> Response:
    await Review(visit.wallet).approve_win(_win(visit), request_id=visit.request_id)
    return _back(visit, "approved")


@pages.post("/floor/approvals/reject", "DecideHeldWin")
async def reject(visit: RequestContext) -> Response:
    win, reason = _win(visit), visit.fields.text("reason")
    async with visit.second_person() as approver:
        await Review(visit.wallet).reject_win(win, reason, approver, request_id=visit.request_id)
    return _back(visit, "rejected")


@pages.post("/floor/approvals/release", "ReleaseTable")
async def release(visit: RequestContext) -> Response:
    fields = visit.fields
    corrected = {
        whole_number("sitting", name.removeprefix(_OWED)): fields.money(name)
        for name in fields.names()
        if name.startswith(_OWED) and fields.text(name)
    }
    table_id, reason = fields.text("table"), fields.text("reason")
    async with visit.second_person() as approver:
        await Review(visit.wallet).release_table(
            table_id, reason, approver, corrected, request_id=visit.request_id
        )
    return _back(visit, "released")


def _win(visit: RequestContext) -> HeldWin:
    fields = visit.fields
    return HeldWin(
        table_id=fields.text("table"), hand=fields.number("hand"), sitting=fields.number("sitting")
    )


def _back(visit: RequestContext, done: str) -> Response:
    visit.console.lookout.forget()
    return visit.settle(NOTICES[done], "/floor/approvals", done=done)
