"""What happens around every page: access, the check of a form, refusals and metrics."""

from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from croupier.client.connection import Unanswered
from croupier.refusals import CallReason, Refused, Status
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
_OF_THE_STATE = (Status.NOT_FOUND, Status.ALREADY_EXISTS, Status.FAILED_PRECONDITION)


class Pages:
    """`call` names the gRPC call whose roles may use the page. With None, anyone may."""

    def __init__(self, holder: Cookie) -> None:
        self.routes: list[Route] = []
        self._holder = holder

    def get(self, path: str, call: str | None) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("GET", path, call, handler)

    def post(self, path: str, call: str | None) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("POST", path, call, handler)

    def _add(self, method: str, path: str, call: str | None, handler: Handler) -> Handler:
        roles, name = roles_for(call) if call else None, f"{method} {path}"

        async def admit(visit: RequestContext) -> Response:
            if roles and visit.console.sessions.verify(visit.token).role not in roles:
                raise Refused(CallReason.ROLE_NOT_ALLOWED, call or "")
            if method == "POST":
                await visit.read_form()
            return await handler(visit)

        async def endpoint(request: Request) -> Response:
            with metrics.PAGE_SECONDS.labels(name).time():
                response = await answer(RequestContext(request, self._holder), admit)
            metrics.REQUESTS.labels(name, response.status_code).inc()
            return response

        self.routes.append(Route(path, endpoint, methods=[method]))
        return handler


async def answer(visit: RequestContext, handler: Handler) -> Response:
    try:
        response = await handler(visit)
    except Refused as refused:
        response = _refuse(visit, refused)
    except Unanswered:
        sent = visit.request.method == "POST"
        response = _explain(visit, 503, visit.words(f"page.{'unanswered' if sent else 'away'}"))
    except ClientDisconnect:
        response = Response(status_code=400)
    for cookie, value in visit.new_cookies.items():
        visit.console.cookies.write(response, cookie, value)
    return response


def _refuse(visit: RequestContext, refused: Refused) -> Response:
    if refused.reason in _SIGNED_OUT:
        if visit.token:
            visit.lose_session(refused)
        return visit.go(SIGN_IN[visit.holder])
    status = _HTTP_STATUS.get(refused.code, 409)
    if refused.reason == CallReason.REQUEST_CONFLICT:
        return _explain(visit, status, visit.words("page.sent_before"))
    return _explain(visit, status, visit.words.refusal(refused), final=_is_final(refused))


def _is_final(refused: Refused) -> bool:
    """Whether it answers every try of the request id. A slip in a field or a password does not."""
    return refused.code in _OF_THE_STATE or refused.reason == CallReason.SECOND_PERSON_NEEDED


def _explain(visit: RequestContext, status: int, message: str, *, final: bool = False) -> Response:
    if visit.is_scripted:
        return JSONResponse({"error": message, "final": final}, status)
    return visit.page("refusal.html", status, message=message)
