"""What happens around every page: access, the check of a form, refusals, metrics and spans."""

from collections.abc import Awaitable, Callable

from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from croupier import tracing
from croupier.client.connection import Unanswered
from croupier.refusals import CallReason, Refused, Status
from croupier.runtime.calls import Call
from croupier_console import metrics
from croupier_console.web.access import roles_for
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext

Handler = Callable[[RequestContext], Awaitable[Response]]

SIGN_IN = {Cookie.STAFF: "/sign-in", Cookie.PLAYER: "/terminal/sign-in"}

_SIGNED_OUT = (
    CallReason.NO_TOKEN,
    CallReason.BAD_TOKEN,
    CallReason.TOKEN_EXPIRED,
    CallReason.TOKEN_REVOKED,
)
_HTTP_STATUS: dict[int, int] = {
    Status.INVALID_ARGUMENT: 400,
    Status.UNAUTHENTICATED: 403,
    Status.PERMISSION_DENIED: 403,
    Status.NOT_FOUND: 404,
    Status.RESOURCE_EXHAUSTED: 429,
    Status.UNAVAILABLE: 503,
}
_STATE_REFUSALS = (Status.NOT_FOUND, Status.ALREADY_EXISTS, Status.FAILED_PRECONDITION)


class _PageCall(Call):
    # A visitor who has not signed in is only sent to do so.
    ordinary = (*Call.ordinary, CallReason.NO_TOKEN)


class Pages:
    """The routes of one area of the console.

    `call` names the gRPC call whose roles may use a page. With None, anyone may.
    """

    def __init__(self, token_cookie: Cookie) -> None:
        self.routes: list[Route] = []
        self._token_cookie = token_cookie

    def get(self, path: str, call: str | None) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("GET", path, call, handler)

    def post(self, path: str, call: str | None) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("POST", path, call, handler)

    def _add(self, method: str, path: str, call: str | None, handler: Handler) -> Handler:
        roles, name = roles_for(call) if call else None, f"{method} {path}"

        async def admit(ctx: RequestContext) -> Response:
            if roles and ctx.app.sessions.verify(ctx.token).role not in roles:
                raise Refused(CallReason.ROLE_NOT_ALLOWED, call or "")
            if ctx.has_query and _repeats_a_field(ctx.request.query_params):
                raise Refused(CallReason.BAD_FIELD, "the address gives a field twice")
            if method == "POST":
                await ctx.read_form()
            return await handler(ctx)

        async def observed(ctx: RequestContext) -> Response:
            # The name is the route's pattern. The address itself may hold what someone typed.
            page = _PageCall(name, ctx.request.client.host if ctx.request.client else "")
            page.trace(ctx.request.headers.get(tracing.HEADER, ""))
            try:
                with page.running():
                    response = await admit(ctx)
            except BaseException as error:
                page.caller = ctx.caller.subject
                page.end(error)
                raise
            page.end()
            return response

        async def endpoint(request: Request) -> Response:
            with metrics.PAGE_SECONDS.labels(name).time():
                response = await answer(RequestContext(request, self._token_cookie), observed)
            metrics.REQUESTS.labels(name, response.status_code).inc()
            return response

        self.routes.append(Route(path, endpoint, methods=[method]))
        return handler


async def answer(ctx: RequestContext, handler: Handler) -> Response:
    try:
        response = await handler(ctx)
    except Refused as refused:
        response = _refuse(ctx, refused)
    except Unanswered:
        sent = ctx.request.method == "POST"
        response = _explain(ctx, 503, ctx.translator(f"page.{'unanswered' if sent else 'away'}"))
    except ClientDisconnect:
        response = Response(status_code=400)
    for cookie, value in ctx.new_cookies.items():
        ctx.app.cookies.write(response, cookie, value)
    return response


def _repeats_a_field(query: QueryParams) -> bool:
    return len(query.multi_items()) > len(query)


def _refuse(ctx: RequestContext, refused: Refused) -> Response:
    if refused.reason in _SIGNED_OUT:
        if ctx.token:
            ctx.lose_session(refused)
        return ctx.redirect(SIGN_IN[ctx.token_cookie], **_after_sign_in(ctx))
    status = _HTTP_STATUS.get(refused.code, 409)
    if refused.reason == CallReason.REQUEST_CONFLICT:
        return _explain(ctx, status, ctx.translator("page.sent_before"))
    return _explain(ctx, status, ctx.explain(refused), final=_is_final(refused))


def _after_sign_in(ctx: RequestContext) -> dict[str, str]:
    """The page that staff return to, and whether to tell them that a form was not recorded."""
    if ctx.token_cookie is not Cookie.STAFF:
        return {}
    if ctx.request.method == "POST":
        form_page = ctx.request.headers.get("referer", "").removeprefix(str(ctx.request.base_url))
        return {"back": "/" + form_page.partition("?")[0], "unsent": "1"}
    return {} if ctx.is_scripted else {"back": ctx.address}


def _is_final(refused: Refused) -> bool:
    """Whether the refusal shows that no earlier try of the same request id acted.

    A mistake in a field or a password does not, since it is refused before the id is looked up.
    """
    return refused.code in _STATE_REFUSALS or refused.reason == CallReason.SECOND_PERSON_NEEDED


def _explain(ctx: RequestContext, status: int, message: str, *, final: bool = False) -> Response:
    if ctx.is_scripted:
        return JSONResponse({"error": message, "final": final}, status)
    return ctx.page("refusal.html", status, message=message)
